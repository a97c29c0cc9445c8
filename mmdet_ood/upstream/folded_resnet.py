"""mmdet's ResNet and RegNet, with frozen batch norms folded into their convolutions.

A norm that does not learn its statistics is a scale and a shift. As a layer of its own it costs a pass over every
map, forwards and backwards, and keeps the map alive. The modules and their keys stay as they are.
"""

from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models.backbones import RegNet, ResNet
from torch import Tensor, nn

from .module_hooks import has_forward_hooks


def can_fold(backbone: Any) -> bool:
    """Whether ``folded_forward`` does all that the backbone would, which excludes calling anyone's hooks."""
    if type(backbone) not in (ResNet, RegNet) or torch.jit.is_tracing():
        return False
    if any(getattr(backbone, name) for name in ('deep_stem', 'avg_down', 'with_cp', 'dcn', 'plugins', 'conv_cfg')):
        return False
    is_learning = any(module.training and isinstance(module, nn.BatchNorm2d) for module in backbone.modules())
    return type(backbone.norm1) is nn.BatchNorm2d and not is_learning and not has_forward_hooks(backbone)


def folded_forward(backbone: Any, images: Tensor) -> tuple[Tensor, ...]:
    """Return the backbone's outputs."""
    maps = _convolve(images, backbone.conv1, backbone.norm1)
    # The ReLU commutes with the pooling, which leaves it a quarter of the work.
    maps = (backbone.maxpool(maps) if type(backbone) is ResNet else maps).relu_()
    outputs = []
    for name in backbone.res_layers:
        for block in getattr(backbone, name):
            shortcut = maps if block.downsample is None else _convolve(maps, *block.downsample)
            maps = _convolve(_convolve(maps, block.conv1, block.norm1).relu_(), block.conv2, block.norm2)
            if hasattr(block, 'conv3'):
                maps = _convolve(maps.relu_(), block.conv3, block.norm3)
            maps = maps.add_(shortcut).relu_()
        outputs.append(maps)
    return tuple(outputs[index] for index in backbone.out_indices)


def _convolve(maps: Tensor, conv: Any, norm: Any) -> Tensor:
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    weight, bias = conv.weight * scale[:, None, None, None], norm.bias - norm.running_mean * scale
    return F.conv2d(maps, weight, bias, conv.stride, conv.padding, conv.dilation, conv.groups)

"""A two-layer head for outputs of which a loss reads few cells. Shapes: N images, C channels, M cells read."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .patches import take_patches
from .precision import full_precision

Layer = tuple[Tensor, Tensor]  # a convolution's weight and bias


def head_for_few_cells(maps: Tensor, first: Layer, second: Layer) -> Tensor:
    """Apply a padded 3x3 convolution, a ReLU and a 1x1 convolution.

    The backward pass visits only the cells whose gradient is not zero. It computes their hidden values again,
    so the hidden map is not kept.
    """
    return _Head.apply(maps, *first, *second)


class _Head(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, *parameters: Tensor) -> Tensor:
        ctx.save_for_backward(maps, *parameters)
        weight, bias, last_weight, last_bias = parameters
        return F.conv2d(F.conv2d(maps, weight, bias, padding=1).relu_(), last_weight, last_bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        maps, *saved = ctx.saved_tensors
        count, channels, height, width = maps.shape
        origins = (grad != 0).any(dim=1).nonzero()
        images, rows, columns = origins.unbind(dim=1)
        grad = grad[images, :, rows, columns]  # (M, C')
        cells, taps, is_inside = take_patches(maps, origins, torch.arange(-1, 2, device=maps.device))

        inputs = [each.detach().requires_grad_() for each in (cells, *saved)]
        cells, weight, bias, last_weight, last_bias = inputs
        with torch.enable_grad(), full_precision(grad):
            patches = (cells * is_inside[..., None]).flatten(1).to(weight.dtype)
            hidden = F.linear(patches, weight.permute(0, 2, 3, 1).flatten(1), bias).relu()
            output = F.linear(hidden, last_weight.flatten(1), last_bias)
            grad_cells, *grad_parameters = torch.autograd.grad(output, inputs, grad.to(output.dtype))
        grad_maps = maps.new_zeros(count * height * width, channels)
        grad_maps.index_add_(0, taps.flatten(), grad_cells.flatten(0, 2))
        return grad_maps.view(count, height, width, channels).permute(0, 3, 1, 2), *grad_parameters

"""mmdet's RPN head, with a backward pass over the sampled anchors alone.

Its loss reads 256 anchors an image. The dense backward pass of its 3x3 convolution is a sixth of a training step.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.dense_heads import RPNHead
from mmdet.models.task_modules import RandomSampler
from torch import Tensor

from ..ops.sparse_gradient import convolve_for_few_cells
from .module_hooks import has_forward_hooks


def run_rpn(head: Any, maps: Sequence[Tensor]) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
    """Return the head's objectness and deltas for each level."""
    is_plain = type(head) is RPNHead and head.num_convs == 1 and type(getattr(head, 'sampler', None)) is RandomSampler
    # On a GPU, finding the cells would make the host wait.
    if not (is_plain and torch.is_grad_enabled() and maps[0].is_cpu) or has_forward_hooks(head):
        return head(maps)
    hidden = [convolve_for_few_cells(level, head.rpn_conv.weight, head.rpn_conv.bias).relu_() for level in maps]
    return [head.rpn_cls(level) for level in hidden], [head.rpn_reg(level) for level in hidden]

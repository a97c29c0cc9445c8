"""mmdet's RPN head, with a backward pass over the sampled anchors alone.

Its loss reads 256 anchors an image. Its dense backward pass is over a sixth of a training step.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.dense_heads import RPNHead
from mmdet.models.task_modules import RandomSampler
from torch import Tensor

from ..ops.sparse_gradient import head_for_few_cells
from .module_hooks import has_forward_hooks


def run_rpn(head: Any, maps: Sequence[Tensor]) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
    """Return the head's objectness and deltas for each level."""
    is_plain = type(head) is RPNHead and head.num_convs == 1 and type(getattr(head, 'sampler', None)) is RandomSampler
    # On a GPU, finding the cells would make the host wait.
    if not (is_plain and torch.is_grad_enabled() and maps[0].is_cpu) or has_forward_hooks(head):
        return head(maps)
    first = head.rpn_conv.weight, head.rpn_conv.bias
    second = torch.cat([head.rpn_cls.weight, head.rpn_reg.weight]), torch.cat([head.rpn_cls.bias, head.rpn_reg.bias])
    outputs = [head_for_few_cells(level, first, second) for level in maps]
    count = head.rpn_cls.out_channels
    return [level[:, :count] for level in outputs], [level[:, count:] for level in outputs]

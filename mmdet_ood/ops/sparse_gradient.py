"""A two-layer head for outputs of which a loss reads few cells. Shapes: N images, C channels, M cells read."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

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
        images, rows, columns = (grad != 0).any(dim=1).nonzero().unbind(dim=1)
        grad = grad[images, :, rows, columns]  # (M, C')

        offsets = torch.arange(-1, 2, device=maps.device)
        rows, columns = rows[:, None, None] + offsets[:, None], columns[:, None, None] + offsets
        is_inside = ((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)).view(-1, 1)
        taps = ((images[:, None, None] * height + rows) * width + columns).flatten() * is_inside[:, 0]
        cells = maps.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, taps)  # (9·M, C)

        inputs = [each.detach().requires_grad_() for each in (cells, *saved)]
        cells, weight, bias, last_weight, last_bias = inputs
        with torch.enable_grad(), full_precision(grad):
            patches = (cells * is_inside).view(-1, 9 * channels).to(weight.dtype)
            hidden = F.linear(patches, weight.permute(0, 2, 3, 1).flatten(1), bias).relu()
            output = F.linear(hidden, last_weight.flatten(1), last_bias)
            grad_cells, *grad_parameters = torch.autograd.grad(output, inputs, grad.to(output.dtype))
        grad_maps = maps.new_zeros(count * height * width, channels).index_add_(0, taps, grad_cells)
        return grad_maps.view(count, height, width, channels).permute(0, 3, 1, 2), *grad_parameters

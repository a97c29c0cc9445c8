"""A 3x3 convolution for outputs of which a loss reads few cells. Shapes: N images, C channels, M cells read."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .precision import full_precision


def convolve_for_few_cells(maps: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Return ``conv2d`` with a padding of 1. Its backward pass visits only the cells whose gradient is not zero."""
    return _Convolution.apply(maps, weight, bias)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(maps, weight)
        return F.conv2d(maps, weight, bias, padding=1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps, weight = ctx.saved_tensors
        count, channels, height, width = maps.shape
        grad = grad.permute(0, 2, 3, 1)
        images, rows, columns = ((grad.amax(dim=3) != 0) | (grad.amin(dim=3) != 0)).nonzero().unbind(dim=1)
        grad = grad[images, rows, columns]  # (M, C')

        offsets = torch.arange(-1, 2, device=maps.device)
        rows, columns = rows[:, None, None] + offsets[:, None], columns[:, None, None] + offsets
        is_inside = ((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)).view(-1, 1)
        taps = ((images[:, None, None] * height + rows) * width + columns).flatten() * is_inside[:, 0]
        patches = maps.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, taps).mul_(is_inside).to(grad.dtype)
        with full_precision(grad):
            grad_weight = grad.T @ patches.view(-1, 9 * channels)
            grad_patches = (grad @ weight.permute(0, 2, 3, 1).flatten(1).to(grad.dtype)).view(-1, channels)
        grad_maps = grad.new_zeros(count * height * width, channels).index_add_(0, taps, grad_patches.mul_(is_inside))
        return (
            grad_maps.view(count, height, width, channels).permute(0, 3, 1, 2),
            grad_weight.view(-1, 3, 3, channels).permute(0, 3, 1, 2),
            grad.sum(dim=0, dtype=weight.dtype),
        )

"""Aligned RoIAlign over a feature pyramid, as one sparse table.

A bin's value is a weighted sum of cells, and the weights depend on the boxes alone. So one table of
(cell, weight) taps pools every level at once, and serves every map that shares the RoIs.

Shapes: N images, C channels, R RoIs, P bins a side, G samples a side of a bin, K cells a side of a bin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .precision import at_least_fp32, full_precision


@dataclass(frozen=True)
class RoITable:
    """The taps of all R·P·P bins, bin after bin."""

    cells: Tensor  # the row of `flatten_levels` that each tap reads
    weights: Tensor
    bins: Tensor  # the bin that each tap belongs to
    offsets: Tensor  # each bin's first tap
    output_size: int

    def pool(self, cells: Tensor) -> Tensor:
        """Pool the output of ``flatten_levels`` into (R, C, P, P), in its dtype."""
        with full_precision(cells):
            bins = _WeightedBags.apply(cells, self)
        return bins.view(-1, self.output_size, self.output_size, cells.shape[1]).permute(0, 3, 1, 2)


def flatten_levels(maps: Sequence[Tensor]) -> Tensor:
    """Stack the cells of maps (N, C, H, W) as rows (sum of N·H·W, C)."""
    return torch.cat([level.permute(0, 2, 3, 1).flatten(0, 2) for level in maps])


def build_roi_table(
    rois: Tensor,
    levels: Tensor,
    shapes: Sequence[Sequence[int]],
    strides: Sequence[int],
    output_size: int,
    sampling_ratio: int,
) -> RoITable:
    """Tabulate RoIAlign.

    Args:
        rois: (R, 5), each an image index and x1, y1, x2, y2 in input pixels.
        levels: (R,), the level that each RoI pools from.
        shapes: each level's (N, C, H, W).
        strides: each level's pixels per cell.
        output_size: P.
        sampling_ratio: G, or 0 for about one sample per cell.
    """
    rois = at_least_fp32(rois.detach())
    sizes = levels.new_tensor([(n, h, w) for n, _, h, w in shapes])
    level_cells = sizes.prod(dim=1)
    _, height, width = sizes[levels].unbind(dim=1)
    origin = (level_cells.cumsum(0) - level_cells)[levels] + rois[:, 0].long() * height * width
    x1, y1, x2, y2 = (rois[:, 1:] / rois.new_tensor(strides)[levels, None] - 0.5).unbind(dim=1)
    top, rows, row_weights = _axis_taps(y1, y2, height, output_size, sampling_ratio)
    left, columns, column_weights = _axis_taps(x1, x2, width, output_size, sampling_ratio)

    # Expand bins into their rows, then rows into their cells.
    side = output_size
    row_bin, row = _enumerate(rows[:, :, None].expand(-1, -1, side).flatten())
    roi, y_bin = row_bin // side**2, row_bin // side
    x_bin = roi * side + row_bin % side
    row_start = origin[roi] + (top.flatten()[y_bin] + row) * width[roi] + left.flatten()[x_bin]
    row_weight = row_weights.flatten(0, 1)[y_bin, row]
    tap_row, column = _enumerate(columns.flatten()[x_bin])
    column_slot = (x_bin * column_weights.shape[2]).index_select(0, tap_row) + column
    taps_per_bin = (rows[:, :, None] * columns[:, None, :]).flatten()
    return RoITable(
        cells=row_start.index_select(0, tap_row) + column,
        weights=row_weight.index_select(0, tap_row) * column_weights.flatten().index_select(0, column_slot),
        bins=row_bin.index_select(0, tap_row),
        offsets=taps_per_bin.cumsum(0) - taps_per_bin,
        output_size=output_size,
    )


def _axis_taps(
    start: Tensor, end: Tensor, length: Tensor, bins: int, sampling_ratio: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Merge each bin's samples along one axis: first cell (R, P), cell count (R, P), weights (R, P, K)."""
    bin_size = ((end - start) / bins)[:, None, None]
    samples = torch.full_like(bin_size, sampling_ratio) if sampling_ratio > 0 else bin_size.ceil()
    sample = torch.arange(_largest(samples), device=start.device)
    is_sample = sample < samples
    samples = samples.clamp(min=1)
    within_bin = (torch.minimum(sample, samples - 1) + 0.5) / samples
    position = start[:, None, None] + (torch.arange(bins, device=start.device)[:, None] + within_bin) * bin_size

    last = length[:, None, None] - 1
    share = (is_sample & (position >= -1) & (position <= last + 1)) / samples
    position = torch.minimum(position.clamp(min=0), last)
    low = position.long()
    high = torch.minimum(low + 1, last)
    first = low.amin(dim=2, keepdim=True)
    count = high.amax(dim=2) - first[..., 0] + 1
    weights = position.new_zeros(*count.shape, _largest(count))
    weights.scatter_add_(2, low - first, share * (1 - (position - low)))
    weights.scatter_add_(2, high - first, share * (position - low))
    return first[..., 0], count, weights


def _largest(counts: Tensor) -> int:
    return max(int(counts.max()), 1) if counts.numel() else 1


def _enumerate(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For counts [2, 3], return the owners [0, 0, 1, 1, 1] and the positions [0, 1, 0, 1, 2]."""
    owner = torch.repeat_interleave(counts)
    starts = counts.cumsum(0) - counts
    return owner, torch.arange(len(owner), device=counts.device) - starts.index_select(0, owner)


def _sum_bags(rows: Tensor, indices: Tensor, weights: Tensor, offsets: Tensor) -> Tensor:
    return F.embedding_bag(
        indices, rows.detach().contiguous(), offsets, mode='sum', per_sample_weights=weights.to(rows.dtype)
    )


class _WeightedBags(torch.autograd.Function):
    """The backward pass is the transposed table, which beats ``embedding_bag``'s own and sums in fp32."""

    @staticmethod
    def forward(ctx: Any, cells: Tensor, table: RoITable) -> Tensor:
        ctx.table, ctx.num_cells = table, len(cells)
        return _sum_bags(cells, table.cells, table.weights, table.offsets)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        table: RoITable = ctx.table
        cells, order = table.cells.int().sort(stable=True)
        offsets = torch.searchsorted(cells, torch.arange(ctx.num_cells, dtype=cells.dtype, device=cells.device))
        bins, weights = table.bins.index_select(0, order), table.weights.index_select(0, order)
        return _sum_bags(grad, bins, weights, offsets), None

"""A local function of a map, computed only where it is read. Shapes: N images, C channels, T tiles, S cells a side."""

from collections.abc import Callable

import torch
from torch import Tensor

from .patches import take_patches

_SIDE = 12  # An RoI spans 14 to 28 cells of its level. Larger tiles overshoot it, and smaller ones are mostly margin.


def apply_around(
    function: Callable[[Tensor, Tensor | None], Tensor], reach: int, maps: Tensor, mask: Tensor | None, windows: Tensor
) -> Tensor:
    """Return ``function(maps, mask)``, right at least within the windows.

    Args:
        function: keeps the shape, and takes the cells where its mask is 0 for padding.
        reach: how many cells away an input can change its output.
        maps: (N, C, H, W).
        mask: (N, 1, H, W), or None for all ones.
        windows: (R, 5) integers: an image, and the first and last cell as x1, y1, x2, y2. They are clipped to the map.
    """
    count, channels, height, width = maps.shape
    origins = _tiles_under(windows, count, height, width)
    offsets = torch.arange(-reach, _SIDE + reach)
    if len(origins) * len(offsets) ** 2 >= count * height * width:
        return function(maps, mask)

    tiles, cells, is_inside = take_patches(maps, origins, offsets)
    tile_mask = is_inside.to(maps.dtype) if mask is None else is_inside * mask.flatten()[cells]
    results = function(tiles.permute(0, 3, 1, 2), tile_mask[:, None]).permute(0, 2, 3, 1).flatten(0, 2)

    is_central = (offsets >= 0) & (offsets < _SIDE)
    kept = (is_inside & is_central[:, None] & is_central).flatten().nonzero()[:, 0]
    whole = results.new_zeros(count * height * width, channels)
    whole.index_copy_(0, cells.flatten()[kept], results.index_select(0, kept))
    return whole.view(count, height, width, channels).permute(0, 3, 1, 2)


def _tiles_under(windows: Tensor, count: int, height: int, width: int) -> Tensor:
    """Return the image, first row and first column (T, 3) of each tile that a window touches."""
    is_read = torch.zeros(count, -(-height // _SIDE), -(-width // _SIDE), dtype=torch.bool)
    corners = windows[:, 1:].clamp(min=0).minimum(windows.new_tensor([width, height] * 2) - 1) // _SIDE
    for image, (x1, y1, x2, y2) in zip(windows[:, 0].tolist(), corners.tolist(), strict=True):
        is_read[image, y1 : y2 + 1, x1 : x2 + 1] = True
    return is_read.nonzero() * windows.new_tensor([1, _SIDE, _SIDE])

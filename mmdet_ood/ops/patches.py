"""Square patches of maps, by the index of each cell. Shapes: N images, C channels, M patches, S cells a side."""

from torch import Tensor


def take_patches(maps: Tensor, origins: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the patches (M, S, S, C), their cells' indices among all N·H·W, and whether those are inside the map.

    Args:
        maps: (N, C, H, W).
        origins: (M, 3), each an image, a row and a column.
        offsets: (S,), from an origin, along both axes. A cell outside the map has index 0, and needs masking.
    """
    height, width = maps.shape[2:]
    images, rows, columns = origins[:, :, None, None].unbind(dim=1)
    rows, columns = rows + offsets[:, None], columns + offsets
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    cells = ((images * height + rows) * width + columns) * is_inside
    patches = maps.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, cells.flatten())
    return patches.unflatten(0, cells.shape), cells, is_inside

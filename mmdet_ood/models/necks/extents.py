"""Keeping a batch's padding out of a method neck."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import Extents, Maps


class ExtentGroups:
    """The images of one level, grouped by the part of the map that is their own."""

    def __init__(self, level: Tensor, extents: Sequence[tuple[int, int]]) -> None:
        self._shape = level.shape
        self._images: dict[tuple[int, int], list[int]] = {}
        for image, extent in enumerate(extents):
            self._images.setdefault(extent, []).append(image)

    def split(self, level: Tensor) -> list[Tensor]:
        """Return each group's maps (n, C, h, w), without the batch's padding."""
        if len(self._images) == 1:
            ((height, width),) = self._images
            return [level[..., :height, :width]]
        return [
            torch.stack([level[image, :, :height, :width] for image in images])
            for (height, width), images in self._images.items()
        ]

    def merge(self, groups: Sequence[Tensor]) -> Tensor:
        """Invert ``split``, with zeros as padding. The result is channels-last."""
        if groups[0].shape == self._shape:
            return groups[0].contiguous(memory_format=torch.channels_last)
        by_image: dict[int, Tensor] = {}
        for ((height, width), images), group in zip(self._images.items(), groups, strict=True):
            cells = group.contiguous(memory_format=torch.channels_last).permute(0, 2, 3, 1)
            padded = F.pad(cells, (0, 0, 0, self._shape[3] - width, 0, self._shape[2] - height))
            by_image.update(zip(images, padded.unbind(), strict=True))
        return torch.stack([by_image[image] for image in range(self._shape[0])]).permute(0, 3, 1, 2)


def own_cells(level: Tensor, extents: Sequence[tuple[int, int]]) -> Tensor | None:
    """Return (N, 1, H, W), 1 within each image's extent and 0 beyond; or None if no image is padded."""
    if all(extent == level.shape[2:] for extent in extents):
        return None
    mask = level.new_zeros(len(level), 1, *level.shape[2:])
    for image, (height, width) in enumerate(extents):
        mask[image, :, :height, :width] = 1
    return mask


def count_elements(maps: Maps, extents: Extents) -> int:
    """Count the values of all levels that are no padding, which a loss on maps averages over."""
    return maps[0].shape[1] * sum(height * width for level in extents for height, width in level)

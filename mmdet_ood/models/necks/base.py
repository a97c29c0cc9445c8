"""The interface of a method neck, which sits between the FPN and the heads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mmengine.model import BaseModule
from torch import Tensor

Maps = Sequence[Tensor]  # one (N, C, H, W) for each level
# For each level and image, the (height, width) that its map would have if it were alone in the batch.
Extents = Sequence[Sequence[tuple[int, int]]]
# For each level, the cells that will be read, as rows of image, x1, y1, x2, y2; or None for all of every level.
Windows = Sequence[Tensor] | None
# Maps that are computed on demand, and are right within the windows.
LazyMaps = Callable[[Windows], Maps]


@dataclass(frozen=True)
class NeckOutput:
    """What a method neck returns in training."""

    maps: Maps  # for the RPN and the RoI head
    extra_maps: dict[str, Maps | LazyMaps]  # for the RoI head's extra losses, such as 'ood' and 'aug'
    losses: dict[str, Tensor]


class MethodNeck(BaseModule, ABC):
    """Transforms the feature maps, and in training synthesises more of them."""

    @abstractmethod
    def forward(self, maps: Maps, extents: Extents) -> Maps:
        """Return the maps to detect on."""

    @abstractmethod
    def loss(self, maps: Maps, extents: Extents) -> NeckOutput:
        """Return the maps to train on, the synthetic maps and the neck's own losses."""

    def traceable(self, level: Tensor) -> Tensor:
        """Return ``forward``'s result for one unpadded map (1, C, H, W), in operations that export to ONNX."""
        return self([level], [[(level.shape[2], level.shape[3])]])[0]

    @abstractmethod
    def views(self, level: Tensor) -> dict[str, Tensor]:
        """Return, by title, what the method's paper shows of one unpadded map (1, C, H, W)."""

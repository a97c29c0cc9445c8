"""RoI pooling by table, in place of mmdet's ``SingleRoIExtractor``."""

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops import RoITable, build_roi_table, flatten_levels


@MODELS.register_module()
class TableRoIExtractor(nn.Module):
    """Aligned RoIAlign, each RoI from the level that suits its size. Boxes stay in fp32 under autocast.

    Args:
        featmap_strides: of the levels to pool from, finest first.
        output_size: bins a side.
        sampling_ratio: samples a side of a bin; 0 adapts it to the RoI.
        finest_scale: an RoI under twice this many pixels a side goes to the finest level.
    """

    def __init__(
        self,
        featmap_strides: Sequence[int],
        output_size: int = 7,
        sampling_ratio: int = 0,
        finest_scale: int = 56,
    ) -> None:
        super().__init__()
        self.featmap_strides = list(featmap_strides)
        self.output_size, self.sampling_ratio, self.finest_scale = output_size, sampling_ratio, finest_scale

    @property
    def num_inputs(self) -> int:
        """The number of levels used."""
        return len(self.featmap_strides)

    def levels_of(self, rois: Tensor) -> Tensor:
        """Return the level of each RoI (R, 5)."""
        scale = ((rois[:, 3] - rois[:, 1]) * (rois[:, 4] - rois[:, 2])).clamp(min=0).sqrt()
        return torch.log2(scale / self.finest_scale + 1e-6).floor().clamp(0, self.num_inputs - 1).long()

    def tabulate(self, maps: Sequence[Tensor], rois: Tensor) -> RoITable:
        """Return the table of RoIs (R, 5), for any maps of these shapes."""
        levels = self.levels_of(rois)
        shapes = [level.shape for level in maps[: self.num_inputs]]
        return build_roi_table(
            rois, levels, shapes, self.featmap_strides, self.output_size, self.sampling_ratio
        )

    def pool(self, maps: Sequence[Tensor], table: RoITable) -> Tensor:
        """Return the pooled features (R, C, output_size, output_size)."""
        return table.pool(flatten_levels(maps[: self.num_inputs]))

    def forward(self, maps: Sequence[Tensor], rois: Tensor) -> Tensor:
        return self.pool(maps, self.tabulate(maps, rois))

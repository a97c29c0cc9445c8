"""RoI pooling, in place of mmdet's ``SingleRoIExtractor``. Shapes: R RoIs, C channels, P bins a side."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn
from torchvision.ops import roi_align

from ...ops import at_least_fp32, build_roi_table, flatten_levels, full_precision

Pooler = Callable[[Sequence[Tensor]], Tensor]  # from the levels of a pyramid to (R, C, P, P)


@MODELS.register_module()
class TableRoIExtractor(nn.Module):
    """Aligned RoIAlign, each RoI from the level that suits its size. Boxes stay in fp32 under autocast.

    Args:
        featmap_strides: of the levels to pool from, finest first.
        output_size: P.
        sampling_ratio: samples a side of a bin; 0 adapts it to the RoI.
        finest_scale: an RoI under twice this many pixels a side goes to the finest level.
        by_table: pool by ``RoITable``, or else by torchvision's kernel. By default the table serves the CPU alone.
    """

    def __init__(
        self,
        featmap_strides: Sequence[int],
        output_size: int = 7,
        sampling_ratio: int = 0,
        finest_scale: int = 56,
        by_table: bool | None = None,
    ) -> None:
        super().__init__()
        self.featmap_strides, self.by_table = list(featmap_strides), by_table
        self.output_size, self.sampling_ratio, self.finest_scale = output_size, sampling_ratio, finest_scale

    @property
    def num_inputs(self) -> int:
        """The number of levels used."""
        return len(self.featmap_strides)

    def pooler(self, maps: Sequence[Tensor], rois: Tensor) -> Pooler:
        """Return a function that pools RoIs (R, 5) from any maps of these shapes."""
        levels = self._levels(rois)
        by_table = rois.device.type == 'cpu' if self.by_table is None else self.by_table
        if not by_table or torch.jit.is_tracing():  # In ONNX the table would be a slow loop.
            members = [(levels == level).nonzero()[:, 0] for level in range(self.num_inputs)]
            return partial(self._pool_each_level, [rois[each] for each in members], torch.cat(members).argsort())
        shapes = [level.shape for level in maps[: self.num_inputs]]
        table = build_roi_table(rois, levels, shapes, self.featmap_strides, self.output_size, self.sampling_ratio)
        return lambda any_maps: table.pool(flatten_levels(any_maps[: self.num_inputs]))

    def windows(self, rois: Tensor) -> list[Tensor] | None:
        """Return, for each level, its RoIs (R, 5) as the first and last cells that they read. It would stall a GPU."""
        if not rois.is_cpu:
            return None
        levels, margin = self._levels(rois), rois.new_tensor([0, -1, -1, 1, 1])
        return [
            (rois[levels == level] / rois.new_tensor([1, *[stride] * 4]) + margin).floor().long()
            for level, stride in enumerate(self.featmap_strides)
        ]

    def forward(self, maps: Sequence[Tensor], rois: Tensor) -> Tensor:
        return self.pooler(maps, rois)(maps)

    def _levels(self, rois: Tensor) -> Tensor:
        scale = ((rois[:, 3] - rois[:, 1]) * (rois[:, 4] - rois[:, 2])).clamp(min=0).sqrt()
        return torch.log2(scale / self.finest_scale + 1e-6).floor().clamp(0, self.num_inputs - 1).long()

    def _pool_each_level(self, rois: list[Tensor], order: Tensor, maps: Sequence[Tensor]) -> Tensor:
        with full_precision(order):
            pooled = [
                roi_align(at_least_fp32(level), boxes, self.output_size, 1 / stride, self.sampling_ratio, aligned=True)
                for level, boxes, stride in zip(maps, rois, self.featmap_strides, strict=False)
            ]
        return torch.cat(pooled)[order]

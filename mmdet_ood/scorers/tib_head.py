"""The scorer of the tib-plus configs."""

from torch import Tensor

from ..ops.exchange import exchange_channels
from .base import SCORERS
from .outlier_head import OutlierHeadScorer


@SCORERS.register_module('tib_head')
class BottleneckHeadScorer(OutlierHeadScorer):
    """TIB's reverse bottleneck at the RoI: a virtual outlier is an object without the channels that set it apart."""

    def synthesise(self, objects: Tensor, background: Tensor) -> Tensor:
        return exchange_channels(objects, background)

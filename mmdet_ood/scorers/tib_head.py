"""The scorer of the tib-plus configs."""

from torch import Tensor

from ..ops.exchange import exchange_channels
from .base import SCORERS
from .outlier_head import OutlierHeadScorer


@SCORERS.register_module('tib_head')
class BottleneckHeadScorer(OutlierHeadScorer):
    """TIB's two streams at the RoI: what a bottleneck passes is the object, and what it holds back an outlier."""

    def synthesise(self, objects: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
        return exchange_channels(objects, background)

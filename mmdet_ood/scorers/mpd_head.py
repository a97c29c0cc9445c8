"""The scorer of the mpd-plus configs."""

from torch import Tensor

from ..ops.exchange import exchange_amplitude
from .base import SCORERS
from .outlier_head import OutlierHeadScorer


@SCORERS.register_module('mpd_head')
class PhaseHeadScorer(OutlierHeadScorer):
    """MPD's idea at the RoI: a virtual outlier has an object's phase, and the background's amplitude."""

    def synthesise(self, objects: Tensor, background: Tensor) -> Tensor:
        return exchange_amplitude(objects, background)

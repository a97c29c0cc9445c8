"""The scorer of the mpd-plus configs."""

from torch import Tensor

from ..ops.exchange import exchange_phases
from .base import SCORERS
from .outlier_head import OutlierHeadScorer


@SCORERS.register_module('mpd_head')
class PhaseHeadScorer(OutlierHeadScorer):
    """MPD's two branches at the RoI: augmented objects and outliers, made by exchanging phases with the background."""

    def synthesise(self, objects: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
        return exchange_phases(objects, background)

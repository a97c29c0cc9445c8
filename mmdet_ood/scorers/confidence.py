"""The detector's own confidence."""

from torch import Tensor

from .base import SCORERS, Scorer
from .scene import Scene


@SCORERS.register_module('confidence')
class ConfidenceScorer(Scorer):
    """The detection's score. Every detector has it, so it is the baseline for those without logits."""

    is_exportable = True

    def describe(self, scene: Scene) -> Tensor:
        return scene.detections.scores.float()[:, None]

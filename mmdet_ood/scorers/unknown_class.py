"""OpenDet's own verdict."""

from torch import Tensor

from ..models.roi_heads.open_set_head import UNKNOWN_LOGIT
from .base import SCORERS, Scorer
from .scene import Scene


@SCORERS.register_module('unknown_class')
class UnknownClassScorer(Scorer):
    """Flags the detections of the class "unknown", and no others.

    With p the probability of "unknown", those score -p, and the detections of known classes 1 - p.
    """

    needs = ('logits', 'is_unknown')
    fixed_threshold = 0.0
    is_exportable = True

    def describe(self, scene: Scene) -> Tensor:
        unknown = scene.detections.logits.float().softmax(dim=1)[:, UNKNOWN_LOGIT]
        return (1 - scene.detections.is_unknown.float() - unknown)[:, None]

"""The maximum softmax probability (Hendrycks and Gimpel, 2017)."""

from torch import Tensor

from .base import SCORERS
from .logits import LogitScorer


@SCORERS.register_module('msp')
class SoftmaxScorer(LogitScorer):
    """The largest value of a softmax over the known classes alone, as in VOS.

    It is computed in float64, where confident detections do not all round to 1.
    """

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return features.double().softmax(dim=1).amax(dim=1)

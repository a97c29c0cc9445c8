"""The maximum softmax probability (Hendrycks and Gimpel, 2017)."""

from torch import Tensor

from .base import SCORERS, Scene, Scorer


@SCORERS.register_module('msp')
class SoftmaxScorer(Scorer):
    """The largest value of a softmax over the known classes alone, as in VOS.

    It is computed in float64, where confident detections do not all round to 1.
    """

    needs = ('logits',)

    def describe(self, scene: Scene) -> Tensor:
        return scene.known_logits.double().softmax(dim=1).amax(dim=1, keepdim=True)

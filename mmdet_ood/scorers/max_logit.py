"""The maximum logit (Hendrycks et al., 2022)."""

from torch import Tensor

from .base import SCORERS
from .logits import LogitScorer


@SCORERS.register_module('max_logit')
class MaxLogitScorer(LogitScorer):
    """The largest logit of a known class."""

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return features.amax(dim=1)

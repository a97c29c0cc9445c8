"""The energy score (Liu et al., 2020), which VOS, MPD and TIB use."""

from torch import Tensor

from .base import SCORERS
from .logits import LogitScorer


@SCORERS.register_module('energy')
class EnergyScorer(LogitScorer):
    """Minus the free energy: log Σ exp(z_k) over the known classes.

    The papers take its sigmoid, which keeps the order but saturates into ties.
    """

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return features.logsumexp(dim=1)

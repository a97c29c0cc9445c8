"""The energy score (Liu et al., 2020), which VOS, MPD and TIB use."""

from torch import Tensor

from .base import SCORERS, Scene, Scorer


@SCORERS.register_module('energy')
class EnergyScorer(Scorer):
    """Minus the free energy: log Σ exp(z_k) over the known classes.

    The papers take its sigmoid, which keeps the order but saturates into ties.
    """

    needs = ('logits',)

    def describe(self, scene: Scene) -> Tensor:
        return scene.known_logits.logsumexp(dim=1, keepdim=True)

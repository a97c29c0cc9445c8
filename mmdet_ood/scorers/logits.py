"""The base of scorers that reduce the known classes' logits."""

from torch import Tensor

from .base import Scorer
from .scene import Scene


class LogitScorer(Scorer):
    """Its features are the logits (D, K) of the known classes."""

    needs = ('logits',)
    is_exportable = True

    def describe(self, scene: Scene) -> Tensor:
        return scene.known_logits

    def forget(self, features: Tensor, label: int) -> Tensor:
        return features.index_fill(1, features.new_tensor([label]).long(), -float('inf'))

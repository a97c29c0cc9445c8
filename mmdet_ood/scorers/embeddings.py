"""The base of scorers that compare the RoI head's embeddings with those of the training detections."""

import torch.nn.functional as F
from torch import Tensor

from ..ops.subsets import balanced_subset
from .base import Examples, Scorer
from .scene import Scene

MAX_EXAMPLES = 100_000


def unit_examples(features: Tensor, labels: Tensor) -> Examples:
    """Return a bounded sample of the examples, scaled to unit length."""
    chosen = balanced_subset(labels, MAX_EXAMPLES)
    return Examples(F.normalize(features[chosen], dim=1), labels[chosen])


class EmbeddingScorer(Scorer):
    """Its features are the classifier's input."""

    needs: tuple[str, ...] = ('embeddings',)
    fits_on = 'detections'

    def describe(self, scene: Scene) -> Tensor:
        return scene.detections.embeddings.float()

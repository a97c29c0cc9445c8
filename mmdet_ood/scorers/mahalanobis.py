"""The Mahalanobis score (Lee et al., 2018), on unit vectors. Shapes: D detections, K classes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops.distances import class_means, squared_distances, whitener
from .base import SCORERS
from .embeddings import EmbeddingScorer, unit_examples


@SCORERS.register_module('mahalanobis')
class MahalanobisScorer(EmbeddingScorer):
    """Minus the squared distance to the nearest class mean, under one covariance that all classes share.

    Args:
        shrinkage: how far the covariance is pulled towards a sphere, from 0 to 1.
    """

    centre: Tensor
    whitener: Tensor
    means: Tensor

    def __init__(self, shrinkage: float = 0.01) -> None:
        super().__init__()
        self.shrinkage = shrinkage
        for name in ('centre', 'whitener', 'means'):
            self.register_buffer(name, torch.empty(0))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        self._fit_units(*unit_examples(features, labels))

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        centred = F.normalize(features, dim=1) - self.centre
        return -squared_distances(centred @ self.whitener, self.means).amin(dim=1)

    def _fit_units(self, units: Tensor, labels: Tensor) -> None:
        seen, labels = labels.unique(return_inverse=True)
        means = class_means(units, labels, len(seen))
        self.centre, self.whitener = units.mean(dim=0), whitener(units - means[labels], self.shrinkage)
        self.means = (means - self.centre) @ self.whitener

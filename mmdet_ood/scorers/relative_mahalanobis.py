"""The relative Mahalanobis score (Ren et al., 2021), on unit vectors."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops.distances import whitener
from .base import SCORERS
from .mahalanobis import MahalanobisScorer


@SCORERS.register_module('relative_mahalanobis')
class RelativeMahalanobisScorer(MahalanobisScorer):
    """The Mahalanobis score, plus the squared distance under one Gaussian of all classes together."""

    pooled_whitener: Tensor

    def __init__(self, shrinkage: float = 0.01) -> None:
        super().__init__(shrinkage)
        self.register_buffer('pooled_whitener', torch.empty(0))

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        pooled = (F.normalize(features, dim=1) - self.centre) @ self.pooled_whitener
        return super().score(features, labels) + pooled.square().sum(dim=1)

    def _fit_units(self, units: Tensor, labels: Tensor) -> None:
        super()._fit_units(units, labels)
        self.pooled_whitener = whitener(units - self.centre, self.shrinkage)

"""The deep nearest-neighbour score (Sun et al., 2022)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops.distances import kth_neighbour_distance
from .base import SCORERS
from .embeddings import EmbeddingScorer, unit_examples


@SCORERS.register_module('knn')
class KNNScorer(EmbeddingScorer):
    """Minus the squared distance to the k-th nearest training detection, on unit vectors."""

    bank: Tensor

    def __init__(self, k: int = 10) -> None:
        super().__init__()
        self.k = k
        self.register_buffer('bank', torch.empty(0))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        self.bank = unit_examples(features, labels).features

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return -kth_neighbour_distance(F.normalize(features, dim=1), self.bank, self.k)

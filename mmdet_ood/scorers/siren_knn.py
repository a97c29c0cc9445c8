"""SIREN's nearest-neighbour score (Du et al., 2022)."""

from torch import Tensor, nn

from .base import SCORERS
from .knn import KNNScorer
from .scene import Scene
from .siren_vmf import siren_head


@SCORERS.register_module('siren_knn')
class SirenKNNScorer(KNNScorer):
    """The kNN score on SIREN's projection of the embedding."""

    def attach(self, detector: nn.Module, num_known: int) -> None:
        siren_head(detector)

    def describe(self, scene: Scene) -> Tensor:
        return siren_head(scene.detector).project(scene.detections.embeddings)

"""SIREN's parametric score (Du et al., 2022)."""

from typing import Any

from torch import Tensor, nn

from .base import SCORERS, Scorer, UnsuitableError
from .scene import Scene


def siren_head(detector: nn.Module) -> Any:
    """Return the detector's ``SirenLoss``, which holds the projection and the prototypes."""
    for loss in getattr(getattr(detector, 'roi_head', None), 'extra_losses', {}).values():
        if hasattr(loss, 'log_densities'):
            return loss
    raise UnsuitableError('a model trained with SirenLoss')


@SCORERS.register_module('siren_vmf')
class SirenVMFScorer(Scorer):
    """The largest von Mises-Fisher log density of the projected embedding, over the classes."""

    needs = ('embeddings',)

    def attach(self, detector: nn.Module, num_known: int) -> None:
        siren_head(detector)

    def describe(self, scene: Scene) -> Tensor:
        head = siren_head(scene.detector)
        return head.log_densities(head.project(scene.detections.embeddings)).amax(dim=1, keepdim=True)

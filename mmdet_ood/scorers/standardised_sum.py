"""Several scorers as one."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from ..errors import NotFittedError
from .base import SCORERS, Scorer, build_scorer


@SCORERS.register_module('sum')
class SumScorer(Scorer):
    """The sum of scorers, each standardised on the confident validation detections.

    Args:
        scorers: their names or configs.
    """

    means: Tensor
    deviations: Tensor

    def __init__(self, scorers: Sequence[str | dict] = ('energy', 'verifier')) -> None:
        super().__init__()
        if isinstance(scorers, str) or not scorers:
            raise TypeError('scorers must be a list of names or configs')
        self.parts = nn.ModuleList(map(build_scorer, scorers))
        if any(isinstance(part, SumScorer) for part in self.parts):
            raise TypeError('a sum cannot hold another')
        # The parts' own dictionaries, which they may complete in `prepare`.
        self.config = dict(scorers=[part.config for part in self.parts])
        self.uses_outside_model = any(part.uses_outside_model for part in self.parts)
        self.register_buffer('means', torch.empty(0))
        self.register_buffer('deviations', torch.empty(0))

    def attach(self, detector: nn.Module, num_known: int) -> None:
        for part in self._parts():
            part.attach(detector, num_known)

    def leaves(self) -> list[Scorer]:
        return [leaf for part in self._parts() for leaf in part.leaves()]

    def tune(self, features: Mapping[Scorer, Tensor], labels: Tensor) -> None:
        deviations, self.means = torch.std_mean(self._scores(features, labels), dim=0)
        self.deviations = deviations.clamp(min=1e-12)

    def combine(self, features: Mapping[Scorer, Tensor], labels: Tensor) -> Tensor:
        if not self.means.numel():
            raise NotFittedError('SumScorer was used before it was standardised.')
        return ((self._scores(features, labels) - self.means) / self.deviations).sum(dim=1)

    def _parts(self) -> list[Scorer]:
        return [part for part in self.parts if isinstance(part, Scorer)]

    def _scores(self, features: Mapping[Scorer, Tensor], labels: Tensor) -> Tensor:
        return torch.stack([part.combine(features, labels).double() for part in self._parts()], dim=1)

"""SIREN (Du et al., 2022). Shapes: R RoIs, K classes, D embedding width, d projection width."""

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops import full_precision
from ...ops.von_mises_fisher import CONCENTRATION_RANGE, log_normaliser
from ..roi_heads.record import RoIRecord
from .base import RoILoss, mean_or_zero
from .gather import gather_labelled, rank_within_class


@MODELS.register_module()
class SirenLoss(RoILoss):
    """Shapes a projection of each class's embeddings into a von Mises-Fisher distribution.

    Args:
        num_classes: K.
        channels: D.
        dimensions: d.
        momentum: how much of a prototype each new RoI leaves.
    """

    prototypes: Tensor

    def __init__(
        self,
        num_classes: int,
        channels: int,
        dimensions: int = 64,
        momentum: float = 0.95,
        loss_weight: float = 0.1,
        start_iter: int = 0,
    ) -> None:
        super().__init__(loss_weight, start_iter)
        self.momentum = momentum
        self.projection = nn.Sequential(nn.Linear(channels, dimensions), nn.ReLU(), nn.Linear(dimensions, dimensions))
        self.concentration = nn.Parameter(torch.full((num_classes,), 10.0))
        self.register_buffer('prototypes', torch.zeros(num_classes, dimensions))

    def project(self, embeddings: Tensor) -> Tensor:
        """Return unit vectors (R, d)."""
        return F.normalize(self.projection(embeddings), dim=1)

    def log_densities(self, directions: Tensor) -> Tensor:
        """Return each class's log density (R, K) at unit vectors."""
        concentration = self.concentration.clamp(*CONCENTRATION_RANGE)
        return log_normaliser(concentration, directions.shape[1]) + concentration * (directions @ self.prototypes.T)

    def compute(self, record: RoIRecord) -> Tensor:
        labels = record.foreground_labels
        with full_precision(labels):
            directions = self.project(record.foreground().embeddings)
            self._move_prototypes(*gather_labelled(directions, labels, record.num_known, record.most_foreground))
            posterior = self.log_densities(directions).softmax(dim=1).gather(1, labels[:, None])
            return mean_or_zero(-(posterior + 1e-6).log())

    @torch.no_grad()
    def _move_prototypes(self, directions: Tensor, labels: Tensor) -> None:
        """RoI after RoI, as the reference does. Classes are independent, so each round moves all of them."""
        num_classes, width = self.prototypes.shape
        ranks, counts = rank_within_class(labels, num_classes + 1)
        # On a GPU, reading the largest count would make the host wait. Further rounds change nothing.
        length = int(counts.max()) if counts.is_cpu else len(labels)
        rounds = directions.new_zeros(length, num_classes + 1, width)
        rounds[ranks, labels] = directions * (1 - self.momentum)
        prototypes = self.prototypes
        for step in rounds[:, :-1]:  # A zero step leaves a prototype as it is.
            prototypes = F.normalize(step.add(prototypes, alpha=self.momentum), dim=1)
        self.prototypes.copy_(prototypes)

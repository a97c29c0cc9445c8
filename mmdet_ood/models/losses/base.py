"""The interface of the RoI head's extra losses."""

from abc import ABC, abstractmethod

import torch.nn.functional as F
from mmengine.logging import MessageHub
from torch import Tensor, nn

from ..roi_heads.record import RoIRecord

SYNTHESIS_AUROC = 'synthesis_auroc'


class RoILoss(nn.Module, ABC):
    """One entry of ``OODRoIHead.extra_losses``.

    A loss must touch all its parameters in every step, also with no foreground RoI, or distributed training
    hangs. So before ``start_iter`` it is computed, and multiplied by zero.
    """

    def __init__(self, loss_weight: float, start_iter: int = 0) -> None:
        super().__init__()
        self.loss_weight, self.start_iter = loss_weight, start_iter

    @property
    def has_started(self) -> bool:
        """Whether training has reached ``start_iter``."""
        return MessageHub.get_current_instance().get_info('iter', 0) >= self.start_iter

    def forward(self, record: RoIRecord) -> Tensor:
        return self.compute(record) * (self.loss_weight if self.has_started else 0.0)

    @abstractmethod
    def compute(self, record: RoIRecord) -> Tensor:
        """Return the unweighted scalar loss."""


def mean_or_zero(values: Tensor) -> Tensor:
    """Return the mean, or for no values a zero that is still part of the graph."""
    return values.sum() / max(values.numel(), 1)


def separation_loss(record: RoIRecord, known: Tensor, virtual: Tensor) -> Tensor:
    """Return the logistic loss of scores that should be positive for known objects and negative for outliers."""
    log_separation(record, known, virtual)
    return mean_or_zero(F.softplus(-known)) + mean_or_zero(F.softplus(virtual))


def log_separation(record: RoIRecord, known: Tensor, virtual: Tensor, weights: Tensor | None = None) -> None:
    """Log the AUROC of known objects against virtual outliers, which ``weights`` can leave out. Near 1 they are easy.

    A step with no pair to compare logs 0.5.
    """
    order = (known.detach()[:, None] - virtual.detach()).sign()
    weights = order.new_ones(len(virtual)) if weights is None else weights
    record.logged[SYNTHESIS_AUROC] = 0.5 + (order * weights).sum() / (2 * len(known) * weights.sum()).clamp(min=1)

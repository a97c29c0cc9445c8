"""The interface of the RoI head's extra losses."""

from abc import ABC, abstractmethod

from mmengine.logging import MessageHub
from torch import Tensor, nn

from ..roi_heads.record import RoIRecord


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

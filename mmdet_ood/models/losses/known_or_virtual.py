"""The binary classifier that stands in for the uncertainty loss when MPD is plugged into a host."""

from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops import full_precision
from ..roi_heads.record import RoIRecord
from .base import RoILoss, separation_loss


@MODELS.register_module()
class KnownOrVirtualLoss(RoILoss):
    """Tells the foreground RoIs' embeddings from those of the same RoIs on the 'ood' map (MPD A.2).

    Args:
        channels: the embedding's width.
    """

    def __init__(self, channels: int, loss_weight: float = 0.1, start_iter: int = 0) -> None:
        super().__init__(loss_weight, start_iter)
        self.classifier = nn.Linear(channels, 1)

    def compute(self, record: RoIRecord) -> Tensor:
        known, virtual = record.foreground().embeddings, record.foreground('ood').embeddings
        with full_precision(known):
            return separation_loss(record, self.classifier(known)[:, 0], self.classifier(virtual)[:, 0])

"""MPD's consistency between real and augmented features."""

from mmdet.registry import MODELS
from torch import Tensor

from ..roi_heads.record import RoIRecord
from .base import RoILoss, mean_or_zero


@MODELS.register_module()
class ConsistencyLoss(RoILoss):
    """KL[prediction, prediction on the 'aug' map], averaged over all sampled RoIs (MPD Eq. 7)."""

    def __init__(self, loss_weight: float = 0.001, start_iter: int = 0) -> None:
        super().__init__(loss_weight, start_iter)

    def compute(self, record: RoIRecord) -> Tensor:
        real = record.sampled().logits.log_softmax(dim=1)
        augmented = record.sampled('aug').logits.log_softmax(dim=1)
        return mean_or_zero((real.exp() * (real - augmented)).sum(dim=1))

"""TIB's reverse bottleneck objective."""

from mmdet.registry import MODELS
from torch import Tensor

from ..roi_heads.record import RoIRecord
from .base import RoILoss, mean_or_zero


@MODELS.register_module()
class DiscrepancyLoss(RoILoss):
    """Minus the mean gap between the known classes' probabilities on the real and the 'ood' map (TIB Eq. 8).

    It takes foreground RoIs: on background, it would reward outliers that look like a known class.
    """

    def __init__(self, loss_weight: float = 0.001, start_iter: int = 0) -> None:
        super().__init__(loss_weight, start_iter)

    def compute(self, record: RoIRecord) -> Tensor:
        real, virtual = (
            features.logits.softmax(dim=1)[:, : record.num_known]
            for features in (record.foreground(), record.foreground('ood'))
        )
        return -mean_or_zero((real - virtual).abs())

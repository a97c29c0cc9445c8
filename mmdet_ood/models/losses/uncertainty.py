"""The uncertainty loss that MPD and TIB share."""

from mmdet.registry import MODELS
from torch import Tensor

from ..roi_heads.record import RoIRecord
from .base import RoILoss, separation_loss


@MODELS.register_module()
class UncertaintyLoss(RoILoss):
    """Lowers the energy of known objects, and raises that of the same RoIs on the 'ood' map.

    MPD Eq. 8 and TIB Eq. 9, over the foreground RoIs and the known classes' logits.
    """

    def __init__(self, loss_weight: float = 0.1, start_iter: int = 0) -> None:
        super().__init__(loss_weight, start_iter)

    def compute(self, record: RoIRecord) -> Tensor:
        known, virtual = (
            features.logits[:, : record.num_known].logsumexp(dim=1)
            for features in (record.foreground(), record.foreground('ood'))
        )
        return separation_loss(record, known, virtual)

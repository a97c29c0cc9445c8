"""OpenDet's unknown probability learner. Shapes: R RoIs, L logits."""

import torch
from mmdet.registry import MODELS
from torch import Tensor

from ..roi_heads.open_set_head import UNKNOWN_LOGIT
from ..roi_heads.record import RoIRecord
from .base import RoILoss, mean_or_zero


@MODELS.register_module()
class UnknownProbabilityLoss(RoILoss):
    """Makes "unknown" the second choice for the RoIs that the classifier is least sure of.

    Args:
        hard_examples: how many foreground RoIs a process picks in a step, and as many of the background.
        alpha: an RoI whose label has the probability p weighs p·(1 - p)^α.
    """

    def __init__(
        self, hard_examples: int = 3, alpha: float = 1.0, loss_weight: float = 1.0, start_iter: int = 0
    ) -> None:
        super().__init__(loss_weight, start_iter)
        self.hard_examples, self.alpha = hard_examples, alpha

    def compute(self, record: RoIRecord) -> Tensor:
        logits, foreground = record.sampled().logits, record.foreground_indices
        if logits.shape[1] < record.num_known + 2:
            raise ValueError('UnknownProbabilityLoss needs an OpenSetBBoxHead, which has a logit for "unknown".')
        certainty = logits.detach()[:, :UNKNOWN_LOGIT].amax(dim=1).maximum(logits.detach()[:, -1])
        count = min(self.hard_examples, len(foreground))
        hard_objects = foreground[certainty[foreground].topk(count, largest=False).indices]
        background = certainty.index_fill(0, foreground, float('inf'))
        hard_background = background.topk(min(count, len(logits) - len(foreground)), largest=False).indices
        hard = torch.cat([hard_objects, hard_background])

        logits, labels = logits[hard], record.labels[hard, None]
        own = logits.detach().softmax(dim=1).gather(1, labels)[:, 0]
        log_unknown = logits.scatter(1, labels, -float('inf')).log_softmax(dim=1)[:, UNKNOWN_LOGIT]
        return mean_or_zero(-own * (1 - own) ** self.alpha * log_unknown)

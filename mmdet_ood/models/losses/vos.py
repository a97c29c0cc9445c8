"""Virtual outlier synthesis (Du et al., 2022)."""

import logging
from typing import Literal

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from mmengine.logging import print_log
from torch import Tensor, nn

from ...ops import full_precision
from ...ops.gaussian_tail import least_likely_of
from ..roi_heads.record import RoIRecord
from .base import RoILoss, log_separation
from .class_queues import ClassQueues
from .gather import gather_labelled


@MODELS.register_module()
class VOSLoss(RoILoss):
    """Tells foreground RoIs from one outlier a class, drawn from the tail of that class's Gaussian.

    A class takes part once it has one feature, where the reference waits until every queue is full.

    Args:
        num_classes: the known classes.
        channels: the embedding's width.
        queue_size: features kept for each class.
        draws: an outlier is the least likely of this many samples.
        head: what maps the weighted energy to a verdict: 'linear', or 'mlp' as in the reference's other branch.
    """

    def __init__(
        self,
        num_classes: int,
        channels: int,
        queue_size: int = 1000,
        draws: int = 10000,
        head: Literal['linear', 'mlp'] = 'linear',
        loss_weight: float = 0.1,
        start_iter: int = 0,
    ) -> None:
        super().__init__(loss_weight, start_iter)
        if head not in ('linear', 'mlp'):
            raise ValueError(f"head must be 'linear' or 'mlp', not {head!r}")
        self.draws = draws
        self.queues = ClassQueues(num_classes, queue_size, channels)
        self.class_weights = nn.Parameter(torch.rand(num_classes))
        self.head = (
            nn.Linear(1, 2) if head == 'linear' else nn.Sequential(nn.Linear(1, 512), nn.ReLU(), nn.Linear(512, 1))
        )
        self._has_reported = False

    def compute(self, record: RoIRecord) -> Tensor:
        known = record.foreground()
        with full_precision(known.logits):
            self.queues.push(
                *gather_labelled(known.embeddings, record.foreground_labels, record.num_known, record.most_foreground)
            )
            logits, weights = known.logits, torch.ones_like(known.logits[:, 0])
            if self.has_started:
                logits = torch.cat([logits, record.classify(self.synthesise().to(logits.dtype))])
                weights = torch.cat([weights, self.queues.pushed > 0])
            # A weight at or below zero drops its class. The floor keeps the logarithm finite.
            weighted = logits[:, : record.num_known] + self.class_weights.clamp(min=1e-12).log()
            outputs = self.head(weighted.logsumexp(dim=1, keepdim=True))
            # A two-way softmax is the sigmoid of the difference.
            evidence = outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs[:, 0]
            count = len(known.logits)
            log_separation(record, evidence[:count], evidence[count:], weights[count:])
            is_known = (torch.arange(len(logits), device=logits.device) < count).to(logits.dtype)
            total = F.binary_cross_entropy_with_logits(evidence, is_known, weights, reduction='sum')
            return total / weights.sum().clamp(min=1)

    @torch.no_grad()
    def synthesise(self) -> Tensor:
        """Return one outlier for each class. That of a class with no feature yet means nothing."""
        if not self._has_reported:
            self._has_reported = True
            unseen = (self.queues.pushed == 0).nonzero()[:, 0].tolist()
            waiting = f' The labels {unseen} have no feature yet, and join when they do.' if unseen else ''
            print_log(f'VOS starts to synthesise.{waiting}', 'current', logging.WARNING if unseen else logging.INFO)
        return least_likely_of(self.draws, *self.queues.gaussians())

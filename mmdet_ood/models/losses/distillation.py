"""iOD's distillation from a frozen teacher (Joseph et al., 2021). Shapes: R RoIs."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ...ops import at_least_fp32
from ..roi_heads.record import HeadPass
from .base import mean_or_zero


class Distillation:
    """Keeps a student's maps, old-class logits and boxes near those of a copy of it, made now.

    It is no module, so that no optimiser, state dict or distributed wrapper finds the teacher.

    Args:
        student: an ``OODFasterRCNN``.
        old_labels: the classes that it knows now.
        map_weight: for the squared difference of the maps, before any method neck.
        logit_weight: for ``clamped_divergence`` on the old classes.
        box_weight: for the squared difference of the box deltas.
        temperature: of the softmaxes.
    """

    def __init__(
        self,
        student: Any,
        old_labels: Sequence[int],
        map_weight: float = 1.0,
        logit_weight: float = 0.2,
        box_weight: float = 0.2,
        temperature: float = 6.0,
    ) -> None:
        self.teacher = deepcopy(student).requires_grad_(False)
        self.teacher.eval()
        self.columns = torch.tensor(old_labels, device=next(student.parameters()).device)
        self.map_weight, self.logit_weight, self.box_weight = map_weight, logit_weight, box_weight
        self.temperature = temperature

    def __call__(self, inputs: Tensor, maps: Sequence[Tensor], student: HeadPass) -> dict[str, Tensor]:
        with torch.no_grad():
            targets = self.teacher.extract_feat(inputs)
        errors = [
            F.mse_loss(at_least_fp32(level), at_least_fp32(target), reduction='sum')
            for level, target in zip(maps, targets, strict=True)
        ]
        # The student's own pooled features go through the teacher's head, and the gradient comes back that way.
        logits, deltas = self.teacher.roi_head.bbox_head(student.pooled, student.rois_per_image)
        divergence = clamped_divergence(logits[:, self.columns], student.logits[:, self.columns], self.temperature)
        return dict(
            loss_distil_map=torch.stack(errors).sum() * (self.map_weight / sum(level.numel() for level in maps)),
            loss_distil_logit=divergence * self.logit_weight,
            loss_distil_box=mean_or_zero((student.deltas - deltas).square()) * self.box_weight,
        )


def clamped_divergence(teacher: Tensor, student: Tensor, temperature: float) -> Tensor:
    """Return T² times the mean KL between softened logits (R, C), with each class's term floored at zero."""
    log_q, log_p = ((logits / temperature).log_softmax(dim=1) for logits in (teacher, student))
    return mean_or_zero((log_q.exp() * (log_q - log_p)).clamp(min=0).sum(dim=1)) * temperature**2

"""Feeding a loss's memory from all processes, so that they agree and the first one's checkpoint is complete.

No shape here depends on a tensor's values, which on a GPU would make the host wait.
"""

import torch
import torch.nn.functional as F
from mmengine.dist import all_gather, get_world_size
from torch import Tensor


@torch.no_grad()
def gather_labelled(features: Tensor, labels: Tensor, num_classes: int, most_rows: int) -> tuple[Tensor, Tensor]:
    """Return the features (R, D) and labels of all processes. Each must call this in every step.

    Padding and non-finite rows come back as zeros, with the label ``num_classes``.

    Args:
        most_rows: a bound on any process's rows, the same on all.
    """
    if get_world_size() > 1:
        rows = torch.cat([features, labels[:, None].to(features.dtype)], dim=1)
        rows = torch.cat(all_gather(F.pad(rows, (0, 0, 0, most_rows - len(rows)), value=float('nan'))))
        features, labels = rows[:, :-1], rows[:, -1]
    is_real = features.isfinite().all(dim=1)
    return features.where(is_real[:, None], 0), labels.where(is_real, num_classes).long()


def rank_within_class(labels: Tensor, num_classes: int) -> tuple[Tensor, Tensor]:
    """Return how many earlier rows share each row's label, and each class's count."""
    is_member = labels[:, None] == torch.arange(num_classes, device=labels.device)
    return is_member.cumsum(dim=0).gather(1, labels[:, None])[:, 0] - 1, is_member.sum(dim=0)

"""Feeding a loss's memory from all processes, so that they agree and the first one's checkpoint is complete."""

import torch
import torch.nn.functional as F
from mmengine.dist import all_gather, all_reduce, get_world_size
from torch import Tensor


@torch.no_grad()
def gather_labelled(features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Return the finite features (R, D) and their labels of all processes. Each must call this in every step."""
    if get_world_size() > 1:
        longest = labels.new_tensor([max(len(labels), 1)])
        all_reduce(longest, 'max')
        rows = torch.cat([features, labels[:, None].to(features.dtype)], dim=1)
        rows = torch.cat(all_gather(F.pad(rows, (0, 0, 0, int(longest) - len(rows)), value=float('nan'))))
        features, labels = rows[:, :-1], rows[:, -1]
    is_finite = features.isfinite().all(dim=1)  # This also drops the padding.
    return features[is_finite].detach(), labels[is_finite].long()


def rank_within_class(labels: Tensor, num_classes: int) -> tuple[Tensor, Tensor]:
    """Return how many earlier rows share each row's label, and each class's count."""
    one_hot = F.one_hot(labels, num_classes)
    return one_hot.cumsum(dim=0).gather(1, labels[:, None])[:, 0] - 1, one_hot.sum(dim=0)

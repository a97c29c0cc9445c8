"""How much a class's frequency counts as evidence. Shapes: K classes."""

from torch import Tensor

_WEIGHT = 0.6


def frequency_bonus(labels: Tensor, num_classes: int) -> Tensor:
    """Return a bonus (K,) on the logits of classes more frequent than the median one. Rare ones lose nothing."""
    counts = labels.bincount(minlength=num_classes).float()
    return _WEIGHT * (counts / counts[counts > 0].median()).clamp(min=1).log()

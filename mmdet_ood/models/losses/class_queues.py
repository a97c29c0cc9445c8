"""VOS's per-class feature queues. Shapes: K classes, Q queue size, D embedding width, R RoIs."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .gather import rank_within_class

_RIDGE = 1e-4


class ClassQueues(nn.Module):
    """The latest Q features of each class, with running moments so that no step reads the whole queues."""

    features: Tensor
    pushed: Tensor
    sums: Tensor
    products: Tensor

    def __init__(self, num_classes: int, size: int, channels: int) -> None:
        super().__init__()
        # Class K is a bin for rows that must not enter, since leaving them out would make a GPU's host wait.
        self.register_buffer('features', torch.zeros(num_classes + 1, size, channels))
        self.register_buffer('pushed', torch.zeros(num_classes, dtype=torch.long))
        # In float64, where adding and later subtracting the same terms leaves no drift that matters.
        self.register_buffer('sums', torch.zeros(num_classes, channels, dtype=torch.float64))
        self.register_buffer('products', torch.zeros(channels, channels, dtype=torch.float64))

    @property
    def lengths(self) -> Tensor:
        """How many features each queue holds."""
        return self.pushed.clamp(max=self.features.shape[1])

    @torch.no_grad()
    def push(self, features: Tensor, labels: Tensor) -> None:
        """Add features (R, D), each in place of its class's oldest. Those labelled K are dropped."""
        num_classes, size = len(self.pushed), self.features.shape[1]
        ranks, counts = rank_within_class(labels, num_classes + 1)
        enters = (labels < num_classes) & (ranks >= counts[labels] - size)
        slots = (F.pad(self.pushed, (0, 1))[labels] + ranks) % size
        labels, added = labels.where(enters, num_classes), features.where(enters[:, None], 0).to(self.features.dtype)
        new, old = added.double(), self.features[labels, slots].double()  # An empty slot holds zeros.
        self.features[labels, slots] = added
        self.pushed += counts[:-1]
        self.sums.index_add_(0, labels.clamp(max=num_classes - 1), new - old)
        self.products.addmm_(torch.cat([new, old]).T, torch.cat([new, -old]))

    def gaussians(self) -> tuple[Tensor, Tensor]:
        """Return the class means (K, D) and the Cholesky factor of their shared covariance, in float64."""
        means = self.sums / self.lengths.clamp(min=1)[:, None]
        covariance = (self.products - means.T @ self.sums) / self.lengths.sum().clamp(min=1)
        covariance.diagonal().clamp_(min=0).add_(_RIDGE)
        cholesky, failure = torch.linalg.cholesky_ex(covariance)
        # Only features so large that rounding outweighs the ridge can fail. Their variances still hold.
        return means, torch.where(failure == 0, cholesky, covariance.diagonal().sqrt().diag())

"""VOS's per-class feature queues. Shapes: K classes, Q queue size, D embedding width, R RoIs."""

import torch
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
        self.register_buffer('features', torch.zeros(num_classes, size, channels))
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
        """Add features (R, D), each in place of its class's oldest."""
        num_classes, size, _ = self.features.shape
        ranks, counts = rank_within_class(labels, num_classes)
        survives = ranks >= counts[labels] - size
        labels = labels[survives]
        slots = (self.pushed[labels] + ranks[survives]) % size
        added = features[survives].to(self.features.dtype)
        new, old = added.double(), self.features[labels, slots].double()  # An empty slot holds zeros.
        self.features[labels, slots] = added
        self.pushed += counts
        self.sums.index_add_(0, labels, new - old)
        self.products.addmm_(torch.cat([new, old]).T, torch.cat([new, -old]))

    def gaussians(self) -> tuple[Tensor, Tensor]:
        """Return the class means (K, D) and the Cholesky factor of their shared covariance, in float64."""
        means = self.sums / self.lengths.clamp(min=1)[:, None]
        covariance = (self.products - means.T @ self.sums) / self.lengths.sum().clamp(min=1)
        covariance.diagonal().clamp_(min=0).add_(_RIDGE)
        cholesky, failure = torch.linalg.cholesky_ex(covariance)
        # Only features so large that rounding outweighs the ridge can fail. Their variances still hold.
        return means, torch.where(failure == 0, cholesky, covariance.diagonal().sqrt().diag())

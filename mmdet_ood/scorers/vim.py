"""Virtual-logit matching (Wang et al., 2022). Shapes: D detections, K known classes, W embedding width."""

import torch
from torch import Tensor, nn

from ..ops.subsets import balanced_subset
from .base import SCORERS, UnsuitableError
from .embeddings import MAX_EXAMPLES, EmbeddingScorer


@SCORERS.register_module('vim')
class ViMScorer(EmbeddingScorer):
    """The energy, less the scaled length of the embedding outside the training embeddings' principal subspace.

    Args:
        dimensions: of the principal subspace; by default half the embedding's, or of the examples if fewer.
    """

    weight: Tensor
    bias: Tensor
    origin: Tensor
    residual_basis: Tensor

    def __init__(self, dimensions: int | None = None) -> None:
        super().__init__()
        self.dimensions = dimensions
        for name in ('weight', 'bias', 'origin', 'residual_basis'):
            self.register_buffer(name, torch.empty(0))

    def attach(self, detector: nn.Module, num_known: int) -> None:
        super().attach(detector, num_known)
        classifier = detector.get_submodule('roi_head.bbox_head.fc_cls')
        if not isinstance(classifier, nn.Linear):
            raise UnsuitableError('a linear classifier')
        self.weight, self.bias = (each.detach()[:num_known].clone() for each in (classifier.weight, classifier.bias))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        features = features[balanced_subset(labels, MAX_EXAMPLES)]
        self.origin = -torch.linalg.pinv(self.weight) @ self.bias
        shifted = features - self.origin
        _, directions = torch.linalg.eigh((shifted.T @ shifted).double())
        width = features.shape[1]
        principal = min(self.dimensions or min(features.shape) // 2, width - 1)
        basis = directions[:, : width - principal].to(features.dtype)
        # Scaled so that the virtual logit is on average as large as the largest real one.
        residual = (shifted @ basis).norm(dim=1).mean().clamp(min=1e-12)
        self.residual_basis = basis * (self._logits(features).amax(dim=1).mean().abs() / residual)

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return self._logits(features).logsumexp(dim=1) - ((features - self.origin) @ self.residual_basis).norm(dim=1)

    def forget(self, features: Tensor, label: int) -> None:
        return None  # The class's logit would remain.

    def _logits(self, features: Tensor) -> Tensor:
        return torch.addmm(self.bias, features, self.weight.T)

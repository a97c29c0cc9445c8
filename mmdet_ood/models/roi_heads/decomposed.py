"""The classifier of Generalized ODIN (Hsu et al., 2020). Shapes: R RoIs, D embedding width, L logits."""

import torch.nn.functional as F
from mmdet.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class DecomposedClassifier(nn.Module):
    """Logits h / g, with h the cosine to each class's weight and g = sigmoid(BN(linear)). For ``cls_predictor_cfg``.

    Args:
        scale: multiplies the logits. Cosines alone span too little for a softmax over many classes, until g has
            learned to be small.
    """

    def __init__(self, in_features: int, out_features: int, scale: float = 1.0) -> None:
        super().__init__()
        self.scale = scale
        self.weight = nn.Parameter(nn.Linear(in_features, out_features).weight.data)
        self.divisor = nn.Linear(in_features, 1, bias=False)
        self.norm = nn.BatchNorm1d(1)

    def dividend(self, embeddings: Tensor) -> Tensor:
        """Return h (R, L)."""
        return F.normalize(embeddings, dim=1) @ F.normalize(self.weight, dim=1).T

    def forward(self, embeddings: Tensor) -> Tensor:
        norm = self.norm
        has_statistics = self.training and len(embeddings) > 1
        normalised = F.batch_norm(
            self.divisor(embeddings),
            norm.running_mean,
            norm.running_var,
            norm.weight,
            norm.bias,
            has_statistics,
        )
        return self.dividend(embeddings) * (self.scale / normalised.sigmoid().clamp(min=1e-3))

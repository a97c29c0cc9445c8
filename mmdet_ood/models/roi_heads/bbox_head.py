"""The box head, in steps that a method can use one by one. Shapes: R RoIs, D embedding width."""

from collections.abc import Sequence
from typing import Any

import torch.nn.functional as F
from mmdet.models.roi_heads import Shared2FCBBoxHead
from mmdet.registry import MODELS
from torch import Tensor

from ...ops import at_least_fp32, full_precision


@MODELS.register_module()
class OODBBoxHead(Shared2FCBBoxHead):
    """mmdet's two-layer head, with its keys and arguments: embed, refine, classify, regress.

    Args:
        refiner: an optional module ``(embeddings, RoIs per image) -> (embeddings, losses)``.
        num_known: how many of the first logits are known classes; by default ``num_classes``.
    """

    def __init__(self, refiner: dict | None = None, num_known: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_known: int = self.num_classes if num_known is None else num_known
        self.refiner = None if refiner is None else MODELS.build(refiner)

    def embed(self, pooled: Tensor) -> Tensor:
        """Map pooled features (R, C, P, P) to (R, D)."""
        embeddings = pooled.flatten(1)
        for layer in self.shared_fcs:
            embeddings = F.relu(layer(embeddings))
        return at_least_fp32(embeddings)

    def refine(self, embeddings: Tensor, rois_per_image: Sequence[int]) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the embeddings to classify, and the refiner's losses."""
        if self.refiner is None:
            return embeddings, {}
        return self.refiner(embeddings, rois_per_image)

    def classify(self, embeddings: Tensor) -> Tensor:
        """Return the logits, background last. Half precision would round the OOD scores into ties."""
        with full_precision(embeddings):
            return self.fc_cls(embeddings)

    def regress(self, embeddings: Tensor) -> Tensor:
        """Return the box deltas."""
        with full_precision(embeddings):
            return self.fc_reg(embeddings)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits and deltas of one image's RoIs."""
        embeddings, _ = self.refine(self.embed(pooled), [len(pooled)])
        return self.classify(embeddings), self.regress(embeddings)

"""Box heads, in steps that a method can use one by one. Shapes: R RoIs, D embedding width, L logits."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models.roi_heads import BBoxHead, Shared2FCBBoxHead
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops import at_least_fp32, full_precision

_NEVER = -1e4  # a logit whose probability is zero, and whose logarithm is still finite


class SteppedBBoxHead(BBoxHead):
    """mmdet's head, with its keys and arguments, as four steps: embed, refine, classify, regress.

    Args:
        refiner: an optional module ``(embeddings, RoIs per image) -> (embeddings, losses)``.
        num_known: how many of the first logits are known classes; by default ``num_classes``.
        future_labels: classes that have a logit already, and are neither learned nor predicted yet.
    """

    detection_fields: tuple[str, ...] = ('logits', 'embeddings')  # what a detection has beyond mmdet's fields

    def __init__(
        self,
        refiner: dict | None = None,
        num_known: int | None = None,
        future_labels: Sequence[int] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_known: int = self.num_classes if num_known is None else num_known
        self.refiner = None if refiner is None else MODELS.build(refiner)
        self.register_buffer('future_labels', torch.tensor(future_labels, dtype=torch.long), persistent=False)

    def embed(self, pooled: Tensor) -> Tensor:
        """Map pooled features (R, C, P, P) to (R, D)."""
        raise NotImplementedError

    def refine(self, embeddings: Tensor, rois_per_image: Sequence[int]) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the embeddings to classify, and the refiner's losses."""
        if self.refiner is None:
            return embeddings, {}
        return self.refiner(embeddings, rois_per_image)

    def classify(self, embeddings: Tensor) -> Tensor:
        """Return the logits, background last. Half precision would round the OOD scores into ties."""
        with full_precision(embeddings):
            logits = self.fc_cls(embeddings)
        return logits.index_fill(1, self.future_labels, _NEVER) if len(self.future_labels) else logits

    def regress(self, embeddings: Tensor, pooled: Tensor) -> Tensor:
        """Return the box deltas."""
        with full_precision(embeddings):
            return self.fc_reg(embeddings)

    def probabilities(self, logits: Tensor) -> Tensor:
        """Return the probabilities of the classes that can be detected, and last that of the background."""
        return logits.softmax(dim=1)

    def name_detections(self, columns: Tensor, logits: Tensor) -> dict[str, Tensor]:
        """Return the ``labels``, and any other field, of detections from these columns of ``probabilities``."""
        return dict(labels=columns)

    def forward(self, pooled: Tensor, rois_per_image: Sequence[int] | None = None) -> tuple[Tensor, Tensor]:
        """Return the logits and the deltas. By default the RoIs are those of one image."""
        embeddings, _ = self.refine(self.embed(pooled), rois_per_image or [len(pooled)])
        return self.classify(embeddings), self.regress(embeddings, pooled)


@MODELS.register_module()
class OODBBoxHead(SteppedBBoxHead, Shared2FCBBoxHead):
    """The head of an FPN detector, which embeds with two fully connected layers."""

    def embed(self, pooled: Tensor) -> Tensor:
        return run_tower(self.shared_fcs, pooled)


@MODELS.register_module()
class C4BBoxHead(SteppedBBoxHead):
    """The head of a C4 detector, which embeds with the backbone's last stage and a spatial mean.

    Args:
        stage: mmdet's ``ResLayer``. ``in_channels`` is the width of its output.
    """

    def __init__(self, stage: dict, **kwargs: Any) -> None:
        super().__init__(with_avg_pool=True, **kwargs)
        self.stage = MODELS.build(stage)

    def embed(self, pooled: Tensor) -> Tensor:
        return at_least_fp32(self.stage(pooled)).mean(dim=(2, 3))


def run_tower(layers: nn.ModuleList, pooled: Tensor) -> Tensor:
    """Apply fully connected layers, each with a ReLU."""
    features = pooled.flatten(1)
    for layer in layers:
        features = F.relu(layer(features))
    return at_least_fp32(features)

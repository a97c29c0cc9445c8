"""OpenDet's box head (Han et al., 2022). Shapes: R RoIs, D embedding width, K known classes."""

from copy import deepcopy
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from torch import Tensor, nn

from .bbox_head import OODBBoxHead, run_tower

UNKNOWN_LOGIT = -2
_EPSILON = 1e-5


@MODELS.register_module()
class CosineClassifier(nn.Module):
    """Logits that are ``scale`` times the cosine to each class's weight. For ``cls_predictor_cfg``."""

    def __init__(self, in_features: int, out_features: int, scale: float = 20.0) -> None:
        super().__init__()
        self.scale = scale
        self.weight = nn.Parameter(torch.randn(out_features, in_features) * 0.01)

    def forward(self, embeddings: Tensor) -> Tensor:
        weight = _unit(self.weight.data)
        if self.training:  # As in the reference, the weights are put back on the sphere outside the gradient.
            self.weight.data.copy_(weight)
            weight = self.weight
        return F.linear(_unit(embeddings), weight) * self.scale


@MODELS.register_module()
class OpenSetBBoxHead(OODBBoxHead):
    """One tower classifies and another regresses, and "unknown" is a class.

    The logits are the K known classes, the placeholders, unknown and background. A detection of the unknown class
    has ``is_unknown`` set, and the label of the likeliest known class.

    Args:
        num_classes: K.
        placeholders: logits that take part in each softmax, and never have an object.
    """

    detection_fields = (*OODBBoxHead.detection_fields, 'is_unknown')

    def __init__(self, num_classes: int, placeholders: int = 0, **kwargs: Any) -> None:
        super().__init__(
            num_classes=num_classes + placeholders + 1, num_known=num_classes, reg_class_agnostic=True, **kwargs
        )
        self.reg_fcs = deepcopy(self.shared_fcs)
        for layer in self.reg_fcs:
            layer.reset_parameters()

    def regress(self, embeddings: Tensor, pooled: Tensor) -> Tensor:
        return super().regress(run_tower(self.reg_fcs, pooled), pooled)

    def probabilities(self, logits: Tensor) -> Tensor:
        probabilities = logits.softmax(dim=1)
        return torch.cat([probabilities[:, : self.num_known], probabilities[:, UNKNOWN_LOGIT:]], dim=1)

    def name_detections(self, columns: Tensor, logits: Tensor) -> dict[str, Tensor]:
        is_unknown = columns == self.num_known
        nearest = logits[:, : self.num_known].argmax(dim=1)
        return dict(labels=torch.where(is_unknown, nearest, columns), is_unknown=is_unknown)


def _unit(rows: Tensor) -> Tensor:
    return rows / (rows.norm(dim=1, keepdim=True) + _EPSILON)

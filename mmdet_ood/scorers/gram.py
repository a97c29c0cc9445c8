"""Gram matrices (Sastry and Oore, 2020). Shapes: D detections, C channels, P bins a side, F features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from .base import SCORERS, Scorer, UnsuitableError
from .scene import Scene

_BINS = 7
_MIN_EXAMPLES = 20  # A class with fewer takes the ranges of all classes together.


def gram_features(patches: Sequence[Tensor], powers: Sequence[int]) -> Tensor:
    """Return the row sums of each order's Gram matrix, to the inverse power, for layers of (D, C, P, P)."""
    features = []
    for patch in patches:
        for power in powers:
            raised = patch.flatten(2).double() ** power
            row_sums = (raised * raised.sum(dim=1, keepdim=True)).sum(dim=2)  # The matrix is never formed.
            features.append(row_sums.sign() * row_sums.abs() ** (1 / power))
    return torch.cat(features, dim=1).float()


@SCORERS.register_module('gram')
class GramScorer(Scorer):
    """Minus how far a box's Gram values, on each backbone output, leave the range of its predicted class.

    Each layer's deviation is divided by its mean on a tenth of the examples, which the ranges do not see.
    """

    fits_on = 'detections'
    max_examples = 4000
    lows: Tensor
    highs: Tensor
    scales: Tensor

    def __init__(self, powers: Sequence[int] = (1, 2, 3, 4)) -> None:
        super().__init__()
        self.powers = tuple(powers)
        self.layer_widths: list[int] = []
        self.num_known = 0
        for name in ('lows', 'highs', 'scales'):
            self.register_buffer(name, torch.empty(0))

    def attach(self, detector: nn.Module, num_known: int) -> None:
        if not hasattr(detector, 'backbone'):
            raise UnsuitableError('a backbone')
        with torch.no_grad():
            maps = detector.get_submodule('backbone')(next(detector.parameters()).new_zeros(1, 3, 64, 64))
        self.layer_widths, self.num_known = [level.shape[1] * len(self.powers) for level in maps], num_known

    def describe(self, scene: Scene) -> Tensor:
        boxes = scene.to_input_pixels(scene.detections.bboxes)
        if not len(boxes):
            return boxes.new_zeros(0, sum(self.layer_widths))
        inputs, _ = scene.preprocess()
        patches = [
            roi_align(level.float(), [boxes], _BINS, level.shape[3] / inputs.shape[3], 1, aligned=True)
            for level in scene.detector.backbone(inputs)
        ]
        return gram_features(patches, self.powers)

    def fit(self, features: Tensor, labels: Tensor) -> None:
        is_held = torch.arange(len(labels), device=labels.device) % 10 == 9
        self.lows, self.highs = (each.repeat(self.num_known, 1) for each in features[~is_held].aminmax(dim=0))
        for label in labels.unique().tolist():
            members = features[~is_held & (labels == label)]
            if len(members) >= _MIN_EXAMPLES:
                self.lows[label], self.highs[label] = members.aminmax(dim=0)
        expected = self._deviations(features[is_held], labels[is_held]).mean(dim=0)
        self.scales = torch.where(expected > 0, expected, 1.0)

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return -(self._deviations(features, labels) / self.scales).sum(dim=1)

    def _deviations(self, features: Tensor, labels: Tensor) -> Tensor:
        """Return (D, layers)."""
        lows, highs = self.lows[labels], self.highs[labels]
        outside = (lows - features).relu() / (lows.abs() + 1e-6) + (features - highs).relu() / (highs.abs() + 1e-6)
        return torch.stack([layer.sum(dim=1) for layer in outside.split(self.layer_widths, dim=1)], dim=1)

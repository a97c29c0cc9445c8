"""A small head of its own for outliers, on the detector's backbone. Shapes: D detections, C channels, P bins a side."""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import box_iou, nms, roi_align

from ..errors import NotCalibratedError
from ..ops import at_least_fp32
from ..ops.class_prior import frequency_bonus
from ..ops.outlier_classifier import class_log_odds, fit_outlier_classifier
from ..upstream.precision import autocast
from .background import is_background, random_background
from .base import NOT_AN_OBJECT, SCORERS, Examples, Scorer, UnsuitableError
from .mahalanobis import MahalanobisScorer
from .scene import Scene

_BINS = 6
_CONTEXT = 0.1  # the margin on each side of a box, as a share of its size
_BACKGROUND_PROPOSALS = 3
_SMALLEST_PROPOSAL = 1.5  # cells a side
_NEIGHBOURS = 8  # with the detection itself
_STEPS = 600
_DISTANCE_WEIGHT = 0.2
_LAYERS = ('hidden_weight', 'hidden_bias', 'output_weight', 'output_bias')


@SCORERS.register_module('outlier_head')
class OutlierHeadScorer(Scorer):
    """Learns the known classes against outliers, after the detector's training and without changing it.

    A box is pooled from the backbone's last stage but one, and then goes through the last stage alone, so that objects
    of all sizes look alike. The outliers are the training images' background, chiefly where the RPN suspects an object.
    A subclass adds virtual ones.

    The score adds two terms, standardised on the validation detections. One is the energy of the head's log odds plus
    the detector's logits, which is high only where both see the same class. The other is the Mahalanobis score. Both
    are averaged over the detections that overlap a box, so a box's description holds theirs, each with its weight.
    """

    needs = ('logits',)
    fits_on = 'objects'
    is_exportable = True
    max_examples = 15_000
    hidden_weight: Tensor
    seen_labels: Tensor
    log_prior: Tensor
    term_means: Tensor
    term_weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.distance = MahalanobisScorer(shrinkage=0.1)
        for name in (*_LAYERS, 'seen_labels', 'log_prior', 'term_means', 'term_weights'):
            self.register_buffer(name, torch.empty(0))

    def attach(self, detector: nn.Module, num_known: int) -> None:
        super().attach(detector, num_known)
        backbone: Any = detector.get_submodule('backbone')
        last = len(getattr(backbone, 'res_layers', ())) - 1
        is_pyramid = getattr(getattr(detector, 'neck', None), 'start_level', None) == 0
        if not is_pyramid or tuple(getattr(backbone, 'out_indices', ()))[-2:] != (last - 1, last):
            raise UnsuitableError('an FPN on the last two stages of a ResNet or RegNet')

    def synthesise(self, objects: Tensor, background: Tensor) -> Tensor:
        """Return virtual outliers from pairs of pooled RoIs (D, C, P, P). By default there are none."""
        return objects[:0]

    def describe(self, scene: Scene) -> Tensor:
        assert scene.stages is not None
        boxes = scene.detections.bboxes
        pooled = _pool(scene, scene.stages, scene.to_input_pixels(boxes))
        own = torch.cat([_embed(scene, pooled, scene.amp), scene.known_logits], dim=1)
        # Rows of zeros with no weight stand in for missing neighbours.
        overlaps = F.pad(box_iou(boxes, boxes) * scene.detections.scores, (0, _NEIGHBOURS))
        weights, neighbours = overlaps.topk(_NEIGHBOURS, dim=1)
        weights = weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-12)
        return torch.cat([F.pad(own, (0, 0, 0, _NEIGHBOURS))[neighbours], weights[..., None]], dim=2).flatten(1)

    def examples(self, scene: Scene) -> Examples:
        labels = scene.detections.labels
        stages, boxes = _background(scene)
        objects = _pool(scene, stages, scene.to_input_pixels(scene.detections.bboxes))
        outliers = _pool(scene, stages, boxes)
        if len(boxes):
            partners = outliers[torch.arange(len(objects), device=boxes.device) % len(boxes)]
            outliers = torch.cat([outliers, self.synthesise(objects, partners)])
        # Rounding errors average out over the examples. The threshold is set in full precision.
        features = _embed(scene, torch.cat([objects, outliers]), amp=True)
        return Examples(features, F.pad(labels, (0, len(outliers)), value=NOT_AN_OBJECT))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        is_known = labels != NOT_AN_OBJECT
        if is_known.all():
            raise NotCalibratedError(f'Objects fill the training images, so {self.name} finds no background to learn.')
        self.distance.fit(features[is_known], labels[is_known])
        self.seen_labels, targets = labels[is_known].unique(return_inverse=True)
        layers = fit_outlier_classifier(features[is_known], targets, features[~is_known], _STEPS)
        for name, value in zip(_LAYERS, layers, strict=True):
            setattr(self, name, value)

    def tune(self, features: Mapping[Scorer, Tensor], labels: Tensor) -> None:
        self.log_prior = frequency_bonus(labels, self._unpack(features[self])[1].shape[1])
        deviations, self.term_means = torch.std_mean(self._terms(features[self], labels), dim=0)
        self.term_weights = deviations.new_tensor([1, _DISTANCE_WEIGHT]) / deviations.clamp(min=1e-6)

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return ((self._terms(features, labels) - self.term_means) * self.term_weights).sum(dim=1)

    def forget(self, features: Tensor, label: int) -> Tensor:
        features = features.clone()
        self._unpack(features)[1][:, label] = -float('inf')
        return features

    def appearance(self, features: Tensor) -> Tensor:
        return features[:, : self.hidden_weight.shape[1]]

    def _unpack(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the embeddings, logits and weights of all neighbours, as views with a row for each."""
        rows, width = features.reshape(-1, features.shape[1] // _NEIGHBOURS), self.hidden_weight.shape[1]
        return rows[:, :width], rows[:, width:-1], rows[:, -1:]

    def _terms(self, features: Tensor, labels: Tensor) -> Tensor:
        embeddings, logits, weights = self._unpack(features)
        odds = class_log_odds(embeddings, [self.get_buffer(name) for name in _LAYERS])
        evidence = (odds + (logits + self.log_prior)[:, self.seen_labels]).logsumexp(dim=1)
        terms = torch.stack([evidence, self.distance.score(embeddings, labels)], dim=1)
        return (terms * weights).reshape(-1, _NEIGHBOURS, 2).sum(dim=1)


def _stride(scene: Scene) -> int:
    return scene.detector.rpn_head.prior_generator.strides[len(scene.detector.backbone.out_indices) - 2][0]


def _pool(scene: Scene, stages: tuple[Tensor, ...], boxes: Tensor) -> Tensor:
    margins = (boxes[:, 2:] - boxes[:, :2]) * _CONTEXT
    rois = F.pad(boxes + torch.cat([-margins, margins], dim=1), (1, 0))
    return roi_align(at_least_fp32(stages[-2]), rois, _BINS, 1 / _stride(scene), 0, aligned=True)


def _embed(scene: Scene, pooled: Tensor, amp: bool) -> Tensor:
    backbone = scene.detector.backbone
    with autocast(pooled.device, amp):
        deep = getattr(backbone, backbone.res_layers[-1])(pooled)
    return torch.cat([F.normalize(each.float().mean(dim=(2, 3)), dim=1) for each in (deep, pooled)], dim=1)


def _background(scene: Scene) -> tuple[tuple[Tensor, ...], Tensor]:
    """Return a training image's backbone maps, and its background boxes in input pixels, the best proposals first."""
    inputs, samples = scene.preprocess()
    with autocast(inputs.device, True):
        stages = scene.detector.extract_stages(inputs)
        (proposals,) = scene.detector.propose(stages, samples)[1]
    boxes = proposals.bboxes
    is_large = (boxes[:, 2:] - boxes[:, :2]).amin(dim=1) >= _SMALLEST_PROPOSAL * _stride(scene)
    proposals = proposals[is_large & is_background(scene, boxes / scene.to_input_pixels(boxes.new_ones(4)))]
    best = nms(proposals.bboxes, proposals.scores, 0.3)[:_BACKGROUND_PROPOSALS]
    return stages, torch.cat([proposals.bboxes[best], scene.to_input_pixels(random_background(scene))])

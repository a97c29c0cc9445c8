"""Figures for each class, which a pooled rate could hide."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pycocotools import mask

from .results import ImageResult


class ClassRecall(NamedTuple):
    """Counts for each class."""

    objects: np.ndarray
    found: np.ndarray  # objects under a confident detection of their class
    accepted: np.ndarray  # objects under such a detection that is also accepted as known


def class_counts(labels: np.ndarray, num_classes: int) -> np.ndarray:
    """Count each label."""
    return np.bincount(labels.astype(int), minlength=num_classes)


def hits(image: ImageResult) -> np.ndarray:
    """Return (detections, objects): whether the labels agree and the IoU is at least 0.5. Crowds are never hit."""
    if not len(image.boxes) or not len(image.true_boxes):
        return np.zeros((len(image.boxes), len(image.true_boxes)), dtype=bool)
    detected, true = (np.hstack([each[:, :2], each[:, 2:] - each[:, :2]]) for each in (image.boxes, image.true_boxes))
    overlaps = np.asarray(mask.iou(detected, true, [0] * len(true)))  # type: ignore[call-overload]
    return (overlaps >= 0.5) & (image.labels[:, None] == image.true_labels) & ~image.is_crowd


def class_recall(images: Sequence[ImageResult], num_classes: int) -> ClassRecall:
    """Count over known images that have verdicts."""
    objects, found, accepted = [], [], []
    for image in images:
        assert image.is_ood is not None
        confident_hits = hits(image) & (image.scores >= image.score_thr)[:, None]
        objects.append(image.true_labels[~image.is_crowd])
        found.append(image.true_labels[confident_hits.any(axis=0)])
        accepted.append(image.true_labels[confident_hits[~image.is_ood].any(axis=0)])
    return ClassRecall(*(class_counts(np.concatenate(each), num_classes) for each in (objects, found, accepted)))

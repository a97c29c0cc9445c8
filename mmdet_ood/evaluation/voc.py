"""PASCAL VOC's matching and average precision, which OpenDet and iOD report. Shapes: D detections, G objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pycocotools import mask

from .results import ImageResult, gather


class Curve(NamedTuple):
    """One class's detections by falling score. A match with a difficult object is neither true nor false."""

    true: np.ndarray  # how many were true up to each rank
    false: np.ndarray
    on_unknown: np.ndarray  # how many lay on an unknown object
    objects: int  # without the difficult ones

    @property
    def recall(self) -> float:
        """The share of the objects that is found at all."""
        return float(self.true.max(initial=0) / self.objects) if self.objects else float('nan')

    def average_precision(self, eleven_point: bool) -> float:
        """Return VOC 2007's 11-point mean, or the area under the precision envelope. NaN without objects."""
        if not self.objects:
            return float('nan')
        recall, precision = self.true / self.objects, self.true / np.maximum(self.true + self.false, 1)
        envelope = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
        if eleven_point:
            return float(envelope[np.searchsorted(recall, np.arange(0, 1.1, 0.1))].mean())
        return float(np.diff(recall, prepend=0) @ envelope[:-1])


@dataclass(frozen=True)
class Overlaps:
    """Each detection's nearest object of its own class, whether another detection has taken it or not."""

    by_class: list[np.ndarray]  # the detections of each class, by falling score
    nearest: np.ndarray  # (D,), the object's number among those of all images
    iou: np.ndarray  # (D,), with it; 0 if there is none
    unknown_iou: np.ndarray  # (D,), the largest with an unknown object
    is_ignored: np.ndarray  # (G,)
    objects: np.ndarray  # how many each class has, without the ignored ones

    def curve(self, label: int, iou_thr: float = 0.5) -> Curve:
        """Match one class. An IoU must be strictly above the threshold."""
        ranked = self.by_class[label]
        hits = np.flatnonzero(self.iou[ranked] > iou_thr)
        targets = self.nearest[ranked[hits]]
        is_true, is_counted = np.zeros(len(ranked), bool), np.ones(len(ranked), bool)
        is_true[hits[np.unique(targets, return_index=True)[1]]] = True
        is_counted[hits[self.is_ignored[targets]]] = False
        columns = (is_true & is_counted, ~is_true & is_counted, self.unknown_iou[ranked] > iou_thr)
        true, false, on_unknown = (column.cumsum() for column in columns)
        return Curve(true, false, on_unknown, int(self.objects[label]))


def find_overlaps(images: Sequence[ImageResult], num_known: int) -> Overlaps:
    """Compare detections with objects. The label ``num_known`` is "unknown". Crowds count as difficult objects."""
    columns, first = [], 0
    for image in images:
        # The reference evaluators keep one decimal. A last column of zeros serves images without objects.
        ious = np.zeros((len(image.boxes), len(image.true_boxes) + 1))
        if len(image.boxes) and len(image.true_boxes):
            ious[:, :-1] = mask.iou(_xywh(image.boxes.round(1)), _xywh(image.true_boxes), [0] * len(image.true_boxes))
        true_labels = np.append(image.true_labels, -1)
        labels = np.where(image.is_known_class, image.labels, num_known).astype(int)
        own, on_unknown = ious * (labels[:, None] == true_labels), ious * (true_labels == num_known)
        columns.append((labels, first + own.argmax(axis=1), own.max(axis=1), on_unknown.max(axis=1)))
        first += len(image.true_boxes)
    labels, nearest, iou, unknown_iou = map(np.concatenate, zip(*columns, strict=True))
    images = list(images)
    order = np.lexsort((-gather(images, 'scores'), labels))
    by_class = np.split(order, np.bincount(labels, minlength=num_known + 1).cumsum()[:-1])
    is_ignored = np.concatenate(
        [image.is_crowd if image.is_difficult is None else image.is_crowd | image.is_difficult for image in images]
    )
    objects = np.bincount(gather(images, 'true_labels')[~is_ignored].astype(int), minlength=num_known + 1)
    return Overlaps(by_class, nearest, iou, unknown_iou, is_ignored, objects)


def defined_mean(values: Sequence[float]) -> float:
    """Return the mean over the classes that have objects."""
    defined = [value for value in values if not np.isnan(value)]
    return float(np.mean(defined)) if defined else float('nan')


def _xywh(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]], axis=1, dtype=np.float64)

"""COCO's mAP, and the confidence cut that VOS derives from the same tables."""

import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from .results import ImageResult


class _Matches(NamedTuple):
    """One class's detections by falling score."""

    images: np.ndarray  # the image of each
    is_true: np.ndarray  # (10 IoU levels, detections)
    is_false: np.ndarray  # A match with a crowd is neither.
    objects: np.ndarray  # the image of each object


@dataclass(frozen=True)
class PrecisionTables:
    """pycocotools' tables (10 IoU levels, 101 recalls, classes). They hold -1 for a class with no object."""

    precision: np.ndarray
    scores: np.ndarray
    matches: list[_Matches]

    def mean_ap(self, iou_level: int | slice = slice(None)) -> float:
        """Return the mAP over IoU 0.50:0.95, or at one level: 0 is 0.50 and 5 is 0.75."""
        precision = self.precision[iou_level]
        return float(precision[precision > -1].mean()) if (precision > -1).any() else float('nan')

    def resampled_ap(self, draws: np.ndarray) -> np.ndarray:
        """Return the mAP at each IoU level if image i counted ``draws[i]`` times, without matching again."""
        recalls = np.linspace(0, 1, 101)
        by_class = []
        for images, is_true, is_false, objects in self.matches:
            if total := draws[objects].sum():
                true, false = ((each * draws[images]).cumsum(axis=1) for each in (is_true, is_false))
                precision = np.pad(true / np.maximum(true + false, 1), ((0, 0), (0, 1)))
                envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
                reached = np.stack([np.searchsorted(row / total, recalls) for row in true])
                by_class.append(np.take_along_axis(envelope, reached, axis=1).mean(axis=1))
        return np.mean(by_class, axis=0) if by_class else np.full(len(self.precision), np.nan)

    def f1_cut(self, with_vos_quirk: bool = False) -> float | None:
        """Return the mean over classes of the score at the best F1, or None if no class has one.

        VOS averages in a -1 for each class without ground truth; by default those are left out.
        """
        precision, scores = self.precision.mean(axis=0), self.scores.mean(axis=0)
        recall = np.linspace(0, 1, len(precision))[:, None]
        with np.errstate(invalid='ignore', divide='ignore'):
            # 0/0 wins the argmax, so a class with only false positives gives its top score.
            best = (2 * precision * recall / (precision + recall)).argmax(axis=0)
        cuts = scores[best, np.arange(len(best))]
        cuts = cuts[cuts != 0 if with_vos_quirk else cuts > 0]
        return float(cuts.mean()) if len(cuts) else None


def precision_tables(images: Sequence[ImageResult], num_classes: int) -> PrecisionTables:
    """Match detections to objects: all areas, at most 100 detections an image and class."""
    objects, detections = [], []
    for number, image in enumerate(images):
        objects += _entries(number, image.true_boxes, image.true_labels, 'iscrowd', image.is_crowd)
        known = image.is_known_class
        detections += _entries(number, image.boxes[known], image.labels[known], 'score', image.scores[known])
    by_class: dict[int, tuple[list[dict], list[dict]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate((objects, detections)):
        for entry in entries:
            by_class[entry['category_id']][side].append(entry)
    # Class by class, on the images that have it. pycocotools would visit every pair of an image and a class.
    tables, matches = np.empty((2, 10, 101, num_classes)), []
    for label in range(num_classes):
        image_ids = {entry['image_id'] for entries in by_class[label] for entry in entries}
        with redirect_stdout(io.StringIO()):
            evaluation: Any = COCOeval(*(_index(each, image_ids, label) for each in by_class[label]), 'bbox')
            evaluation.params.areaRng, evaluation.params.maxDets = evaluation.params.areaRng[:1], [100]
            evaluation.evaluate()
            evaluation.accumulate()
        tables[..., label] = [evaluation.eval[key][..., 0, 0, 0] for key in ('precision', 'scores')]
        if image_ids:
            matches.append(_matches(evaluation.evalImgs))
    return PrecisionTables(tables[0], tables[1], matches)


def _matches(entries: list) -> _Matches:
    """Join pycocotools' results for one class over the images."""
    ids = [entry['image_id'] for entry in entries]
    order = np.argsort(-np.concatenate([entry['dtScores'] for entry in entries]), kind='stable')
    is_matched, is_ignored = (
        np.hstack([entry[key] for entry in entries])[:, order].astype(bool) for key in ('dtMatches', 'dtIgnore')
    )
    return _Matches(
        images=np.repeat(ids, [len(entry['dtScores']) for entry in entries])[order],
        is_true=is_matched & ~is_ignored,
        is_false=~is_matched & ~is_ignored,
        objects=np.repeat(ids, [int((entry['gtIgnore'] == 0).sum()) for entry in entries]),
    )


def _entries(image_id: int, boxes: np.ndarray, labels: np.ndarray, key: str, values: np.ndarray) -> list[dict]:
    return [
        {
            'image_id': image_id,
            'category_id': label,
            'bbox': [x1, y1, x2 - x1, y2 - y1],
            'area': (x2 - x1) * (y2 - y1),
            key: value,
        }
        for (x1, y1, x2, y2), label, value in zip(boxes.tolist(), labels.tolist(), values.tolist(), strict=True)
    ]


def _index(entries: list[dict], image_ids: set[int], label: int) -> COCO:
    coco = COCO()
    coco.dataset = {  # type: ignore[assignment]
        'images': [{'id': number} for number in image_ids],
        'categories': [{'id': label}],
        # From 1, because pycocotools takes a match with id 0 for no match.
        'annotations': [entry | {'id': number} for number, entry in enumerate(entries, 1)],
    }
    coco.createIndex()
    return coco

"""What evaluation keeps of one image. Shapes: D detections, G ground-truth objects."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ImageResult:
    """Boxes are x1, y1, x2, y2 in the original image's pixels."""

    boxes: np.ndarray  # (D, 4)
    labels: np.ndarray
    scores: np.ndarray
    true_boxes: np.ndarray  # (G, 4)
    true_labels: np.ndarray
    is_crowd: np.ndarray
    ood_set: str | None = None
    path: str = ''
    upright: bool = True  # whether the boxes follow the image's EXIF orientation
    roi_scores: np.ndarray | None = None  # the largest known-class probability of each detection's RoI
    id_scores: np.ndarray | None = None
    is_ood: np.ndarray | None = None
    score_thr: float | None = None  # the model's stored confidence cut
    is_unknown: np.ndarray | None = None  # of a detector that has a class "unknown"; its label is then a guess
    is_difficult: np.ndarray | None = None  # (G,), VOC's flag

    @property
    def is_known_class(self) -> np.ndarray:
        """Whether the detector gave each detection a known class, whatever a scorer says of it."""
        return np.ones(len(self.labels), bool) if self.is_unknown is None else ~self.is_unknown


def gather(images: list[ImageResult], field: str) -> np.ndarray:
    """Concatenate one per-detection field over images."""
    return np.concatenate([getattr(image, field) for image in images]) if images else np.empty(0)


def group_by_set(images: Iterable[ImageResult]) -> tuple[list[ImageResult], dict[str, list[ImageResult]]]:
    """Return the known images, and those of each OOD set."""
    known, unknown = [], defaultdict(list)
    for image in images:
        if image.ood_set is None:
            known.append(image)
        else:
            unknown[image.ood_set].append(image)
    return known, dict(unknown)

"""OpenDet's open-set figures, in its units: AOSE is a count, and the others are in per cent."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torchvision.ops import nms

from .results import ImageResult
from .voc import defined_mean, find_overlaps

_WILDERNESS_RECALL = 0.8
_NMS_IOU = 0.5


def open_set_metrics(images: Sequence[ImageResult], num_known: int, eleven_point: bool = False) -> dict[str, float]:
    """Return WI, AOSE, mAP_K, AP_U and recall_U.

    Args:
        images: an unknown object has the label ``num_known``; a detection of one has ``is_unknown``.
        num_known: the number of known classes. One without objects is left out of mAP_K and WI.
        eleven_point: VOC 2007's AP, in place of the area.
    """
    overlaps = find_overlaps(images, num_known)
    *known, unknown = (overlaps.curve(label) for label in range(num_known + 1))
    errors = detections = 0
    for curve in known:
        if curve.objects and len(curve.true):
            rank = np.abs(curve.true / curve.objects - _WILDERNESS_RECALL).argmin()
            errors += curve.on_unknown[rank]
            detections += curve.true[rank] + curve.false[rank]
    return {
        'WI': float(100 * errors / detections) if detections else 0.0,
        'AOSE': sum(int(curve.on_unknown.max(initial=0)) for curve in known),
        'mAP_K': 100 * defined_mean([curve.average_precision(eleven_point) for curve in known]),
        'AP_U': 100 * unknown.average_precision(eleven_point),
        'recall_U': 100 * unknown.recall,
    }


def flagged_as_unknown(image: ImageResult) -> ImageResult:
    """Move the detections that have ``is_ood`` into the class "unknown".

    One object may have been found as several classes, so that class gets the NMS that it would have had.
    """
    if image.is_ood is None or not (image.is_ood & image.is_known_class).any():
        return image
    flagged = np.flatnonzero(image.is_ood)
    best = nms(torch.from_numpy(image.boxes[flagged]), torch.from_numpy(image.scores[flagged]), _NMS_IOU).numpy()
    keep = np.union1d(np.flatnonzero(~image.is_ood), flagged[best])
    fields = {name: getattr(image, name)[keep] for name in ('boxes', 'labels', 'scores')}
    return replace(image, **fields, is_unknown=image.is_ood[keep], is_ood=None, id_scores=None, roi_scores=None)

"""From the results of all images to the figures of ``metrics.json``."""

from collections.abc import Sequence

import numpy as np

from ..errors import UserError
from .ood import check_protocol, ood_metrics
from .precision_recall import PrecisionTables, precision_tables
from .results import ImageResult, gather, group_by_set


def summarise(
    images: Sequence[ImageResult],
    num_classes: int,
    protocol: str = 'default',
    tables: PrecisionTables | None = None,
) -> dict[str, float]:
    """Return the 'id/', 'ood/<name>/' and 'run/cut' figures. One that is undefined is NaN.

    TPR, false flags and false alarms are always taken at the
    model's stored thresholds, whatever the protocol. ``tables`` saves matching the same known images again.
    """
    check_protocol(protocol)
    known, sets = group_by_set(images)
    tables = tables or precision_tables(known, num_classes)
    figures = {'id/mAP': tables.mean_ap(), 'id/mAP50': tables.mean_ap(0), 'id/mAP75': tables.mean_ap(5)}
    if not known:
        return figures

    cut = _protocol_cut(tables, known[0].score_thr, protocol)
    id_scores = counted_scores(known, cut, protocol)
    accepted, flagged = verdict_counts(known)
    figures |= {
        'id/TPR': accepted / (accepted + flagged) if accepted + flagged else float('nan'),
        'id/detections': len(id_scores),
        'id/false_flags': 100 * flagged / len(known),
    }
    for name, unknown in sets.items():
        ood_scores = counted_scores(unknown, cut, protocol)
        figures |= {f'ood/{name}/{key}': value for key, value in ood_metrics(id_scores, ood_scores, protocol).items()}
        figures[f'ood/{name}/detections'] = len(ood_scores)
        figures[f'ood/{name}/false_alarms'] = 100 * verdict_counts(unknown)[0] / len(unknown)
    return figures | {'run/cut': cut}


def counted_scores(images: list[ImageResult], cut: float, protocol: str) -> np.ndarray:
    """Return the ``id_scores`` of the detections that a protocol counts."""
    if images[0].id_scores is None:
        return np.empty(0)
    if protocol == 'vos' and images[0].roi_scores is None:
        raise UserError("The 'vos' protocol filters by each RoI's logits, which this detector does not give.")
    return gather(images, 'id_scores')[gather(images, 'roi_scores' if protocol == 'vos' else 'scores') >= cut]


def _protocol_cut(tables: PrecisionTables, stored: float | None, protocol: str) -> float:
    if protocol == 'default' and stored is not None:
        return stored
    cut = tables.f1_cut(with_vos_quirk=protocol == 'vos')
    return float('nan') if cut is None else round(cut, 4)


def verdict_counts(images: list[ImageResult]) -> tuple[float, float]:
    """Count the confident detections that are accepted as known, and those flagged as unknown."""
    if images[0].is_ood is None or images[0].score_thr is None:
        return float('nan'), float('nan')
    is_ood = gather(images, 'is_ood')[gather(images, 'scores') >= images[0].score_thr]
    return int((~is_ood).sum()), int(is_ood.sum())

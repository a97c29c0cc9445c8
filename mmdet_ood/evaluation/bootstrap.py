"""Intervals from resampling images. Detections of one image are not independent, so they are drawn together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .ood import ood_metrics
from .precision_recall import PrecisionTables
from .results import ImageResult, group_by_set
from .summary import counted_scores, verdict_counts

RESAMPLES = 200


def bootstrap_intervals(
    images: Sequence[ImageResult], tables: PrecisionTables, cut: float, protocol: str
) -> dict[str, tuple[float, float]]:
    """Return seeded 95% intervals, under the keys of ``summarise``. The cut and the threshold stay fixed."""
    known, unknown = group_by_set(images)
    sets: dict[str | None, list[ImageResult]] = dict([(None, known), *unknown.items()])
    scores = {name: [counted_scores([image], cut, protocol) for image in each] for name, each in sets.items()}
    flat = {name: (np.concatenate(each), list(map(len, each))) for name, each in scores.items()}
    verdicts = {name: np.array([verdict_counts([image]) for image in each]) for name, each in sets.items()}
    random = np.random.default_rng(0)
    samples = defaultdict(list)
    for _ in range(RESAMPLES):
        draws = {name: random.multinomial(len(each), np.full(len(each), 1 / len(each))) for name, each in sets.items()}
        drawn = {name: values.repeat(draws[name].repeat(lengths)) for name, (values, lengths) in flat.items()}
        accepted, flagged = draws[None] @ verdicts[None]
        ap_by_iou = tables.resampled_ap(draws[None])
        figures = {
            'id/mAP': ap_by_iou.mean(),
            'id/mAP50': ap_by_iou[0],
            'id/TPR': accepted / (accepted + flagged) if accepted + flagged else np.nan,
            'id/false_flags': 100 * flagged / len(known),
        }
        for name, each in unknown.items():
            rates = ood_metrics(drawn[None], drawn[name], protocol)
            figures |= {f'ood/{name}/{key}': value for key, value in rates.items()}
            figures[f'ood/{name}/false_alarms'] = 100 * (draws[name] @ verdicts[name])[0] / len(each)
        for key, value in figures.items():
            if not np.isnan(value):
                samples[key].append(value)
    return {key: (float(np.quantile(each, 0.025)), float(np.quantile(each, 0.975))) for key, each in samples.items()}

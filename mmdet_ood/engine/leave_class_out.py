"""A proxy for unknown objects, for users who have none: each known class in turn plays the unknown one."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..console import progress
from ..evaluation import ood_metrics
from ..ops.distances import class_means
from ..scorers import Examples, Scorer

MAX_CLASSES = 30  # Each costs a fit, so only the most frequent take a turn.


def leave_class_out(
    scorer: Scorer,
    examples: Mapping[Scorer, Examples],
    features: Mapping[Scorer, Tensor],
    labels: Tensor,
    is_correct: Tensor,
    classes: Sequence[str],
) -> dict[str, float]:
    """Return 'proxy/FPR95' and 'proxy/AUROC' as means over classes, and 'proxy/<class>/...'.

    The scorer is fitted without the class. The class's correct detections are the unknowns, and the detections
    of other classes the knowns. The detector itself still knows the class. Its fitted state is restored.

    Args:
        examples: of each leaf that is fitted.
        features: each leaf's, of the confident detections on known images.
        labels: those detections' labels.
        is_correct: whether each lies on an object of its class.
    """
    counts = labels[is_correct].bincount(minlength=len(classes))
    turns = sorted(
        label for label in counts.argsort(descending=True, stable=True)[:MAX_CLASSES].tolist() if counts[label]
    )
    saved = {name: buffer.clone() for name, buffer in scorer.named_buffers()}
    by_class = {}
    for label in progress(turns, f'Leaving classes out ({scorer.name})'):
        scores = _scores_without(label, scorer, examples, features, labels, len(classes))
        if scores is not None and (labels != label).any():
            by_class[classes[label]] = ood_metrics(
                scores[labels != label].cpu(), scores[is_correct & (labels == label)].cpu()
            )
    for name, buffer in saved.items():
        scorer.replace_buffer(name, buffer)

    figures = {}
    for key in ('FPR95', 'AUROC'):
        figures[f'proxy/{key}'] = float(np.mean([each[key] for each in by_class.values()] or [np.nan]))
        figures |= {f'proxy/{name}/{key}': each[key] for name, each in by_class.items()}
    return figures


def _scores_without(
    label: int,
    scorer: Scorer,
    examples: Mapping[Scorer, Examples],
    features: Mapping[Scorer, Tensor],
    labels: Tensor,
    num_classes: int,
) -> Tensor | None:
    forgotten = {}
    # A detector that lacked the class would give its objects another label.
    likeness = torch.zeros(len(labels), num_classes, device=labels.device)
    for leaf in scorer.leaves():
        if (remaining := leaf.forget(features[leaf], label)) is None:
            return None
        forgotten[leaf] = remaining
        if leaf.fits_on:
            rest = Examples(*(each[examples[leaf].labels != label] for each in examples[leaf]))
            is_object = rest.labels >= 0
            if not is_object.any():
                return None
            leaf.fit(*rest)
            known, found = (F.normalize(leaf.appearance(each), dim=1) for each in (rest.features[is_object], remaining))
            likeness += found @ F.normalize(class_means(known, rest.labels[is_object], num_classes), dim=1).T
    likeness[:, label] = -torch.inf
    return scorer.combine(forgotten, torch.where(labels == label, likeness.argmax(dim=1), labels))

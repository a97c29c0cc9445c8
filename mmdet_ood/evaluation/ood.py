"""FPR95, AUROC and AUPR. Known detections are the positives, and a higher score means more familiar."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import average_precision_score, roc_auc_score

from ..errors import UserError

PROTOCOLS = ('default', 'vos')
_ROUNDING_ROOM = 5e-4  # of the scores' spread; rounding moves a Mahalanobis score by up to 3e-5 of it


def check_protocol(protocol: str) -> None:
    """Refuse a protocol that does not exist."""
    if protocol not in PROTOCOLS:
        raise UserError(f'There is no protocol {protocol!r}. Choose from {", ".join(PROTOCOLS)}.')


def threshold_at_recall(id_scores: ArrayLike, recall: float = 0.95) -> float:
    """Return the highest threshold that at least this share of the scores reach."""
    descending = np.sort(np.asarray(id_scores, dtype=np.float64))[::-1]
    recalls = np.arange(1, len(descending) + 1) / len(descending)
    return float(descending[np.searchsorted(recalls, recall)])


def threshold_to_store(id_scores: ArrayLike, recall: float = 0.95) -> float:
    """Return a threshold just below ``threshold_at_recall``, which the same detections reach when scored again.

    A score's last digits depend on the machine, and on how many boxes are scored together.
    """
    low, high = np.quantile(np.asarray(id_scores, dtype=np.float64), [0.05, 0.95])
    return threshold_at_recall(id_scores, recall) - _ROUNDING_ROOM * float(high - low)


def ood_metrics(id_scores: ArrayLike, ood_scores: ArrayLike, protocol: str = 'default') -> dict[str, float]:
    """Return 'FPR95', 'AUROC' and 'AUPR' as fractions. All are NaN if either side is empty.

    FPR95 is the share of OOD scores at or above a threshold. By default that is the highest one whose recall
    is at least 95%. Under 'vos' it is the lowest one whose recall is nearest to 95%.
    """
    check_protocol(protocol)
    known, unknown = (np.asarray(scores, dtype=np.float64).ravel() for scores in (id_scores, ood_scores))
    if not len(known) or not len(unknown):
        return dict.fromkeys(('FPR95', 'AUROC', 'AUPR'), float('nan'))
    scores = np.concatenate([known, unknown])
    if np.isnan(scores).any():
        raise UserError('The scores hold a NaN, so they cannot be ranked.')
    distinct, ranks = np.unique(scores, return_inverse=True)
    if protocol == 'vos':
        candidates = distinct[distinct >= known.min()]
        recalls = (len(known) - np.searchsorted(np.sort(known), candidates)) / len(known)
        threshold = candidates[np.abs(recalls - 0.95).argmin()]
    else:
        threshold = threshold_at_recall(known)
    is_known = np.arange(len(scores)) < len(known)
    return {
        'FPR95': float(np.mean(unknown >= threshold)),
        # On ranks, because scikit-learn refuses infinite scores.
        'AUROC': float(roc_auc_score(is_known, ranks)),
        'AUPR': float(average_precision_score(is_known, ranks)),
    }

"""Fitting scorers and setting the two thresholds, on known images alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from torch import Tensor

from ..console import say
from ..datasets import KnownAndOOD
from ..errors import NotCalibratedError
from ..evaluation import ImageResult, precision_tables, threshold_to_store
from ..evaluation.by_class import class_counts
from ..evaluation.metric import image_result
from ..evaluation.results import gather
from ..evaluation.table import format_acceptance
from ..models.detectors import Calibration, ScoredDetector
from ..scorers import Examples, Scorer, describe_kept, leaves_of
from .data import announce_holdout, build_for_inference, dataset_name, num_workers
from .fitting import collect_examples
from .prediction import map_images
from .provenance import fingerprints, without_trained

MIN_DETECTIONS = 20  # With fewer, rejecting a single one is already more than 5%.


@dataclass(frozen=True)
class Calibrated:
    """What one calibration run found."""

    thresholds: dict[Scorer, Calibration]
    examples: dict[Scorer, Examples]  # of the leaves that it fitted
    images: Tensor  # the fingerprints of the validation images


def validation_images(cfg: Config, trained: Tensor | None) -> Any:
    """Build the images to calibrate on, without those that the model was trained on."""
    announce_holdout(cfg)
    val = without_trained(build_for_inference(cfg, 'val'), trained)
    if trained is None:
        say(
            f'This checkpoint does not record its training images, so those of {dataset_name(val)} may have been in '
            'its training set. If they were, the thresholds will flag too many known objects: pass --val-data with '
            'images that it has never seen.'
        )
    return val


@torch.no_grad()
def calibrate(
    cfg: Config,
    model: ScoredDetector,
    val: Any,
    tpr: float = 0.95,
    score_thr: float | None = None,
    others: Sequence[Scorer] = (),
) -> Calibrated:
    """Calibrate the model's scorer unless it has thresholds, and any ``others`` in the same passes.

    Args:
        cfg: its training images are what scorers are fitted on.
        val: known images that training did not see.
        tpr: the share of the confident known detections to accept.
        score_thr: the confidence cut; by default the one with the best F1.
    """
    scorers = [*others] if model.calibration else [model.scorer, *others]
    ready = model.scorer.leaves() if model.calibration else []
    unfitted = [leaf for leaf in leaves_of(scorers) if leaf not in ready]
    for leaf in unfitted:
        leaf.prepare()
        leaf.to(model.device).eval()
    learners = [leaf for leaf in unfitted if leaf.fits_on]
    train = build_for_inference(cfg, 'train') if learners else None

    # The cut is not known before the first pass, and only small, cheap features are worth taking without it.
    is_one_pass = score_thr is not None or not any(leaf.fits_on or leaf.is_costly for leaf in leaves_of(scorers))
    images, features = _observe(cfg, model, val, scorers if is_one_pass else [], score_thr or 0)
    cut = _confidence_cut(images, model.classes, dataset_name(val), score_thr)
    is_confident = gather(images, 'scores') >= cut
    if not is_one_pass:
        images, features = _observe(cfg, model, val, scorers, cut)
        is_confident = gather(images, 'scores') >= cut
    elif score_thr is None:
        features = {leaf: each[torch.from_numpy(is_confident)] for leaf, each in features.items()}
    labels = torch.from_numpy(gather(images, 'labels')[is_confident]).to(model.device)

    examples = collect_examples(model, learners, train, cut, num_workers(cfg)) if learners else {}
    for leaf, each in examples.items():
        leaf.fit(*each)
    for scorer in dict.fromkeys([*unfitted, *scorers]):  # Leaves first, since a sum is tuned on their scores.
        scorer.tune(features, labels)
    is_known = gather(images, 'is_known_class')[is_confident]
    thresholds = {}
    for scorer in scorers:
        id_scores = scorer.combine(features, labels).double().cpu().numpy()
        if not np.isfinite(id_scores).all():
            raise NotCalibratedError(f'The scorer {scorer.name!r} gives values that are not finite.')
        id_thr = scorer.fixed_threshold
        if id_thr is None:
            id_thr = threshold_to_store(id_scores[is_known], tpr)
        thresholds[scorer] = Calibration(cut, id_thr, tpr, dataset_name(val), len(id_scores))
        if scorer is model.scorer:
            model.calibration = thresholds[scorer]
            _report(model, images, labels.cpu().numpy(), is_known & (id_scores >= id_thr))
    return Calibrated(thresholds, examples, fingerprints(val))


def _observe(
    cfg: Config, model: ScoredDetector, val: Any, scorers: Collection[Scorer], cut: float
) -> tuple[list[ImageResult], dict[Scorer, Tensor]]:
    """Detect on the validation images, and describe the detections at or above the cut."""

    def step(batch: dict) -> tuple[ImageResult, list[Tensor]]:
        scene = next(model.scenes(batch))
        features = describe_kept(scorers, scene, scene.detections.scores >= cut)
        return image_result(scene.sample.to_dict(), len(model.classes)), [each.cpu() for each in features.values()]

    images, features = zip(*map_images(KnownAndOOD(val), step, 'Calibrating', num_workers(cfg)), strict=True)
    columns = (torch.cat(column).to(model.device) for column in zip(*features, strict=True))
    return list(images), dict(zip(leaves_of(scorers), columns, strict=True))


def _confidence_cut(images: list[ImageResult], classes: Sequence[str], name: str, given: float | None) -> float:
    tables = precision_tables(images, len(classes))
    say(f'On {name} ({len(images)} images): mAP {tables.mean_ap():.3f}, mAP50 {tables.mean_ap(0):.3f}')
    # In the scores' own precision, so that torch and NumPy agree on which reach it.
    cut = float(np.float32(given or tables.f1_cut() or np.inf))
    confident = (gather(images, 'scores')[gather(images, 'is_known_class')] >= cut).sum()
    if confident < MIN_DETECTIONS:
        raise NotCalibratedError(
            f'The model makes {confident} confident detections on {name}, and calibration needs '
            f'{MIN_DETECTIONS}. Train for longer, or give more images with --val-data.'
        )
    return cut


def _report(model: ScoredDetector, images: list[ImageResult], labels: np.ndarray, is_accepted: np.ndarray) -> None:
    assert model.calibration is not None
    objects = np.concatenate([image.true_labels[~image.is_crowd] for image in images])
    annotated, confident, accepted = (
        class_counts(each, len(model.classes)) for each in (objects, labels, labels[is_accepted])
    )
    say(format_acceptance(model.classes, annotated, confident, accepted, model.calibration.tpr))
    say(
        f'Calibrated with the scorer {model.scorer.name}: confidence cut {model.calibration.score_thr:.4f}; id_score '
        f'>= {model.calibration.id_thr:.4f} keeps {is_accepted.mean():.1%} of the {len(labels)} detections above it.'
    )

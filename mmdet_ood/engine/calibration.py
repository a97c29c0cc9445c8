"""Fitting the scorer and setting the two thresholds, on known images alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from mmengine.config import Config
from torch import Tensor

from ..console import say
from ..datasets import KnownAndOOD
from ..errors import NotCalibratedError
from ..evaluation import ImageResult, precision_tables, threshold_at_recall
from ..evaluation.metric import image_result
from ..evaluation.results import gather
from ..models.detectors import Calibration, ScoredDetector
from .data import announce_holdout, build_for_inference, dataset_name
from .prediction import map_images
from .provenance import fingerprints, without_trained

MIN_DETECTIONS = 20  # With fewer, rejecting a single one is already more than 5%.


def calibrate(
    model: ScoredDetector,
    val: Any,
    build_train: Callable[[], Any],
    tpr: float = 0.95,
    score_thr: float | None = None,
    num_workers: int = 0,
) -> None:
    """Set ``model.calibration``.

    Args:
        val: known images that training did not see.
        build_train: makes the training images, without augmentation, if the scorer has to be fitted.
        tpr: the share of the confident known detections to accept.
        score_thr: the confidence cut; by default the one with the best F1.
    """
    model.calibration = None
    name, num_known = dataset_name(val), len(model.classes)

    def predict(scored: bool) -> list[ImageResult]:
        def step(batch: dict) -> ImageResult:
            sample = model.test_step(batch)[0] if scored else next(model.detect(batch))[0]
            return image_result(sample.to_dict(), num_known)

        return map_images(KnownAndOOD(val), step, 'Calibrating', num_workers)

    images = predict(scored=model.scorer.fits_on is None)
    tables = precision_tables(images, num_known)
    say(f'On {name} ({len(images)} images): mAP {tables.mean_ap():.3f}, mAP50 {tables.mean_ap(0):.3f}')
    cut = tables.f1_cut() if score_thr is None else score_thr
    is_confident = gather(images, 'scores') >= (float('inf') if cut is None else cut)
    if cut is None or is_confident.sum() < MIN_DETECTIONS:
        raise NotCalibratedError(
            f'The model makes {is_confident.sum()} confident detections on {name}, and calibration needs '
            f'{MIN_DETECTIONS}. Train for longer, or give more images with --val-data.'
        )
    if model.scorer.fits_on is not None:
        _fit_scorer(model, build_train(), cut, num_workers)
        images = predict(scored=True)

    id_scores = gather(images, 'id_scores')[is_confident]
    id_thr = threshold_at_recall(id_scores, tpr)
    model.calibration = Calibration(cut, id_thr, tpr, name, len(id_scores))
    say(
        f'Calibrated with the scorer {model.scorer_config["type"]}: confidence cut {cut:.4f}; id_score >= '
        f'{id_thr:.4f} keeps {(id_scores >= id_thr).mean():.1%} of the {len(id_scores)} detections above it.'
    )


def calibrate_from_config(
    cfg: Config,
    model: ScoredDetector,
    trained: Tensor | None,
    tpr: float = 0.95,
    score_thr: float | None = None,
) -> Tensor:
    """Calibrate on the config's validation images, less the ``trained`` ones. Return their fingerprints."""
    announce_holdout(cfg)
    val = without_trained(build_for_inference(cfg, 'val'), trained)
    workers = cfg.val_dataloader.get('num_workers', 0)
    calibrate(model, val, lambda: build_for_inference(cfg, 'train'), tpr, score_thr, workers)
    return fingerprints(val)


def _fit_scorer(model: ScoredDetector, train: Any, cut: float, num_workers: int) -> None:
    def step(batch: dict) -> tuple[Tensor, Tensor]:
        _, scene = next(model.detect(batch))
        confident = scene.detections[scene.detections.scores >= cut]
        return model.scorer.describe(replace(scene, detections=confident)).cpu(), confident.labels.cpu()

    described = map_images(KnownAndOOD(train), step, 'Fitting the scorer', num_workers)
    features, labels = (torch.cat(parts) for parts in zip(*described, strict=True))
    if not len(labels):
        raise NotCalibratedError(
            f'The model makes no confident detection on {dataset_name(train)} to fit on.'
        )
    device = next(model.parameters()).device
    model.scorer.fit(features.to(device), labels.to(device))

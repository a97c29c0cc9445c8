"""The figures of the open-set and the incremental task."""

from collections.abc import Sequence
from typing import Any

from mmengine.config import Config

from ..datasets import KnownAndOOD
from ..evaluation import ImageResult, flagged_as_unknown, incremental_metrics, open_set_metrics
from ..evaluation.metric import image_result
from ..models.detectors import ScoredDetector
from .data import num_workers
from .prediction import map_images
from .provenance import images_digest


def open_set_figures(
    cfg: Config, model: ScoredDetector, open_set: Any, known: Sequence[ImageResult]
) -> dict[str, float]:
    """Run the model on the open set. Every detection gets a verdict, since the protocol has no confidence cut."""
    count = len(model.classes)

    def step(batch: dict) -> ImageResult:
        sample = model.test_step(batch)[0] if model.calibration else next(model.scenes(batch)).sample
        return flagged_as_unknown(image_result(sample.to_dict(), count))

    figures = open_set_metrics(map_images(KnownAndOOD(open_set), step, 'Open set', num_workers(cfg)), count)
    figures['closed_mAP_K'] = open_set_metrics(known, count, eleven_point=True)['mAP_K']
    return {f'open_set/{key}': value for key, value in figures.items()}


def base_figures(cfg: Config, model: ScoredDetector, splits: Sequence[Any], new_labels: list[int]) -> dict[str, float]:
    """Return the old classes' mAP50 on each split, by a digest of its images. The base model is not kept for later."""

    def step(batch: dict) -> ImageResult:
        return image_result(next(model.scenes(batch)).sample.to_dict(), len(model.classes))

    figures = {}
    for digest, split in {images_digest(split): split for split in splits}.items():
        images = map_images(KnownAndOOD(split), step, 'Testing the base model', num_workers(cfg))
        figures[digest] = incremental_metrics(images, model.classes, new_labels)['old_mAP50']
    return figures


def incremental_figures(
    history: dict[str, Any], classes: Sequence[str], digest: str, images: Sequence[ImageResult]
) -> dict[str, float]:
    """Return the figures of a model with this ``incremental`` entry. The base model's holds for its images alone."""
    figures = dict(base_mAP50=history['base_mAP50'].get(digest, float('nan')))
    figures |= incremental_metrics(images, classes, history['new_labels'])
    return {f'incremental/{key}': value for key, value in figures.items()}

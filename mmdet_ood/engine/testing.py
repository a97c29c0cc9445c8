"""Testing a checkpoint on known images and OOD sets."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mmengine
import torch
from mmengine.config import Config
from mmengine.dist import is_main_process

from ..console import say
from ..datasets import KnownAndOOD
from ..datasets.images import read_image
from ..errors import NotCalibratedError
from ..evaluation import ImageResult, summarise
from ..evaluation.metric import image_result
from ..evaluation.ood import check_protocol
from ..evaluation.table import format_metrics
from ..files import replacing, write_text
from ..models.detectors import ScoredDetector
from ..visualization import PictureFolder, draw_detections
from .calibration import calibrate_from_config
from .checkpoint import Checkpoint
from .data import build_for_inference, build_ood_sets, dataset_name
from .prediction import map_images
from .provenance import fingerprints, without_trained


def evaluate(
    cfg: Config,
    checkpoint: Checkpoint,
    model: ScoredDetector,
    show_dir: str | None = None,
    out: str | None = None,
) -> dict[str, Any]:
    """Print the metrics, write them to ``<work_dir>/metrics.json``, and return them.

    Args:
        show_dir: a folder for a picture of each image.
        out: a pickle file for the predictions, in the format of MMDetection's ``--out``.
    """
    protocol = (cfg.get('test_evaluator') or {}).get('protocol', 'default')
    check_protocol(protocol)
    ood_sets = build_ood_sets(cfg, model.classes)
    known = without_trained(build_for_inference(cfg, 'test'), checkpoint.trained_images)
    dataset = KnownAndOOD(known, ood_sets)
    draw = _painter(show_dir, dataset, model) if show_dir else None
    calibration_images = checkpoint.meta.get('calibration_images')
    if model.calibration is None:
        say(f'{checkpoint.path} has no thresholds for this scorer. Calibrating it for this test only.')
        try:
            calibration_images = calibrate_from_config(cfg, model, checkpoint.trained_images)
        except NotCalibratedError as error:
            say(f'{error} The figures that need thresholds are undefined.')

    def step(batch: dict) -> tuple[ImageResult, dict | None]:
        (sample,) = model.test_step(batch)
        if draw and model.calibration:
            draw(sample)
        return image_result(sample.to_dict(), len(model.classes)), sample.cpu().to_dict() if out else None

    outputs = map_images(dataset, step, 'Testing', cfg.test_dataloader.get('num_workers', 0))
    if not is_main_process():
        return {}
    metrics: dict[str, Any] = summarise([result for result, _ in outputs], len(model.classes), protocol)
    metrics |= {
        'run/protocol': protocol,
        'run/scorer': model.scorer_config['type'],
        'run/seed': checkpoint.meta.get('seed'),
    }

    say(f'\nKnown images: {dataset_name(known)} ({len(known)})')
    say(format_metrics(metrics))
    if calibration_images is not None and torch.isin(fingerprints(known), calibration_images).any():
        say('The thresholds were set on these known images, so TPR and false flags are no independent check.')
    if not ood_sets:
        say('There is no OOD set. Add one with --ood NAME=PATH.')
    path = Path(cfg.work_dir, 'metrics.json')
    # JSON has no NaN.
    plain = {
        key: None if isinstance(value, float) and math.isnan(value) else value
        for key, value in metrics.items()
    }
    write_text(path, json.dumps(plain, indent=2) + '\n')
    say(f'Wrote {path}')
    if out:
        with replacing(out) as partial:
            mmengine.dump([prediction for _, prediction in outputs], partial, file_format='pkl')
    return metrics


def _painter(folder: str, dataset: KnownAndOOD, model: ScoredDetector) -> Callable[[Any], None]:
    """Return a function that saves a sample's picture. Names are fixed first, so that processes agree."""
    images = [
        (name, part.get_data_info(index)['img_path'])
        for name, part in dataset.parts.items()
        for index in range(len(part))
    ]
    pictures = PictureFolder(folder, (path for _, path in images))
    targets = {
        (name, path): pictures.reserve(Path('known' if name is None else f'ood-{name}', Path(path).name))
        for name, path in images
    }

    def draw(sample: Any) -> None:
        detections = sample.pred_instances[sample.pred_instances.scores >= sample.score_thr]
        picture = draw_detections(read_image(sample.img_path, sample.upright), detections, model.classes)
        pictures.save(picture, targets[sample.ood_set, sample.img_path])

    return draw

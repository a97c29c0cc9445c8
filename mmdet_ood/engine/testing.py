"""Testing a checkpoint on known images and OOD sets."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.dist import is_main_process
from torch import Tensor

from ..console import say
from ..datasets import KnownAndOOD
from ..datasets.voc_coco import provenance_note
from ..errors import NotCalibratedError
from ..evaluation import ImageResult, precision_tables, summarise
from ..evaluation.by_class import hits
from ..evaluation.metric import image_result
from ..evaluation.ood import check_protocol
from ..evaluation.results import gather
from ..evaluation.table import format_comparison, format_metrics
from ..files import write_text
from ..models.detectors import Calibration, ScoredDetector
from ..scorers import Examples, Scorer, describe_kept, leaves_of
from ..visualization.report import render_report
from .calibration import calibrate, validation_images
from .checkpoint import Checkpoint
from .comparison import other_scorers
from .data import build_for_inference, build_ood_sets, build_open_set, dataset_name, num_workers
from .fitting import collect_examples
from .leave_class_out import leave_class_out
from .prediction import map_images
from .prediction_files import Painter, write_arrays, write_pickle
from .provenance import fingerprints, images_digest, known_test_images, without_trained
from .task_figures import incremental_figures, open_set_figures


@dataclass(frozen=True)
class Extras:
    """What ``test`` does beyond its metrics and its report."""

    all_scorers: bool = False
    encoder: str | None = None  # for the verifier among them
    leave_class_out: bool = False
    show_dir: str | None = None
    out: str | None = None
    dump: str | None = None


class _Outcome(NamedTuple):
    """What the pass keeps of one image."""

    result: ImageResult
    id_scores: list[np.ndarray]  # for each scorer
    confident_features: list[Tensor]  # for each leaf, if classes are left out
    sample: DetDataSample | None
    scorer_features: Tensor | None


@torch.no_grad()
def evaluate(cfg: Config, checkpoint: Checkpoint, model: ScoredDetector, extras: Extras) -> dict[str, Any]:
    """Print the metrics, write ``metrics.json`` and ``report.html`` into the work directory, and return them."""
    evaluator = cfg.get('test_evaluator')
    protocol = evaluator.get('protocol', 'default') if isinstance(evaluator, dict) else 'default'
    check_protocol(protocol)
    ood_sets = build_ood_sets(cfg, model.classes)
    open_set = build_open_set(cfg, model.classes)
    if open_set is not None:
        open_set = without_trained(open_set, checkpoint.trained_images)
    known = known_test_images(cfg, checkpoint.trained_images)
    dataset = KnownAndOOD(known, ood_sets)
    painter = Painter(extras.show_dir, dataset, model.classes) if extras.show_dir else None
    thresholds, examples, calibration_images = _prepare_scorers(cfg, checkpoint, model, extras)

    # The VOS protocol sets its cut after the pass, and also counts unconfident detections of confident RoIs.
    confident_only = protocol == 'default' and not (extras.out or extras.dump)
    outcomes = map_images(
        dataset,
        lambda batch: _test_image(model, list(thresholds), batch, confident_only, extras, painter),
        'Testing',
        num_workers(cfg),
    )
    images = [outcome.result for outcome in outcomes]
    tasks = {} if open_set is None else open_set_figures(cfg, model, open_set, images[: len(known)])
    if not is_main_process():
        return {}

    tables = precision_tables(images[: len(known)], len(model.classes))
    parts = {'id': known, 'open_set': open_set} | {f'ood/{name}': each for name, each in ood_sets.items()}
    digests = {f'run/images/{name}': images_digest(part) for name, part in parts.items() if part is not None}
    if history := checkpoint.meta.get('incremental'):
        tasks |= incremental_figures(history, model.classes, digests['run/images/id'], images[: len(known)])
    by_scorer = {}
    for number, scorer in enumerate(thresholds or [model.scorer]):
        scored = [_rescored(each, number, thresholds[scorer]) for each in outcomes] if thresholds else images
        metrics: dict[str, Any] = summarise(scored, len(model.classes), protocol, tables)
        if extras.leave_class_out and thresholds:
            metrics |= _proxy(scorer, leaves_of(thresholds), examples, outcomes[: len(known)], model)
        by_scorer[scorer.name] = metrics | {
            'run/protocol': protocol,
            'run/scorer': scorer.name,
            'run/outside_model': scorer.uses_outside_model,
            'run/config': Path(cfg.filename).stem,
            'run/recipe': checkpoint.meta.get('recipe'),
            **digests,
            'run/seed': checkpoint.meta.get('seed'),
        }
    metrics = by_scorer[model.scorer.name] | tasks

    notes = [f'Known images: {dataset_name(known)} ({len(known)}).']
    if calibration_images is not None and torch.isin(fingerprints(known), calibration_images).any():
        notes.append('The thresholds were set on these known images, so TPR and false flags are no independent check.')
    if protocol == 'vos' and (tables.precision == -1).any():
        notes.append("Some classes have no object here, which lowers the 'vos' protocol's cut. Try --protocol default.")
    if open_set is not None:
        name = dataset_name(open_set)
        notes.append(f'Open set: {name} ({len(open_set)}). {provenance_note(Path(name), len(open_set))}'.strip())
    elif not ood_sets:
        notes.append('There is no OOD set. Add one with --ood NAME=PATH, or try --leave-class-out.')
    if extras.leave_class_out:
        notes.append('The "proxy" figures treat each known class in turn as unknown. The detector has seen it.')
    say('\n' + format_metrics(metrics))
    if extras.all_scorers:
        say('\n' + format_comparison(by_scorer) + '\n')
        _write_json(Path(cfg.work_dir, 'scorers.json'), by_scorer)
    say('\n'.join(notes))
    _write_json(Path(cfg.work_dir, 'metrics.json'), metrics)
    report = Path(cfg.work_dir, 'report.html')
    comparison = by_scorer if extras.all_scorers else {}
    write_text(report, render_report(checkpoint.path, model, images, tables, metrics, comparison, notes))
    say(f'Wrote {report}')
    samples = [outcome.sample for outcome in outcomes]
    if extras.out:
        write_pickle(extras.out, samples)
    if extras.dump:
        features = [outcome.scorer_features for outcome in outcomes if outcome.scorer_features is not None]
        write_arrays(extras.dump, samples, features, model.classes)
    return metrics


def _prepare_scorers(
    cfg: Config, checkpoint: Checkpoint, model: ScoredDetector, extras: Extras
) -> tuple[dict[Scorer, Calibration], dict[Scorer, Examples], Tensor | None]:
    """Return the thresholds of each scorer to test, the examples to refit on, and the images calibrated on."""
    stored, images = model.calibration, checkpoint.meta.get('calibration_images')
    thresholds = {model.scorer: stored} if stored else {}
    examples = {}
    others = other_scorers(model, extras.encoder) if extras.all_scorers else []
    if others or not stored:
        if not stored:
            say(f'{checkpoint.path} has no thresholds for {model.scorer.name}. Calibrating for this test only.')
        # Other scorers get the stored cut, so that all are compared on the same detections.
        tpr, cut = (stored.tpr, stored.score_thr) if stored else (0.95, None)
        try:
            run = calibrate(cfg, model, validation_images(cfg, checkpoint.trained_images), tpr, cut, others)
        except NotCalibratedError as error:
            say(f'{error} The figures that need thresholds are undefined.')
        else:
            thresholds, examples, images = thresholds | run.thresholds, run.examples, run.images
    learners = [leaf for leaf in leaves_of(thresholds) if leaf.fits_on and leaf not in examples]
    if extras.leave_class_out and model.calibration and learners:
        train = build_for_inference(cfg, 'train')
        examples |= collect_examples(model, learners, train, model.calibration.score_thr, num_workers(cfg))
    return thresholds, examples, images


def _test_image(
    model: ScoredDetector,
    scorers: list[Scorer],
    batch: dict,
    confident_only: bool,
    extras: Extras,
    painter: Painter | None,
) -> _Outcome:
    scene = next(model.scenes(batch))
    keep = model.to_score(scene, confident_only)
    features = describe_kept(scorers, scene, keep)
    id_scores: list[np.ndarray] = []
    for scorer in reversed(scorers):  # The model's own comes last, and stays in the sample.
        model.judge(scene, keep, scorer.combine(features, scene.detections.labels[keep]))
        id_scores.insert(0, scene.detections.id_scores.double().cpu().numpy())
    confident, own = [], None
    if model.calibration:
        if painter:
            painter(scene)
        if extras.leave_class_out:
            is_confident = scene.detections.scores[keep] >= model.calibration.score_thr
            confident = [each[is_confident].cpu() for each in features.values()]
    if extras.dump:
        empty = torch.zeros(len(scene.detections), 0)
        own = torch.cat([empty, *(features[leaf].cpu() for leaf in model.scorer.leaves() if leaf in features)], dim=1)
    sample = scene.sample.cpu() if extras.out or extras.dump else None
    return _Outcome(image_result(scene.sample.to_dict(), len(model.classes)), id_scores, confident, sample, own)


def _rescored(outcome: _Outcome, scorer_number: int, calibration: Calibration) -> ImageResult:
    result, id_scores = outcome.result, outcome.id_scores[scorer_number]
    is_ood = calibration.is_ood(torch.from_numpy(id_scores), torch.from_numpy(~result.is_known_class))
    return replace(result, id_scores=id_scores, is_ood=is_ood.numpy())


def _proxy(
    scorer: Scorer,
    leaves: list[Scorer],
    examples: dict[Scorer, Examples],
    known: list[_Outcome],
    model: ScoredDetector,
) -> dict[str, float]:
    columns = zip(*(outcome.confident_features for outcome in known), strict=True)
    features = {leaf: torch.cat(column).to(model.device) for leaf, column in zip(leaves, columns, strict=True)}
    images = [outcome.result for outcome in known]
    is_confident = gather(images, 'scores') >= images[0].score_thr
    on_object = np.concatenate([hits(image).any(axis=1) for image in images])
    labels, is_correct = (
        torch.from_numpy(each[is_confident]).to(model.device) for each in (gather(images, 'labels'), on_object)
    )
    return leave_class_out(scorer, examples, features, labels, is_correct, model.classes)


def _write_json(path: Path, figures: dict[str, Any]) -> None:
    write_text(path, json.dumps(_without_nan(figures), indent=2) + '\n')
    say(f'Wrote {path}')


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value

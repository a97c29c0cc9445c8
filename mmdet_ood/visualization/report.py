"""``report.html``: one file, with no script and no link. The template escapes every name."""

import base64
import heapq
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image, ImageDraw

from ..datasets.images import read_image
from ..evaluation import ImageResult, PrecisionTables
from ..evaluation.bootstrap import RESAMPLES, bootstrap_intervals
from ..evaluation.by_class import class_recall, hits
from ..evaluation.results import group_by_set
from ..evaluation.summary import counted_scores
from ..evaluation.table import Table, comparison_tables, metric_tables, percent
from ..models.detectors import ScoredDetector
from .boxes import UNKNOWN_COLOUR
from .plots import plot_histograms, plot_roc

_GALLERY_SIZE = 18
_THUMBNAIL = 200


def render_report(
    title: str,
    model: ScoredDetector,
    images: Sequence[ImageResult],
    tables: PrecisionTables,
    metrics: Mapping[str, Any],
    metrics_by_scorer: Mapping[str, Mapping[str, Any]],
    notes: Sequence[str],
) -> str:
    """Return the page of one test. Without thresholds, it has the tables alone."""
    cut, protocol = metrics['run/cut'], metrics['run/protocol']
    notes = [f'Scorer: {metrics["run/scorer"]}. Protocol: {protocol}.', *notes]
    page: dict[str, Any] = dict(galleries={})
    intervals = {}
    if model.calibration:
        known, unknown = group_by_set(images)
        intervals = bootstrap_intervals(images, tables, cut, protocol)
        known_scores = counted_scores(known, cut, protocol)
        unknown_scores = {name: counted_scores(each, cut, protocol) for name, each in unknown.items()}
        plots = {'Score histograms': plot_histograms(known_scores, unknown_scores, model.calibration.id_thr)}
        if unknown:
            plots['ROC curves'] = plot_roc(known_scores, unknown_scores)
        page['plots'] = {name: _data_url(plot, 'png') for name, plot in plots.items()}
        page['recall'] = _recall_table(known, model.classes)
        page['galleries'] = {
            'The worst unknown objects that were accepted as known': _gallery(images, model.classes, is_ood_set=True),
            'The worst known objects that were flagged as unknown': _gallery(images, model.classes, is_ood_set=False),
        }
    source = Path(__file__).with_name('report.html.jinja').read_text(encoding='utf-8')
    return jinja2.Template(source, autoescape=True).render(
        title=title,
        notes=notes,
        resamples=RESAMPLES,
        metric_tables=metric_tables(metrics, intervals),
        comparison=comparison_tables(metrics_by_scorer),
        **page,
    )


def _recall_table(known: Sequence[ImageResult], classes: Sequence[str]) -> Table:
    rows = [
        [
            name,
            str(objects),
            *(percent(count / objects if objects else math.nan) for count in (found, accepted)),
        ]
        for name, objects, found, accepted in zip(classes, *class_recall(known, len(classes)), strict=True)
    ]
    return Table(['class', 'objects', 'found', 'found and accepted'], rows)


def _gallery(images: Sequence[ImageResult], classes: Sequence[str], is_ood_set: bool) -> list[dict[str, str]]:
    """Return the wrong verdicts that are furthest from the threshold, at most one an image."""
    cases = []
    for image in images:
        assert image.is_ood is not None and image.id_scores is not None
        if (image.ood_set is not None) != is_ood_set:
            continue
        is_wrong = ~image.is_ood if is_ood_set else image.is_ood & hits(image).any(axis=1)
        wrong = np.flatnonzero(is_wrong & (image.scores >= image.score_thr))
        if len(wrong):
            badness = image.id_scores[wrong] * (1 if is_ood_set else -1)
            index = wrong[badness.argmax()]
            cases.append((badness.max(), image, index, image.id_scores[index]))
    return [
        dict(
            source=_data_url(_thumbnail(image, image.boxes[index]), 'jpeg'),
            label=classes[image.labels[index]],
            confidence=f'{image.scores[index]:.0%}',
            id_score=f'{id_score:.3g}',
            file=Path(image.path).name,
        )
        for _, image, index, id_score in heapq.nlargest(_GALLERY_SIZE, cases, key=lambda case: case[0])
    ]


def _thumbnail(image: ImageResult, box: np.ndarray) -> Image.Image:
    pixels = read_image(image.path, image.upright)
    margin = 0.25 * (box[2:] - box[:2]).max() + 1
    start = np.clip(box[:2] - margin, 0, np.subtract(pixels.shape[1::-1], 1)).astype(int)
    end = np.maximum(box[2:] + margin, start + 1).astype(int)
    picture = Image.fromarray(np.ascontiguousarray(pixels[start[1] : end[1], start[0] : end[0], ::-1]))
    scale = _THUMBNAIL / max(picture.size)
    picture = picture.resize((math.ceil(picture.width * scale), math.ceil(picture.height * scale)))
    corners = (np.sort(box.reshape(2, 2), axis=0) - start) * scale
    ImageDraw.Draw(picture).rectangle(corners.ravel().tolist(), outline=UNKNOWN_COLOUR, width=2)
    return picture


def _data_url(picture: Image.Image, kind: str) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, kind)
    return f'data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}'

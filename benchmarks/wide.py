"""Time everything else that users call, at one size and at ten times that: python -m benchmarks.wide"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

import mmdet_ood.components  # noqa: F401
from mmdet_ood import OODInferencer
from mmdet_ood.cli.demo import CONFIG
from mmdet_ood.datasets import AnnotatedImages
from mmdet_ood.datasets.coco_writer import write_coco
from mmdet_ood.datasets.readers import read_annotations
from mmdet_ood.datasets.splits import find_splits
from mmdet_ood.evaluation import (
    ImageResult,
    flagged_as_unknown,
    incremental_metrics,
    ood_metrics,
    open_set_metrics,
    summarise,
)
from mmdet_ood.ops.phase_diffusion import average_phase, diffuse
from mmdet_ood.scorers import NOT_AN_OBJECT, build_scorer

Job = Callable[[], object]
Row = tuple[str, Callable[[int], Job], int]  # a title, what sets up a job of a size, the size
_FITTED_SCORERS = ('verifier', 'outlier_head', 'mahalanobis', 'relative_mahalanobis', 'knn', 'vim', 'gram', 'safe')


def scorer_job(name: str, classes: int, examples: int) -> Job:
    """Fit on features 768 wide, then score a tenth as many."""
    scorer, features, labels = build_scorer(name), torch.randn(examples, 768), torch.arange(examples) % classes
    if name in ('verifier', 'outlier_head', 'safe'):
        labels[1::3] = NOT_AN_OBJECT
    vars(scorer).update(layer_widths=[768], num_known=classes)  # what `attach` would find
    if name == 'vim':
        scorer.weight, scorer.bias = torch.randn(classes, 768), torch.randn(classes)

    def job() -> None:
        scorer.fit(features, labels)
        queries = features[::10], labels[::10].clamp(min=0)
        if name == 'outlier_head':  # Each of a detection's eight neighbours has features, logits and a weight.
            queries = torch.nn.functional.pad(queries[0], (0, classes + 1), value=1).repeat(1, 8), queries[1]
        scorer.tune({scorer: queries[0]}, queries[1])
        scorer.score(*queries)

    return torch.no_grad()(job)


def metric_job(metric: Callable[[list[ImageResult], int], object], classes: int, found: int, images: int) -> Job:
    """Measure images of 5 objects and so many detections."""
    random, results = np.random.default_rng(0), []
    for number in range(images):
        corners, labels = (
            random.uniform(0, 300, (5, 2)),
            random.integers(classes + (metric is open_set_metrics), size=5),
        )
        truth, guesses, values = np.hstack([corners, corners + 50]), labels.repeat(found // 5), random.random(found)
        boxes = truth.repeat(found // 5, axis=0) + random.normal(0, 5, (found, 4))
        verdicts = dict(id_scores=values, is_ood=values < 0.05, score_thr=0.3, ood_set=None if number % 5 else 'ood')
        results.append(
            ImageResult(boxes, guesses % classes, random.random(found), truth, labels, labels < 0, **verdicts)
        )
    if metric is open_set_metrics:
        return lambda: metric([flagged_as_unknown(each) for each in results], classes)
    return partial(metric, results, classes)


def reader_job(folder: Path, kind: str, images: int) -> Job:
    """Read and check images of 10 boxes."""
    root = folder / f'{kind}{images}'
    root.mkdir()
    Image.new('RGB', (64, 64)).save(folder / 'blank.jpg')
    corners = '<xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>'
    xml = f'<annotation>{f"<object><name>car</name><bndbox>{corners}</bndbox></object>" * 10}</annotation>'
    for number in range(images):
        shutil.copy(folder / 'blank.jpg', root / f'{number}.jpg')
        if kind == 'VOC':
            (root / f'{number}.xml').write_text(xml)
    coco = dict(
        images=[dict(id=number, file_name=f'{number}.jpg') for number in range(images)],
        annotations=[dict(image_id=number // 10, category_id=1, bbox=[1, 1, 8, 8]) for number in range(10 * images)],
        categories=[dict(id=1, name='car')],
    )
    label = dict(category='car', box2d=dict(x1=1, y1=1, x2=9, y2=9))
    bdd = [dict(name=f'{number}.jpg', labels=[label] * 10) for number in range(images)]
    (root / 'all.json').write_text(json.dumps(coco if kind == 'COCO' else bdd))
    return partial(AnnotatedImages, str(root if kind == 'VOC' else root / 'all.json'), metainfo=dict(classes=['car']))


def library_rows(folder: Path, demo: Path) -> Iterator[Row]:
    """Yield the jobs that run in this process."""
    inferencer, scene = (
        OODInferencer(demo / 'model.pth', show_progress=False),
        cv2.imread(str(demo / 'data/test/0001.jpg')),
    )
    yield 'the inferencer; images', lambda count: partial(inferencer, [scene] * count), 50
    for kind in ('VOC', 'COCO', 'BDD100K'):
        yield f'read {kind}; images', partial(reader_job, folder, kind), 1000
    yield (
        '`ood_metrics`; scores',
        lambda size: partial(ood_metrics, np.random.rand(size), np.random.rand(size)),
        100_000,
    )
    for classes in (20, 1000):
        yield f'mAP and OOD metrics, {classes} classes; images', partial(metric_job, summarise, classes, 20), 500
        yield (
            f'open-set metrics, {classes} classes; images of 100 boxes',
            partial(metric_job, open_set_metrics, classes, 100),
            2000,
        )
    incremental = partial(metric_job, lambda images, count: incremental_metrics(images, range(count), [0]), 20, 100)
    yield 'incremental metrics; images of 100 boxes', incremental, 2000
    for name in _FITTED_SCORERS:
        yield f'fit and score `{name}`, 1,000 classes; boxes', partial(scorer_job, name, 1000), 2000
    blur = partial(average_phase, kernel_size=5, sigma=0.8)
    for size in ((200, 336), (199, 337)):
        job = partial(lambda size, channels: partial(diffuse, torch.randn(1, channels, *size), blur, 4, False), size)
        yield f"MPD's forward process at {size[0]} x {size[1]}; channels", job, 25


def command(*arguments: object) -> str:
    """Run `mmdet-ood`, and return its seconds and, on Linux, its peak memory."""
    start = time.perf_counter()
    quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process = subprocess.Popen([sys.executable, '-m', 'mmdet_ood', *map(str, arguments)], **quiet)
    peak, status = 0, Path(f'/proc/{process.pid}/status')
    while process.poll() is None:  # A child's ru_maxrss would start from this process's.
        lines = status.read_text().splitlines() if status.exists() else []
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith('VmHWM'))])
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f'{arguments} failed.')
    return f'{time.perf_counter() - start:.1f} s, {peak / 1e6:.2f} GB'


def scene_set(folder: Path, demo: Path, count: int) -> Path:
    """Write a COCO folder of so many scenes, which repeat the demo's test scenes under other names."""
    root = folder / f'scenes{count}'
    if not root.exists():
        root.mkdir()
        (scenes,) = find_splits(demo / 'data/test')['train']
        sources = list(islice(cycle(read_annotations(scenes).images), count))
        records = [
            replace(each, path=shutil.copy(each.path, root / f'{number}.jpg')) for number, each in enumerate(sources)
        ]
        write_coco(root / 'all.json', records, {})
    return root


def video(folder: Path, demo: Path, frames: int) -> Path:
    """Write a video of one scene."""
    scene, path = cv2.imread(str(demo / 'data/test/0001.jpg')), folder / f'{frames}.mp4'
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*'mp4v'), 25, scene.shape[1::-1])
    for _ in range(frames):
        writer.write(scene)
    writer.release()
    return path


def command_rows(folder: Path, demo: Path) -> Iterator[Row]:
    """Yield the commands, each on the demo's model."""
    model, out, scenes = demo / 'model.pth', folder / 'out', partial(scene_set, folder, demo)
    jobs: dict[tuple[str, int], Callable[[int], list]] = {
        ('`train`; steps', 20): lambda n: ['train', CONFIG, '--data', scenes(100), '--max-iters', n, '--work-dir', out],
        ('`calibrate`; images', 100): lambda n: [
            'calibrate',
            CONFIG,
            model,
            '--data',
            scenes(100),
            '--val-data',
            scenes(n),
            '--out',
            out / 'new.pth',
        ],
        ('`test`; images', 100): lambda n: ['test', CONFIG, model, '--data', scenes(n), '--work-dir', out],
        ('`detect`, with pictures; images', 1000): lambda n: ['detect', model, scenes(n), '--out-dir', out],
        ('`detect` on a video; frames', 300): lambda n: ['detect', model, video(folder, demo, n), '--out-dir', out],
    }
    for (title, size), arguments in jobs.items():
        yield title, partial(lambda arguments, n: partial(command, *arguments(n)), arguments), size


def timed(job: Job) -> str:
    """Return a job's cost. A command states its own."""
    start = time.perf_counter()
    result = job()
    return result if isinstance(result, str) else f'{time.perf_counter() - start:.2f} s'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('demo', nargs='?', type=Path, default='work_dirs/demo', help='the folder of a finished demo')
    parser.add_argument('--only', default='', metavar='TEXT', help='the rows whose title has this')
    args = parser.parse_args()
    print('| Job; unit | Size | At that size | At ten times |\n|---|---|---|---|')
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for arguments in (['--help'], ['export', args.demo / 'model.pth', '--out', folder / 'model.onnx']):
            if args.only in arguments[0]:
                print(f'| `{arguments[0]}` | | {command(*arguments)} | |')
        for title, make_job, size in chain(command_rows(folder, args.demo), library_rows(folder, args.demo)):
            if args.only in title:
                print(f'| {title} | {size:,} | {timed(make_job(size))} | {timed(make_job(10 * size))} |', flush=True)


if __name__ == '__main__':
    main()

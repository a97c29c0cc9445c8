"""Time everything else that users call, at one size and at ten times that: python -m benchmarks.wide"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import mmdet_ood.components  # noqa: F401
from mmdet_ood.datasets import AnnotatedImages
from mmdet_ood.evaluation import ImageResult, ood_metrics, summarise
from mmdet_ood.ops.phase_diffusion import average_phase, diffuse
from mmdet_ood.scorers import build_scorer

Row = tuple[str, Callable[[int], Callable[[], object]], int]  # a title, what sets up a job of a size, the size


def scorer_job(name: str, classes: int, examples: int) -> Callable[[], object]:
    """Fit, then score a tenth as many."""
    scorer, features, labels = build_scorer(name), torch.randn(examples, 768), torch.arange(examples) % classes
    return lambda: (scorer.fit(features, labels), scorer.score(features[::10], labels[::10]))


def metric_job(classes: int, images: int) -> Callable[[], object]:
    """Summarise images of 20 detections and 5 objects."""
    random, results = np.random.default_rng(0), []
    for number in range(images):
        corners, labels, values = random.uniform(0, 300, (5, 2)), random.integers(classes, size=5), random.random(20)
        truth = np.hstack([corners, corners + 50])
        found = truth.repeat(4, axis=0) + random.normal(0, 5, (20, 4)), labels.repeat(4), random.random(20)
        verdicts = dict(id_scores=values, is_ood=values < 0.05, score_thr=0.3)
        results.append(ImageResult(*found, truth, labels, labels < 0, 'ood' if number % 5 == 0 else None, **verdicts))
    return partial(summarise, results, classes)


def reader_job(folder: Path, kind: str, images: int) -> Callable[[], object]:
    """Read and check images of 10 boxes."""
    root = folder / f'{kind}{images}'
    root.mkdir()
    Image.new('RGB', (64, 64)).save(root / '0.jpg')
    corners = '<xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>'
    xml = f'<annotation>{f"<object><name>a</name><bndbox>{corners}</bndbox></object>" * 10}</annotation>'
    for number in range(images):
        if number:
            shutil.copy(root / '0.jpg', root / f'{number}.jpg')
        if kind == 'voc':
            (root / f'{number}.xml').write_text(xml)
    content = dict(
        images=[dict(id=number, file_name=f'{number}.jpg') for number in range(images)],
        annotations=[dict(image_id=number // 10, category_id=1, bbox=[1, 1, 8, 8]) for number in range(10 * images)],
        categories=[dict(id=1, name='a')],
    )
    (root / 'all.json').write_text(json.dumps(content))
    return partial(AnnotatedImages, str(root if kind == 'voc' else root / 'all.json'), metainfo=dict(classes=['a']))


def library_rows(folder: Path) -> Iterator[Row]:
    """Yield the jobs that run in this process."""
    for kind in ('voc', 'coco'):
        yield f'read {kind}, images', partial(reader_job, folder, kind), 1000
    for classes in (20, 1000):
        yield f'mAP and OOD metrics, {classes} classes, images', partial(metric_job, classes), 500
        for name in ('verifier', 'mahalanobis', 'relative_mahalanobis', 'knn'):
            yield f'fit and score {name}, {classes} classes, boxes', partial(scorer_job, name, classes), 2000
    yield 'ood_metrics, scores', lambda size: partial(ood_metrics, np.random.rand(size), np.random.rand(size)), 100_000
    blur = partial(average_phase, kernel_size=5, sigma=0.8)
    for size in ((200, 336), (199, 337)):
        job = lambda channels, size=size: partial(diffuse, torch.randn(1, channels, *size), blur, 4, False)  # noqa: E731
        yield f"MPD's forward process at {size[0]}x{size[1]}, channels", job, 25


def command(*arguments: object) -> str:
    """Run `mmdet-ood`, and return its seconds and peak memory."""
    start = time.perf_counter()
    quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process = subprocess.Popen([sys.executable, '-m', 'mmdet_ood', *map(str, arguments)], **quiet)
    peak = 0
    while process.poll() is None:  # A child's ru_maxrss would start from this process's.
        status = Path(f'/proc/{process.pid}/status')
        lines = status.read_text().splitlines() if status.exists() else []
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith('VmHWM'))])
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f'{arguments} failed.')
    return f'{time.perf_counter() - start:.1f} s, {peak / 1e6:.2f} GB'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('demo', nargs='?', type=Path, default='work_dirs/demo', help='the folder of a finished demo')
    demo = parser.parse_args().demo
    print('| Job | Size | At that size | At ten times |\n|---|---|---|---|')
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = Path(scratch), demo / 'model.pth'
        print(f'| `--help` | | {command("--help")} | |')
        print(f'| `export`, the demo model | | {command("export", model, "--out", folder / "model.onnx")} | |')
        cells = []
        for count in (1000, 10000):
            (folder / str(count)).mkdir()
            for number in range(count):
                os.symlink(
                    (demo / 'data/train' / f'{number % 3000 + 1:04}.jpg').absolute(), folder / f'{count}/{number}.jpg'
                )
            cells.append(command('detect', model, folder / str(count), '--out-dir', folder / f'out{count}'))
        print(f'| `detect` with pictures, the demo model, images | 1,000 | {" | ".join(cells)} |', flush=True)
        for title, make_job, size in library_rows(folder):
            cells = []
            for job in (make_job(size), make_job(10 * size)):
                start = time.perf_counter()
                job()
                cells.append(f'{time.perf_counter() - start:.2f} s')
            print(f'| {title} | {size:,} | {" | ".join(cells)} |', flush=True)


if __name__ == '__main__':
    main()

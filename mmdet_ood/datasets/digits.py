"""Scenes of real handwritten digits on real photos, both of which scikit-learn ships.

The digits are the UCI optical digits of Alpaydin and Kaynak. The photos are by danielbuechele and vultilion,
under CC BY 2.0.
"""

import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from mmdet.registry import DATASETS
from PIL import Image
from sklearn.datasets import load_digits, load_sample_images

from ..console import say
from .annotated import AnnotatedImages

KNOWN_DIGITS = (0, 1, 2, 3, 4, 5)
SCENE_SIZE = 128


class _Split(NamedTuple):
    scenes: int
    # Which part of each digit's shuffled samples it draws from.
    known: tuple[float, float] = (0, 0)
    unknown: tuple[float, float] = (0, 0)


SPLITS = {
    'train': _Split(3000, known=(0, 0.6)),
    'val': _Split(200, known=(0.6, 0.78)),
    'test': _Split(200, known=(0.78, 0.96)),
    'ood_val': _Split(200, unknown=(0, 0.45)),
    'ood_test': _Split(200, unknown=(0.45, 0.9)),
    'mixed': _Split(12, known=(0.96, 1), unknown=(0.9, 1)),  # for the demo's pictures
}


def handwriting_of(split: str, digits: np.ndarray) -> np.ndarray:
    """Return the indices of the samples that a split may use. No two splits share one."""
    random = np.random.default_rng(0)
    chosen = []
    for digit in range(10):
        samples = random.permutation(np.flatnonzero(digits == digit))
        start, end = SPLITS[split].known if digit in KNOWN_DIGITS else SPLITS[split].unknown
        chosen.append(samples[int(start * len(samples)) : int(end * len(samples))])
    return np.concatenate(chosen)


def write_digit_scenes(root: Path, split: str) -> Path:
    """Make ``root/split``, a folder of scenes with their COCO file, unless it exists. Return that file."""
    folder = root / split
    if not folder.exists():
        say(f'Composing {SPLITS[split].scenes} digit scenes in {folder}')
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix='.partial') as scratch:
            partial = Path(scratch, split)
            partial.mkdir()
            _write_split(partial, split)
            with suppress(OSError):  # Another process of this job was quicker.
                partial.rename(folder)
    return folder / 'annotations.json'


@DATASETS.register_module()
class DigitScenes(AnnotatedImages):
    """One of ``SPLITS``, written under ``data_root`` on first use."""

    def __init__(self, data_root: str, split: str, **kwargs: Any) -> None:
        super().__init__(str(write_digit_scenes(Path(data_root), split)), **kwargs)


def _write_split(folder: Path, split: str) -> None:
    handwriting, photos = load_digits(), load_sample_images().images
    samples = handwriting_of(split, handwriting.target)
    random = np.random.default_rng(list(SPLITS).index(split))
    images: list[dict] = []
    annotations: list[dict] = []
    for number in range(1, SPLITS[split].scenes + 1):
        scene = _background(photos[random.integers(len(photos))], random)
        half = SCENE_SIZE // 2
        for quarter in random.permutation(4)[: random.integers(2, 5)]:
            sample = int(random.choice(samples))
            left, top = int(quarter % 2 * half), int(quarter // 2 * half)
            x, y, w, h = _write_digit(scene[top : top + half, left : left + half], handwriting.images[sample], random)
            annotations.append(
                dict(
                    id=len(annotations) + 1,
                    image_id=number,
                    category_id=int(handwriting.target[sample]) + 1,
                    bbox=[left + x, top + y, w, h],
                    area=w * h,
                    iscrowd=0,
                    handwriting_sample=sample,
                )
            )
        images.append(dict(id=number, file_name=f'{number:04}.jpg', width=SCENE_SIZE, height=SCENE_SIZE))
        Image.fromarray(scene.round().astype(np.uint8)).save(folder / images[-1]['file_name'], quality=92)
    categories = [dict(id=int(digit) + 1, name=str(digit)) for digit in np.unique(handwriting.target[samples])]
    content = dict(images=images, annotations=annotations, categories=categories)
    (folder / 'annotations.json').write_text(json.dumps(content), encoding='utf-8')


def _background(photo: np.ndarray, random: np.random.Generator) -> np.ndarray:
    side = random.integers(SCENE_SIZE, min(photo.shape[:2]))
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    window = photo[top : top + side, left : left + side]
    return cv2.resize(window, (SCENE_SIZE, SCENE_SIZE), interpolation=cv2.INTER_AREA).astype(np.float32)


def _write_digit(patch: np.ndarray, digit: np.ndarray, random: np.random.Generator) -> tuple[int, int, int, int]:
    """Ink an 8x8 sample into the patch, and return its x, y, width and height there."""
    height = int(random.integers(28, 50))
    width = int(height * random.uniform(0.85, 1.1))
    coverage = cv2.resize(digit.astype(np.float32) / 16, (width, height), interpolation=cv2.INTER_CUBIC)
    coverage = np.clip(coverage * 1.6 - 0.25, 0, 1)[..., None]
    top, left = int(random.integers(len(patch) - height + 1)), int(random.integers(len(patch) - width + 1))
    area = patch[top : top + height, left : left + width]
    ink = random.uniform(0, 40, 3) if area.mean() > 128 else random.uniform(215, 255, 3)
    area += coverage * (ink - area)
    x, y, w, h = cv2.boundingRect((coverage > 0.3).astype(np.uint8))
    return left + x, top + y, w, h

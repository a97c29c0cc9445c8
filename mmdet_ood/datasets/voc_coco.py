"""OpenDet's VOC-COCO benchmarks: VOC 2007's test images, and COCO images with unknown objects."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from .classes import match_classes
from .readers import ImageRecord

UNKNOWN_GROUPS = (
    (
        *('truck', 'traffic light', 'fire hydrant', 'stop sign', 'parking meter', 'bench', 'elephant', 'bear', 'zebra'),
        *('giraffe', 'backpack', 'umbrella', 'handbag', 'tie', 'suitcase', 'microwave', 'oven', 'toaster', 'sink'),
        'refrigerator',
    ),
    (
        *('frisbee', 'skis', 'snowboard', 'sports ball', 'kite', 'baseball bat', 'baseball glove', 'skateboard'),
        *('surfboard', 'tennis racket', 'banana', 'apple', 'sandwich', 'orange', 'broccoli', 'carrot', 'hot dog'),
        *('pizza', 'donut', 'cake'),
    ),
    (
        *('bed', 'toilet', 'laptop', 'mouse', 'remote', 'keyboard', 'cell phone', 'book', 'clock', 'vase', 'scissors'),
        *('teddy bear', 'hair drier', 'toothbrush', 'wine glass', 'cup', 'fork', 'knife', 'spoon', 'bowl'),
    ),
)
_OBJECTS_A_GROUP = 8000


class Benchmark(NamedTuple):
    """How a set is drawn, and what OpenDet published for it."""

    groups: int | None  # of unknown classes; None for images without any VOC class
    coco_images: int
    published_list: str
    published_size: int


BENCHMARKS = {
    '20': Benchmark(1, 5000, 'voc_coco_20_40_test', 9952),
    '40': Benchmark(2, 10000, 'voc_coco_20_60_test', 14284),
    '60': Benchmark(3, 15000, 'voc_coco_20_80_test', 19952),
    '0.5n': Benchmark(None, 2500, 'voc_coco_2500_test', 7452),
    'n': Benchmark(None, 5000, 'voc_coco_5000_test', 9952),
    '2n': Benchmark(None, 10000, 'voc_coco_10000_test', 14952),
    '4n': Benchmark(None, 20000, 'voc_coco_20000_test', 24952),
}
NOT_PUBLISHED = "It is not one of OpenDet's published lists, so its figures do not compare with the papers'."


def draw_coco_images(coco: Sequence[ImageRecord], benchmark: Benchmark, seed: int) -> list[ImageRecord]:
    """Draw by OpenDet's rules. The result depends on the seed and the annotations, and not on their order."""
    generator = random.Random(seed)
    coco = sorted(coco, key=lambda image: image.path.name)
    unknown = [name for group in UNKNOWN_GROUPS for name in group]
    labels = match_classes({box.name for image in coco for box in image.boxes}, [*unknown, 'person'])
    on_image = [[labels.get(box.name, -1) for box in image.boxes] for image in coco]
    if benchmark.groups is None:
        pool = [
            number for number, found in enumerate(on_image) if found and 0 <= min(found) <= max(found) < len(unknown)
        ]
    else:
        pool = _by_objects(on_image, benchmark.groups, generator)
    if not pool:
        raise UserError("No image fits the rules of this set. Give COCO's instances file, with all 80 classes.")
    return [coco[number] for number in sorted(generator.sample(pool, min(benchmark.coco_images, len(pool))))]


def provenance_note(source: Path, size: int) -> str:
    """Return a warning for a set that is named like a benchmark, and is not of the published size or form."""
    published = {f'{each.published_list}.txt': each.published_size for each in BENCHMARKS.values()}
    return NOT_PUBLISHED if source.name.startswith('voc_coco') and published.get(source.name) != size else ''


def _by_objects(on_image: list[list[int]], groups: int, generator: random.Random) -> list[int]:
    """Draw objects of each class in proportion, from images with no person and no class of a later group."""
    allowed = sum(map(len, UNKNOWN_GROUPS[:groups]))
    images_of = defaultdict(list)
    for number, found in enumerate(on_image):
        if found and max(found) < allowed:
            for label in found:
                if label >= 0:
                    images_of[label].append(number)
    share = min(groups * _OBJECTS_A_GROUP / max(sum(map(len, images_of.values())), 1), 1)
    drawn = [generator.sample(each, round(share * len(each))) for _, each in sorted(images_of.items())]
    return sorted({number for each in drawn for number in each})

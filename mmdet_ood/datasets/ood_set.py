"""Making an OOD set from a large annotated collection, by leaving out every image with a known class."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from .classes import match_classes
from .images import list_images
from .readers import read_annotations
from .readers.limits import MAX_JSON_BYTES, blaming, read_bytes

# What COCO and OpenImages also call the objects of VOC's and BDD100K's classes. OpenImages boxes a part, or a
# kind, in place of the whole.
_PEOPLE = ('person', 'man', 'woman', 'boy', 'girl', 'human body', 'human face', 'human head')
_CARS = ('car', 'taxi', 'limousine', 'van')
_ALSO_CALLED = {
    'person': _PEOPLE,
    'pedestrian': _PEOPLE,
    'rider': _PEOPLE,
    'car': _CARS,
    'truck': ('ambulance',),
    'traffic sign': ('stop sign',),
    'aeroplane': ('aircraft',),
    'bird': (
        *('blue jay', 'canary', 'chicken', 'duck', 'eagle', 'falcon', 'goose', 'magpie', 'ostrich', 'owl'),
        *('parrot', 'penguin', 'raven', 'sparrow', 'swan', 'turkey', 'woodpecker'),
    ),
    'boat': ('barge', 'canoe', 'gondola', 'watercraft'),
    'cow': ('cattle', 'bull'),
    'diningtable': ('kitchen & dining room table', 'table'),
    'pottedplant': ('houseplant', 'flowerpot'),
    'sofa': ('sofa bed', 'studio couch', 'loveseat'),
    'tvmonitor': ('television', 'computer monitor'),
}


def classes_by_image(
    annotations: Path, images: Path | None, descriptions: Path | None
) -> tuple[dict[Path, set[str]], set[str]]:
    """Return the classes on each image, and all the classes that the annotations could name."""
    if annotations.suffix.lower() != '.csv':
        content = read_annotations(annotations, images)
        found = {record.path: {box.name for box in record.boxes} for record in content.images}
        return found, set(content.declared_classes).union(*found.values())
    if images is None or descriptions is None:
        raise UserError(f"{annotations}: OpenImages' annotations also need --images and --class-descriptions.")
    with blaming(descriptions, 'a row'):
        names = {row[0]: row[1].strip() for row in csv.reader(_lines(descriptions)) if len(row) > 1}
    by_id: dict[str, set[str]] = defaultdict(set)
    with blaming(annotations, 'a row'):
        rows = csv.DictReader(_lines(annotations), restval='', skipinitialspace=True)
        if not {'ImageID', 'LabelName'} <= set(rows.fieldnames or ()):
            raise UserError(f"{annotations}: its first line is not OpenImages' header: ImageID,Source,LabelName,...")
        for row in rows:
            if not any(row.values()):
                continue
            if row['LabelName'] not in names:
                raise UserError(f'{descriptions}: it lacks the label {row["LabelName"]!r} of {annotations}.')
            on_image = by_id[row['ImageID']]
            if float(row.get('Confidence') or 1) != 0:  # Image-level files also list what is absent.
                on_image.add(names[row['LabelName']])
    # Users often hold a part of OpenImages. An image that the file does not cover could show anything.
    return {path: by_id[path.stem] for path in list_images(images) if path.stem in by_id}, set(names.values())


def excluded_names(vocabulary: set[str], known: Iterable[str]) -> dict[str, set[str]]:
    """Return, for each known class, the names in the vocabulary that mean it."""
    excluded = {}
    for name in known:
        related = [other for key in match_classes(_ALSO_CALLED, [name]) for other in _ALSO_CALLED[key]]
        excluded[name] = {word for spelling in [name, *related] for word in match_classes(vocabulary, [spelling])}
    return excluded


def _lines(path: Path) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(read_bytes(path, 2 * MAX_JSON_BYTES)), encoding='utf-8-sig', newline='')

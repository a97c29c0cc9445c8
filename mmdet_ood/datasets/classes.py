"""Matching class names between files and models."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from .readers import Annotations

# COCO's spellings of VOC's classes.
_SYNONYMS = {'airplane': 'aeroplane', 'motorcycle': 'motorbike', 'couch': 'sofa', 'tv': 'tvmonitor'}


def _loose(name: str) -> str:
    key = re.sub(r'[\s_/]', '', unicodedata.normalize('NFC', name).casefold())
    return _SYNONYMS.get(key, key)


def match_classes(names: Iterable[str], classes: Iterable[str]) -> dict[str, int]:
    """Return the label of each name that is one of the classes.

    An exact match wins. Otherwise letter case, spaces, underscores and COCO's spellings of VOC's classes do
    not count, as long as only one class fits.
    """
    exact = {name: label for label, name in enumerate(classes)}
    spellings = Counter(map(_loose, exact))
    loose = {_loose(name): label for name, label in exact.items() if spellings[_loose(name)] == 1}
    labels = {name: exact.get(name, loose.get(_loose(name))) for name in names}
    return {name: label for name, label in labels.items() if label is not None}


def classes_with_boxes(files: Iterable[Annotations]) -> tuple[list[str], list[str]]:
    """Return the classes that have boxes, and the declared ones that have none.

    The order is that of the files' own lists, then alphabetical.
    """
    files = list(files)
    used = {box.name for file in files for image in file.images for box in image.boxes}
    ordered = dict.fromkeys([name for file in files for name in file.declared_classes] + sorted(used))
    return [name for name in ordered if name in used], [name for name in ordered if name not in used]


def describe_counts(counts: Mapping[str, int], limit: int = 20) -> str:
    """Return 'cat (3), dog (1)', most frequent first."""
    text = ', '.join(f'{name} ({count})' for name, count in Counter(counts).most_common(limit))
    return text + (f' and {len(counts) - limit} more' if len(counts) > limit else '')

"""What every reader returns."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Box(NamedTuple):
    """An annotated object, in pixels."""

    name: str
    corners: tuple[float, float, float, float]  # x1, y1, x2, y2
    is_crowd: bool = False
    is_difficult: bool = False  # VOC's flag, which its own AP alone heeds


@dataclass
class ImageRecord:
    """An image file and its objects."""

    path: Path
    size: tuple[int, int] | None = None  # the (width, height) that the annotations state
    boxes: list[Box] = field(default_factory=list)


@dataclass
class Annotations:
    """The content of one source."""

    images: list[ImageRecord]
    declared_classes: list[str] = field(default_factory=list)


def make_box(name: Any, corners: list[Any], is_crowd: bool = False, difficult: Any = None) -> Box:
    """Check a box as a file gives it. Raises ``ValueError`` or ``TypeError``."""
    if name is None or not str(name).strip():
        raise ValueError('the class name is empty')
    x1, y1, x2, y2 = values = [float(value) for value in corners]
    if not all(map(math.isfinite, values)):
        raise ValueError(f'the box {values} is not finite')
    # A box dragged from its lower right corner is saved that way by some tools.
    ordered = (min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
    return Box(str(name).strip(), ordered, is_crowd, str(difficult).strip().lower() in ('1', '1.0', 'true'))


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Return the size that a file states, or None where it is missing, empty or zero."""
    size = tuple(round(float(str(side or '').strip() or 0)) for side in (width, height))
    return (size[0], size[1]) if min(size) > 0 else None

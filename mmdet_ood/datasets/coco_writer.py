"""Writing a selection of images as a COCO file, without copying them."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from ..files import write_text
from .readers import ImageRecord


def write_coco(path: Path, records: Sequence[ImageRecord], info: dict) -> None:
    """Write the file. It names the images relative to itself, and keeps VOC's ``difficult``."""
    folder = path.resolve().parent
    names = sorted({box.name for record in records for box in record.boxes})
    categories = {name: number for number, name in enumerate(names, 1)}
    images = []
    annotations: list[dict] = []
    for number, record in enumerate(records, 1):
        name = Path(os.path.relpath(record.path.parent.resolve() / record.path.name, folder)).as_posix()
        images.append(
            dict(id=number, file_name=name, **dict(zip(('width', 'height'), record.size or (), strict=False)))
        )
        for box in record.boxes:
            x1, y1, x2, y2 = box.corners
            ids = dict(id=len(annotations) + 1, image_id=number, category_id=categories[box.name])
            flags = dict(iscrowd=int(box.is_crowd), difficult=int(box.is_difficult))
            annotations.append(dict(ids, bbox=[x1, y1, x2 - x1, y2 - y1], area=(x2 - x1) * (y2 - y1), **flags))
    listed = [dict(id=number, name=name) for name, number in categories.items()]
    write_text(path, json.dumps(dict(info=info, images=images, annotations=annotations, categories=listed)))

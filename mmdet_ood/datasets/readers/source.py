"""Reading a path in whichever format it has."""

import re
from pathlib import Path

from ...errors import UserError
from ..images import list_images
from .bdd import read_bdd
from .coco import read_coco
from .limits import read_json
from .records import Annotations, ImageRecord
from .voc import read_voc_folder, read_voc_list, xml_files


def read_annotations(path: Path, image_dir: Path | None = None) -> Annotations:
    """Read a COCO or BDD100K JSON file, a VOC list, a folder of VOC XML files, or a folder of bare images."""
    if not path.exists():
        raise UserError(f'{path}: no such file or folder.')
    if path.is_dir():
        if xml_files(path):
            return read_voc_folder(path, image_dir)
        return Annotations([ImageRecord(image) for image in list_images(path)])
    if path.suffix.lower() == '.txt':
        return read_voc_list(path, image_dir)
    content = read_json(path)
    folders = [image_dir] if image_dir else _image_folders(path)
    if isinstance(content, list):
        return read_bdd(content, path, folders)
    if isinstance(content, dict) and 'images' in content:
        return read_coco(content, path, folders)
    raise UserError(f'{path}: this is not a COCO file: it has no "images".')


def _image_folders(path: Path) -> list[Path]:
    """Where exports put the images of a JSON file, most specific first, and last the export's root."""
    root = here = path.absolute().parent
    while root.name.lower() in ('annotations', 'labels', 'det_20'):
        root = root.parent
    words = re.split(r'[_.-]', path.stem)
    splits = [root / parent / word for parent in ('', 'images', 'images/100k') for word in words if word]
    return [*splits, here, *(root / name for name in ('images', 'JPEGImages', 'data')), root]

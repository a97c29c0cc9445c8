"""COCO's JSON format."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import UserError
from .limits import blaming
from .locate import locate_images
from .records import Annotations, ImageRecord, make_box, stated_size


def read_coco(content: dict, path: Path, image_folders: Sequence[Path]) -> Annotations:
    """Read a parsed COCO file. Ids may be numbers or strings."""
    categories: dict[str, str] = {}
    for number, category in _entries(content, 'categories', path):
        with blaming(path, f'category {number}'):
            if category['name'] is None:
                raise ValueError('its name is null')
            name = str(category['name']).strip()
            if categories.setdefault(_key(category['id']), name) != name:
                raise ValueError(f'another category has its id {category["id"]!r}')

    names: list[str] = []
    sizes = []
    images_of_id = defaultdict(list)
    for number, image in _entries(content, 'images', path):
        with blaming(path, f'image {number}'):
            images_of_id[_key(image['id'])].append(len(names))
            names.append(image['file_name'].strip())
            sizes.append(stated_size(image.get('width'), image.get('height')))
    records = [ImageRecord(*each) for each in zip(locate_images(names, image_folders, path), sizes, strict=True)]

    for number, annotation in _entries(content, 'annotations', path):
        with blaming(path, f'annotation {number}'):
            image_id, category_id = _key(annotation['image_id']), _key(annotation['category_id'])
            if image_id not in images_of_id or category_id not in categories:
                raise ValueError(f'the file has no image {image_id} or no category {category_id}')
            owner, *others = images_of_id[image_id]
            if rival := next((names[other] for other in others if names[other] != names[owner]), None):
                raise ValueError(f'its image id {image_id} belongs to both {names[owner]} and {rival}')
            if len(annotation['bbox']) != 4 or isinstance(annotation['bbox'], str):
                raise ValueError(f'its bbox {annotation["bbox"]!r} is not [x, y, width, height]')
            x, y, width, height = map(float, annotation['bbox'])
            is_crowd = annotation.get('iscrowd') in (1, '1')
            box = make_box(
                categories[category_id], [x, y, x + width, y + height], is_crowd, annotation.get('difficult')
            )
            records[owner].boxes.append(box)
    return Annotations(records, list(dict.fromkeys(categories.values())))


def _entries(content: dict, key: str, path: Path) -> enumerate:
    entries = content.get(key) or []
    if not isinstance(entries, list):
        raise UserError(f'{path}: "{key}" is not a list.')
    return enumerate(entries, 1)


def _key(identifier: Any) -> str:
    # One id may be written as 7, 7.0 or "7" within a file.
    return str(int(identifier) if isinstance(identifier, float) and identifier.is_integer() else identifier)

"""Rebuilding minivoc from the official PASCAL VOC 2007 and COCO 2017 downloads. docs/data.md describes it."""

import json
import tempfile
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import cv2
import numpy as np
from PIL import Image

from ..console import progress
from ..errors import UserError
from ..files import write_text
from .images import read_image
from .readers.limits import blaming, read_json
from .readers.voc import parse_xml

LONG_SIDE = 320
_CORNERS = ('xmin', 'ymin', 'xmax', 'ymax')


def minivoc_ids() -> dict[str, list[str]]:
    """Return each part's photos. A window of a COCO photo is '<id>_<x0>_<y0>_<x1>_<y1>'."""
    lists = json.loads(Path(__file__).with_name('minivoc_ids.json').read_bytes())
    return {part: names.split() for part, names in lists.items()}


def build_minivoc(voc: Path, coco: Path, out: Path, ids: dict[str, list[str]]) -> None:
    """Write minivoc to ``out``, a new folder, whole or not at all."""
    if out.exists():
        raise UserError(f'{out}: it exists already. Name a new folder.')
    voc = next((each for each in (voc / 'VOCdevkit' / 'VOC2007', voc / 'VOC2007') if each.is_dir()), voc)
    instances = coco / 'annotations' / 'instances_val2017.json'
    photos = {}
    for part, names in ids.items():
        for name in names:
            number, *window = map(int, name.split('_'))
            if part in ('train', 'val', 'test'):
                photos[Path('VOC2007', 'JPEGImages', f'{number:06}.jpg')] = (
                    voc / 'JPEGImages' / f'{number:06}.jpg',
                    window,
                )
                continue
            source = coco / 'val2017' / f'{number:012}.jpg'
            stem = '_'.join([source.stem, *map(str, window)])
            target = Path(part, 'images' * (part == 'open_set'), f'{stem}.jpg')
            photos[target] = source if source.exists() else coco / 'train2017' / source.name, window
    if missing := [path for path in [instances, *(source for source, _ in photos.values())] if not path.exists()]:
        raise UserError(
            f'{len(missing)} files are missing, such as {missing[0]}. --voc needs VOC 2007 trainval, and --coco '
            'needs train2017/, val2017/ and annotations/.'
        )

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix='.partial') as scratch:
        root = Path(scratch, 'minivoc')
        sizes = {target: _shrink(*photos[target], root / target) for target in progress(photos, 'Resizing')}
        for split in ('train', 'val', 'test'):
            stems = [f'{int(name):06}' for name in ids[split]]
            write_text(
                root / 'VOC2007' / 'ImageSets' / 'Main' / f'{split}.txt',
                ''.join(f'{stem}\n' for stem in stems),
            )
            for stem in stems:
                size = sizes[Path('VOC2007', 'JPEGImages', f'{stem}.jpg')]
                xml = _shrink_xml(voc / 'Annotations' / f'{stem}.xml', *size)
                write_text(root / 'VOC2007' / 'Annotations' / f'{stem}.xml', xml)
        open_set = {int(target.stem): size for target, size in sizes.items() if target.parts[0] == 'open_set'}
        write_text(root / 'open_set' / 'instances.json', json.dumps(_shrink_coco(instances, open_set)))
        root.rename(out)


def _shrink(source: Path, window: list[int], target: Path) -> tuple[float, int, int]:
    """Write the small photo, and return its scale, width and height."""
    pixels = read_image(source, upright=False)
    if window:
        pixels = pixels[window[1] : window[3], window[0] : window[2]]
    scale = LONG_SIDE / max(pixels.shape[:2])
    width, height = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
    small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    target.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.ascontiguousarray(small[..., ::-1])).save(target, quality=80, optimize=True)
    return scale, width, height


def _shrink_xml(source: Path, scale: float, width: int, height: int) -> str:
    tree = Element('annotation')
    _add(tree, filename=f'{source.stem}.jpg')
    _add(SubElement(tree, 'size'), width=width, height=height, depth=3)
    for original in parse_xml(source).findall('object'):
        with blaming(source, 'an object'):
            x1, y1, x2, y2 = (float(original.findtext(f'bndbox/{tag}', '')) for tag in _CORNERS)
        element = SubElement(tree, 'object')
        _add(element, name=original.findtext('name'), difficult=original.findtext('difficult', '0'))
        # VOC counts pixels from 1, and includes both ends.
        corners = (
            round((x1 - 1) * scale) + 1,
            round((y1 - 1) * scale) + 1,
            round(x2 * scale),
            round(y2 * scale),
        )
        _add(SubElement(element, 'bndbox'), **dict(zip(_CORNERS, corners, strict=True)))
    return tostring(tree, encoding='unicode')


def _shrink_coco(source: Path, sizes: dict[int, tuple[float, int, int]]) -> dict:
    content = read_json(source)
    annotations: list[dict] = []
    with blaming(source, 'an annotation'):
        for each in content['annotations']:
            if each['image_id'] in sizes and not each['iscrowd']:
                box = [round(value * sizes[each['image_id']][0], 2) for value in each['bbox']]
                kept = dict(id=len(annotations) + 1, image_id=each['image_id'], category_id=each['category_id'])
                annotations.append(kept | dict(bbox=box, area=round(box[2] * box[3], 2), iscrowd=0))
        images = [dict(id=key, file_name=f'{key:012}.jpg', width=w, height=h) for key, (_, w, h) in sizes.items()]
        return dict(images=images, annotations=annotations, categories=content['categories'])


def _add(parent: Element, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)

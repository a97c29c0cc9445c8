"""Finding the splits of a data set, and making one where there is none."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from .readers.limits import read_json
from .readers.voc import subfolder, xml_files

HOLDOUT_FRACTION = 0.15
# The sources of 'train', 'val' and 'test'. Data with one split, whatever its name, has 'train' alone.
Splits = dict[str, list[Path]]

_SPLIT_WORDS = {
    'train': 'train',
    'training': 'train',
    'trainval': 'train',
    'val': 'val',
    'valid': 'val',
    'validation': 'val',
    'test': 'test',
    'testing': 'test',
}
_OTHER_COCO_TASKS = ('captions_', 'person_keypoints_', 'image_info_', 'panoptic_', 'stuff_')


def find_splits(path: Path) -> Splits:
    """Return the splits of an annotation file, a VOC-style folder, or a folder of such splits."""
    if not path.exists():
        raise UserError(f'{path}: no such file or folder.')
    splits = {'train': [path]} if path.is_file() else _voc_splits(path) or _named_splits(path)
    if not splits:
        raise UserError(
            f'{path}: found no annotations. Give a VOC-style folder (Annotations/ and JPEGImages/), a COCO '
            'JSON file, or a folder of COCO files named for their splits.'
        )
    return splits if len(splits) > 1 else {'train': next(iter(splits.values()))}


def held_out(paths: Sequence[Path], seed: int = 0) -> list[bool]:
    """Choose the validation images, by name alone. Roboflow's copies of one photo stay together."""
    photos = [re.sub(r'\.rf\.[0-9a-z]+\.\w+$', '', path.name, flags=re.IGNORECASE) for path in paths]
    ranked = sorted(set(photos), key=lambda name: hashlib.sha256(f'{seed}/{name!a}'.encode()).digest())
    chosen = set(ranked[: min(max(round(HOLDOUT_FRACTION * len(ranked)), 1), len(ranked) - 1)])
    return [photo in chosen for photo in photos]


def _voc_splits(folder: Path) -> Splits:
    if subfolder(folder, 'annotations') is None or not xml_files(folder):
        merged: Splits = defaultdict(list)
        for year in sorted(folder.glob('VOC*')):
            for split, sources in (_voc_splits(year) if year.is_dir() else {}).items():
                merged[split] += sources
        return dict(merged)
    lists = {file.stem.lower(): file for file in sorted(folder.glob('ImageSets/Main/*.txt')) if file.stat().st_size}
    splits = {_SPLIT_WORDS[word]: [lists[word]] for word in reversed(_SPLIT_WORDS) if word in lists}
    if 'trainval' in lists:  # Training leaves out the validation images itself.
        splits['train'] = [lists['trainval']]
    return {'train': [folder]} | splits


def _named_splits(folder: Path) -> Splits:
    """Sort the annotation files of a folder by the split that their paths name."""
    for pattern in ('labels/det_20/*', 'annotations/*', '*', '*/*', '*/*/*'):
        files = [
            file
            for file in sorted(folder.glob(pattern))
            if not any(part.startswith(('.', '__MACOSX')) for part in file.relative_to(folder).parts)
        ]
        sources = [file for file in files if _may_be_annotations(file)]
        if not sources:
            xml_folders = {file.parent for file in files if file.suffix.lower() == '.xml'}
            sources = sorted(each.parent if each.name.lower() == 'annotations' else each for each in xml_folders)
        if sources:
            break
    splits = defaultdict(list)
    for source in sources:
        words = re.findall(
            r'[a-z]+', source.relative_to(folder).as_posix().lower() if source.is_relative_to(folder) else ''
        )
        splits[next((_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS), '')].append(source)
    unnamed = splits.pop('', [])
    if unnamed and 'train' not in splits:
        splits['train'] = unnamed
    for split, found in splits.items():
        if len(found) > 1:
            raise UserError(
                f'{folder}: both {found[0]} and {found[1]} could be its {split} split. Name the files '
                'themselves, with --data and --val-data.'
            )
    return dict(splits)


def _may_be_annotations(file: Path) -> bool:
    """Tell an export's JSON files from the small ones beside them. A damaged one is for the reader to name."""
    if file.suffix.lower() != '.json' or file.name.startswith(_OTHER_COCO_TASKS) or not file.is_file():
        return False
    try:
        content = read_json(file) if file.stat().st_size < 2**20 else dict(images=None)
    except UserError:
        return True
    first = content[0] if isinstance(content, list) and content else content
    return isinstance(first, dict) and ('images' if first is content else 'name') in first

"""BDD100K's ``det_20`` labels: a JSON list of frames."""

from collections.abc import Sequence
from pathlib import Path

from .limits import blaming
from .locate import locate_images
from .records import Annotations, Box, ImageRecord, make_box

CLASSES = (
    'pedestrian',
    'rider',
    'car',
    'truck',
    'bus',
    'train',
    'motorcycle',
    'bicycle',
    'traffic light',
    'traffic sign',
)
# The benchmark scores these three as regions to ignore, of the class that they resemble.
_IGNORED_AS = {'other person': 'pedestrian', 'other vehicle': 'car', 'trailer': 'truck'}


def read_bdd(frames: list, path: Path, image_folders: Sequence[Path]) -> Annotations:
    """Read parsed labels. Those without a 2D box, such as lanes, are no objects."""
    names, boxes = [], []
    for number, frame in enumerate(frames, 1):
        with blaming(path, f'frame {number}, read as BDD100K,'):
            names.append(frame['name'].strip())
            boxes.append([_read_box(label) for label in frame.get('labels') or [] if label.get('box2d')])
    paths = locate_images(names, image_folders, path)
    return Annotations([ImageRecord(file, None, each) for file, each in zip(paths, boxes, strict=True)], list(CLASSES))


def _read_box(label: dict) -> Box:
    name = label['category']
    is_crowd = name in _IGNORED_AS or (label.get('attributes') or {}).get('crowd') is True
    return make_box(_IGNORED_AS.get(name, name), [label['box2d'][key] for key in ('x1', 'y1', 'x2', 'y2')], is_crowd)

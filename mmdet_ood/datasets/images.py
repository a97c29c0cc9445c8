"""Finding and decoding image files."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image

from ..errors import UserError

IMAGE_SUFFIXES = frozenset(
    {'.jpg', '.jpeg', '.jfif', '.png', '.bmp', '.tif', '.tiff', '.webp', '.ppm', '.pgm', '.avif', '.gif'}
)
# Listed with the others, so that a phone's photos are refused by name and not skipped in silence.
_UNDECODABLE_SUFFIXES = frozenset({'.heic', '.heif'})
MAX_PIXELS = 120_000_000
MAX_ASPECT_RATIO = 200  # Beyond it, resizing can leave no pixel on the short side.
_TOO_LARGE = f'the image has more than {MAX_PIXELS:,} pixels. Scale it down.'


class ImageHeader(NamedTuple):
    """The (width, height) of an image as it is stored, and as its EXIF orientation shows it."""

    stored: tuple[int, int]
    upright: tuple[int, int]


def walk_files(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder in a fixed order, without hidden ones and macOS's leftovers."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # A link may lead back up.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(('.', '__MACOSX')))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith('.'))


def is_image(path: Path) -> bool:
    """Whether the extension, in any letter case, is an image's."""
    suffix = path.suffix.lower()
    return suffix in IMAGE_SUFFIXES or suffix in _UNDECODABLE_SUFFIXES


def list_images(folder: Path) -> list[Path]:
    """Return the images in a folder and its subfolders."""
    return [path for path in walk_files(folder) if is_image(path)]


def check_size(source: object, width: int, height: int) -> None:
    """Refuse an image past the limits."""
    if width * height > MAX_PIXELS:
        raise UserError(f'{source}: {_TOO_LARGE}')
    if max(width, height) > MAX_ASPECT_RATIO * min(width, height):
        raise UserError(f'{source}: at {width}x{height}, the image is over {MAX_ASPECT_RATIO} times as long as wide.')


def read_header(path: str | Path) -> ImageHeader:
    """Read an image's size without decoding it, and refuse one past the limits."""
    if Path(path).suffix.lower() in _UNDECODABLE_SUFFIXES:
        raise UserError(f'{path}: HEIC images cannot be read. Convert it to JPEG.')
    try:
        with warnings.catch_warnings():
            warnings.simplefilter('ignore')  # Pillow warns of sizes below our own limit.
            with Image.open(path) as image:
                width, height = image.size
                # The base class's method, because PNG's own decodes the whole image.
                orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Image.DecompressionBombError as error:
        raise UserError(f'{path}: {_TOO_LARGE}') from error
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, 'strerror', None) or 'it is damaged, or not an image'
        raise UserError(f'{path}: cannot read the image: {reason}.') from error
    check_size(path, width, height)
    return ImageHeader((width, height), (height, width) if orientation in (5, 6, 7, 8) else (width, height))


def read_image(path: str | Path, upright: bool = True) -> np.ndarray:
    """Return 8-bit BGR pixels (H, W, 3), turned by the EXIF orientation if ``upright``."""
    read_header(path)
    flags = cv2.IMREAD_COLOR | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    # Through NumPy, because cv2.imread cannot open non-ASCII paths on Windows.
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None:
        raise UserError(f'{path}: cannot read the image: it is damaged or cut short.')
    return pixels

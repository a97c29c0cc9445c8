"""Writing pictures as a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..errors import UserError
from ..files import replacing


@contextmanager
def film(path: Path, frames_per_second: float) -> Iterator[Callable[[Image.Image], None]]:
    """Yield a function that appends a picture to an MP4 file."""
    writer = cv2.VideoWriter()
    with replacing(path) as partial:

        def append(picture: Image.Image) -> None:
            codec = cv2.VideoWriter.fourcc(*'mp4v')
            if not (writer.isOpened() or writer.open(str(partial.absolute()), codec, frames_per_second, picture.size)):
                raise UserError(f'{path}: cannot write a video of {picture.width}x{picture.height}.')
            writer.write(np.ascontiguousarray(np.asarray(picture)[..., ::-1]))

        try:
            yield append
        finally:
            writer.release()

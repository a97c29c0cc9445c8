"""Decoding videos, one frame at a time."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ..errors import UserError
from .images import check_size

VIDEO_SUFFIXES = frozenset({'.mp4', '.m4v', '.mov', '.avi', '.mkv', '.webm', '.mpg', '.mpeg', '.wmv', '.mts', '.3gp'})


def is_video(path: Path) -> bool:
    """Whether the extension, in any letter case, is a video's."""
    return path.suffix.lower() in VIDEO_SUFFIXES


class Video:
    """The upright BGR frames of a video file, for one iteration."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Absolute, so that FFmpeg cannot take the start of the name for a protocol.
        self._capture = cv2.VideoCapture(str(path.absolute()))
        if not self._capture.isOpened():
            raise UserError(f'{path}: cannot read the video: it is damaged, or its codec is unknown.')
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        check_size(
            path,
            *(int(self._capture.get(each)) for each in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)),
        )
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.frames_per_second = rate if 0 < rate < 1000 else 25.0

    def __len__(self) -> int:
        return max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __iter__(self) -> Iterator[np.ndarray]:
        stated, count = len(self), 0
        try:
            while (frame := self._capture.read())[0]:
                count += 1
                yield frame[1]
        finally:
            self._capture.release()
        # Some containers only estimate their length.
        if count < max(0.9 * stated - 1, 1):
            raise UserError(f'{self.path}: the video is damaged or cut short: {count} of {stated} frames were read.')

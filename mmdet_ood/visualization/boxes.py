"""Drawing detections and their verdicts."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import matplotlib
import numpy as np
from mmengine.structures import InstanceData
from PIL import Image, ImageDraw, ImageFont

UNKNOWN_COLOUR = (230, 25, 45)
# Blues and greens, so that red means one thing.
_KNOWN_COLOURS = ((0, 114, 220), (0, 140, 70), (0, 135, 150), (70, 70, 210), (85, 130, 0), (20, 80, 130))
_MIN_LONG_SIDE = 512


def draw_detections(pixels: np.ndarray, detections: InstanceData, classes: Sequence[str]) -> Image.Image:
    """Draw on a copy of BGR pixels. A small image is enlarged by a whole factor, so that labels can be read."""
    picture = Image.fromarray(np.ascontiguousarray(pixels[..., ::-1]))
    zoom = -(-_MIN_LONG_SIDE // max(picture.size))
    if zoom > 1:
        picture = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(picture)
    font = _font(max(14, max(picture.size) // 60))
    stroke = max(2, max(picture.size) // 300)

    fields = (detections.scores, detections.bboxes * zoom, detections.labels, detections.is_ood)
    rows = sorted(zip(*(field.tolist() for field in fields), strict=True))  # The most confident end up on top.
    colours = [UNKNOWN_COLOUR if row[3] else _KNOWN_COLOURS[row[2] % len(_KNOWN_COLOURS)] for row in rows]
    for (_, box, _, _), colour in zip(rows, colours, strict=True):
        draw.rectangle(box, outline=colour, width=stroke)
    for (score, box, label, is_ood), colour in zip(rows, colours, strict=True):
        text = 'unknown' if is_ood else f'{classes[label]} ({score:.0%})'.replace('\n', ' ')
        width, height = font.getlength(text) + 2 * stroke, font.size * 1.3
        left, top = max(min(box[0], picture.width - width), 0), max(box[1] - height, 0)
        draw.rectangle((left, top, left + width, top + height), fill=colour)
        draw.text((left + stroke, top + height / 2), text, fill='white', font=font, anchor='lm')
    return picture


@lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont:
    # matplotlib's font is on every machine that has mmdet, and unlike OpenCV's it goes beyond ASCII.
    return ImageFont.truetype(Path(matplotlib.get_data_path(), 'fonts', 'ttf', 'DejaVuSans.ttf'), size)

"""Pictures."""

from .boxes import UNKNOWN_COLOUR, draw_detections
from .folder import PictureFolder

__all__ = ['UNKNOWN_COLOUR', 'PictureFolder', 'draw_detections']

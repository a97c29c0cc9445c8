"""Annotation files, as tools export them."""

from .records import Annotations, Box, ImageRecord
from .source import read_annotations

__all__ = ['Annotations', 'Box', 'ImageRecord', 'read_annotations']

"""Readers, splits and the digit scenes."""

from .annotated import AnnotatedImages
from .digits import DigitScenes
from .known_and_ood import KnownAndOOD
from .transforms import LoadPhoto

__all__ = ['AnnotatedImages', 'DigitScenes', 'KnownAndOOD', 'LoadPhoto']

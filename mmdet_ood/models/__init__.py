"""Detectors, method necks, RoI heads and losses, registered in mmdet's ``MODELS``."""

from . import detectors, losses, necks, roi_heads

__all__ = ['detectors', 'losses', 'necks', 'roi_heads']

"""Using a calibrated model."""

from .inferencer import OODInferencer

__all__ = ['OODInferencer']

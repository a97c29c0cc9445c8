"""Training, calibration, testing and checkpoints."""

from ..upstream.precision import CpuAmpOptimWrapper
from .hooks import FiniteLossHook
from .loop import ResumableTrainLoop

__all__ = ['CpuAmpOptimWrapper', 'FiniteLossHook', 'ResumableTrainLoop']

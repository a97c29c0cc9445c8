"""Training, calibration, testing and checkpoints."""

from ..upstream.precision import CpuAmpOptimWrapper
from .hooks import EasyOutliersHook, FiniteLossHook
from .loop import ResumableTrainLoop
from .plug_in import PlugInHook

__all__ = ['CpuAmpOptimWrapper', 'EasyOutliersHook', 'FiniteLossHook', 'PlugInHook', 'ResumableTrainLoop']

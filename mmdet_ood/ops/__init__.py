"""Pure tensor functions, with no registry and no config."""

from .precision import at_least_fp32, full_precision
from .roi_table import RoITable, build_roi_table, flatten_levels

__all__ = ['RoITable', 'at_least_fp32', 'build_roi_table', 'flatten_levels', 'full_precision']

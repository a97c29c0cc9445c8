"""Metrics in NumPy, and a thin mmengine metric over them."""

from .metric import OODMetric
from .ood import ood_metrics, threshold_at_recall
from .precision_recall import PrecisionTables, precision_tables
from .results import ImageResult
from .summary import summarise

__all__ = [
    'ImageResult',
    'OODMetric',
    'PrecisionTables',
    'ood_metrics',
    'precision_tables',
    'summarise',
    'threshold_at_recall',
]

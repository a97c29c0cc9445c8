"""Metrics in NumPy, and thin mmengine metrics over them."""

from .incremental import incremental_metrics
from .metric import IncrementalMetric, OODMetric, OpenSetMetric
from .ood import ood_metrics, threshold_at_recall, threshold_to_store
from .open_set import flagged_as_unknown, open_set_metrics
from .precision_recall import PrecisionTables, precision_tables
from .results import ImageResult
from .summary import summarise

__all__ = [
    'ImageResult',
    'IncrementalMetric',
    'OODMetric',
    'OpenSetMetric',
    'PrecisionTables',
    'flagged_as_unknown',
    'incremental_metrics',
    'ood_metrics',
    'open_set_metrics',
    'precision_tables',
    'summarise',
    'threshold_at_recall',
    'threshold_to_store',
]

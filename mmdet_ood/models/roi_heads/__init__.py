from .bbox_head import OODBBoxHead
from .decomposed import DecomposedClassifier
from .extractor import TableRoIExtractor
from .mixture import BottleneckMixture
from .record import RoIFeatures, RoIRecord
from .roi_head import OODRoIHead

__all__ = [
    'BottleneckMixture',
    'DecomposedClassifier',
    'OODBBoxHead',
    'OODRoIHead',
    'RoIFeatures',
    'RoIRecord',
    'TableRoIExtractor',
]

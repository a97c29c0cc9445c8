from .bbox_head import C4BBoxHead, OODBBoxHead, SteppedBBoxHead
from .decomposed import DecomposedClassifier
from .extractor import TableRoIExtractor
from .mixture import BottleneckMixture
from .open_set_head import CosineClassifier, OpenSetBBoxHead
from .record import RoIFeatures, RoIRecord
from .roi_head import OODRoIHead

__all__ = [
    'BottleneckMixture',
    'C4BBoxHead',
    'CosineClassifier',
    'DecomposedClassifier',
    'OODBBoxHead',
    'OODRoIHead',
    'OpenSetBBoxHead',
    'RoIFeatures',
    'RoIRecord',
    'SteppedBBoxHead',
    'TableRoIExtractor',
]

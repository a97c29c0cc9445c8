from .bbox_head import OODBBoxHead
from .extractor import TableRoIExtractor
from .record import RoIFeatures, RoIRecord
from .roi_head import OODRoIHead

__all__ = ['OODBBoxHead', 'OODRoIHead', 'RoIFeatures', 'RoIRecord', 'TableRoIExtractor']

from .ood_rcnn import OODFasterRCNN
from .scored import Calibration, ScoredDetector

__all__ = ['Calibration', 'OODFasterRCNN', 'ScoredDetector']

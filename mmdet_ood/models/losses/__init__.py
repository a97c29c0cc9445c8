from .base import RoILoss
from .consistency import ConsistencyLoss
from .phase import MapDivergenceLoss, PhaseLoss
from .uncertainty import UncertaintyLoss

__all__ = ['ConsistencyLoss', 'MapDivergenceLoss', 'PhaseLoss', 'RoILoss', 'UncertaintyLoss']

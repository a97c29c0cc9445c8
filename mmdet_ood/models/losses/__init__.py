from .base import RoILoss
from .consistency import ConsistencyLoss
from .discrepancy import DiscrepancyLoss
from .phase import MapDivergenceLoss, PhaseLoss
from .siren import SirenLoss
from .uncertainty import UncertaintyLoss
from .vos import VOSLoss

__all__ = [
    'ConsistencyLoss',
    'DiscrepancyLoss',
    'MapDivergenceLoss',
    'PhaseLoss',
    'RoILoss',
    'SirenLoss',
    'UncertaintyLoss',
    'VOSLoss',
]

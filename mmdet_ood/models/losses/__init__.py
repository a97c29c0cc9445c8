from .base import RoILoss
from .consistency import ConsistencyLoss
from .discrepancy import DiscrepancyLoss
from .distillation import Distillation
from .instance_contrast import InstanceContrastiveLoss
from .known_or_virtual import KnownOrVirtualLoss
from .phase import MapDivergenceLoss, PhaseLoss
from .siren import SirenLoss
from .uncertainty import UncertaintyLoss
from .unknown_probability import UnknownProbabilityLoss
from .vos import VOSLoss

__all__ = [
    'ConsistencyLoss',
    'DiscrepancyLoss',
    'Distillation',
    'InstanceContrastiveLoss',
    'KnownOrVirtualLoss',
    'MapDivergenceLoss',
    'PhaseLoss',
    'RoILoss',
    'SirenLoss',
    'UncertaintyLoss',
    'UnknownProbabilityLoss',
    'VOSLoss',
]

"""Scorers, one a file. A higher score means more familiar."""

from .base import (
    NOT_AN_OBJECT,
    SCORERS,
    Examples,
    Scorer,
    UnsuitableError,
    build_scorer,
    describe_kept,
    leaves_of,
    suitable_scorers,
)
from .confidence import ConfidenceScorer
from .energy import EnergyScorer
from .godin import GeneralizedOdinScorer
from .gram import GramScorer
from .knn import KNNScorer
from .mahalanobis import MahalanobisScorer
from .max_logit import MaxLogitScorer
from .mpd_head import PhaseHeadScorer
from .msp import SoftmaxScorer
from .odin import OdinScorer
from .outlier_head import OutlierHeadScorer
from .relative_mahalanobis import RelativeMahalanobisScorer
from .safe import SafeScorer
from .scene import Scene
from .siren_knn import SirenKNNScorer
from .siren_vmf import SirenVMFScorer
from .standardised_sum import SumScorer
from .tib_head import BottleneckHeadScorer
from .unknown_class import UnknownClassScorer
from .verifier import Verifier
from .vim import ViMScorer

__all__ = [
    'NOT_AN_OBJECT',
    'SCORERS',
    'BottleneckHeadScorer',
    'ConfidenceScorer',
    'EnergyScorer',
    'Examples',
    'GeneralizedOdinScorer',
    'GramScorer',
    'KNNScorer',
    'MahalanobisScorer',
    'MaxLogitScorer',
    'OdinScorer',
    'OutlierHeadScorer',
    'PhaseHeadScorer',
    'RelativeMahalanobisScorer',
    'SafeScorer',
    'Scene',
    'Scorer',
    'SirenKNNScorer',
    'SirenVMFScorer',
    'SoftmaxScorer',
    'SumScorer',
    'UnknownClassScorer',
    'UnsuitableError',
    'Verifier',
    'ViMScorer',
    'build_scorer',
    'describe_kept',
    'leaves_of',
    'suitable_scorers',
]

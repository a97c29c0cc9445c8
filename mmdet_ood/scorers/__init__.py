"""Scorers, one a file. A higher score means more familiar."""

from .base import SCORERS, Scene, Scorer, build_scorer
from .energy import EnergyScorer
from .msp import SoftmaxScorer

__all__ = ['SCORERS', 'EnergyScorer', 'Scene', 'Scorer', 'SoftmaxScorer', 'build_scorer']

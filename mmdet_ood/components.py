"""Importing this registers every component. Configs name it in ``custom_imports``."""

from . import datasets, engine, evaluation, models, scorers
from .upstream import hub_weights

__all__ = ['datasets', 'engine', 'evaluation', 'hub_weights', 'models', 'scorers']

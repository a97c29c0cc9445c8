"""Importing this registers every component. Configs name it in ``custom_imports``."""

from . import datasets, engine, evaluation, models, scorers
from .upstream import config_inheritance, hub_weights

__all__ = ['config_inheritance', 'datasets', 'engine', 'evaluation', 'hub_weights', 'models', 'scorers']

"""Checking a config that came from a checkpoint.

mmengine's registries import any dotted name that they are asked for, and mmcv passes the type of an NMS to
``eval``. So such a config may name registered components only.
"""

import re
import sys
from importlib.util import find_spec
from typing import Any

from mmdet.registry import MODELS, TASK_UTILS, TRANSFORMS
from mmengine.registry import Registry

from ..errors import UserError

# Values of 'type' that mmdet's models and transforms look up in tables of their own.
_PLAIN_TYPES = frozenset({'nms', 'soft_nms', 'RoIAlign', 'RoIPool', 'Compose'})
# Modules whose components run, import or load what their arguments name. One tracker calls `eval`.
_UNSAFE_MODULES = re.compile(r'^mmdet\..*(track|\.mot\.|\.reid\.|language_models)')
_UNSAFE_TYPES = frozenset({'Albu'})
_LOADING_KEYS = frozenset({'init_cfg', 'pretrained'})
_UNSAFE_KEYS = frozenset({'teacher_config', 'teacher_ckpt', 'backend_args', 'file_client_args'})


def vetted(config: Any, source: str, key: str = '') -> Any:
    """Return a copy of a model or pipeline config that is safe to build, without its initial weights."""
    if isinstance(config, list | tuple):
        return type(config)(vetted(item, source, key) for item in config)
    if not isinstance(config, dict):
        return config
    for name in _UNSAFE_KEYS.intersection(config):
        if config[name]:
            raise UserError(f'{source}: its config sets {name}, which could load or run other files.')
    if config.get('_scope_') not in (None, 'mmdet', 'mmengine'):
        raise UserError(f'{source}: its config names the scope {config["_scope_"]!r}, which would be imported.')
    for name in [value for field, value in config.items() if _would_be_resolved(field, value)]:
        if _is_registered(name):
            continue
        raise UserError(
            f'{source}: its config names {name!r} (in {key}), which is not a registered component. '
            'If it is your own, pass --import MODULE.'
        )
    return {name: vetted(item, source, name) for name, item in config.items() if name not in _LOADING_KEYS}


def without_initial_weights(config: Any) -> Any:
    """Return a copy of a trusted model config that downloads nothing, for when full weights follow."""
    if isinstance(config, list | tuple):
        return type(config)(without_initial_weights(item) for item in config)
    if not isinstance(config, dict):
        return config
    return {name: without_initial_weights(item) for name, item in config.items() if name not in _LOADING_KEYS}


def _would_be_resolved(field: str, value: Any) -> bool:
    """Fields such as ``resize_type`` also reach a registry. Most others like it hold a harmless word."""
    if field == 'type' or not field.endswith('type') or not isinstance(value, str):
        return field == 'type'
    return not value.isidentifier() or value in sys.modules or find_spec(value) is not None


def _is_registered(name: Any) -> bool:
    if not isinstance(name, str):
        return False
    name = name.removeprefix('mmdet.')
    if name in _UNSAFE_TYPES or not name.isidentifier():
        return False
    return name in _PLAIN_TYPES or any(_holds(registry, name) for registry in (MODELS, TASK_UTILS, TRANSFORMS))


def _holds(registry: Registry | None, name: str) -> bool:
    if registry is None:
        return False
    registry.import_from_location()
    if name in registry.module_dict:
        return not _UNSAFE_MODULES.search(registry.module_dict[name].__module__)
    return _holds(registry.parent, name)

"""Loading a config, and the changes that the command line makes to it."""

import difflib
import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.dist import master_only
from mmengine.registry import init_default_scope

from ..console import say
from ..errors import UserError
from ..files import replacing
from ..resources import config_root

_RECIPE_KEYS = (
    'model',
    'train_dataloader',
    'train_cfg',
    'optim_wrapper',
    'param_scheduler',
    'incremental',
    'load_from',
)
_WATCHERS = ('FiniteLossHook', 'EasyOutliersHook')


def shipped_configs() -> dict[str, Path]:
    """Return the project's configs by bare name, from the installed package or the checkout."""
    return {path.stem: path for path in sorted(config_root().glob('*/*.py')) if path.parent.name != '_base_'}


def load_config(name: str, options: dict[str, Any] | None = None) -> Config:
    """Load a config file, or a shipped config by its bare name, and apply ``--cfg-options``."""
    path: Path | None = Path(name)
    if not Path(name).is_file():
        shipped, stem = shipped_configs(), Path(name).name.removesuffix('.py')
        # A path as the docs give it also works away from the checkout.
        path = shipped.get(stem) if Path(name).parts[:1] == ('configs',) or Path(name).name == name else None
        if path is None:
            close = difflib.get_close_matches(stem, shipped, n=3) or shipped
            raise UserError(f'{name}: no such config. The shipped ones include {", ".join(close)}.')
    try:
        cfg = Config.fromfile(str(path))
        cfg.merge_from_dict(options or {})
    except Exception as error:  # A config is the user's Python, and can raise anything.
        raise UserError(f'{path}: cannot load the config: {type(error).__name__}: {error}') from error
    if 'model' not in cfg:
        raise UserError(f'{path}: the config has no `model`.')
    init_default_scope('mmdet')
    return cfg


def default_work_dir(cfg: Config) -> str:
    """Return the config's ``work_dir``, or else MMDetection's default."""
    return cfg.get('work_dir') or str(Path('work_dirs', Path(cfg.filename).stem))


@master_only
def dump_config(cfg: Config) -> None:
    """Write the whole config into its work directory."""
    path = Path(cfg.work_dir, Path(cfg.filename or 'config.py').name)
    if path.resolve() != Path(cfg.filename or '').resolve():  # It may be the config that is running.
        with replacing(path) as partial:
            cfg.dump(str(partial))


def default_scorer(cfg: Config) -> dict:
    """Return the config's scorer. One that names none, as MMDetection's own, gets the one that measures best."""
    return cfg.get('scorer') or dict(type='verifier')


def recipe_digest(config: dict) -> str:
    """Return a short hash of what decides a training's result, but for the seed."""
    recipe = {key: config.get(key) for key in _RECIPE_KEYS}
    recipe['custom_hooks'] = [each for each in config.get('custom_hooks') or () if each.get('type') not in _WATCHERS]
    return hashlib.blake2b(json.dumps(recipe, sort_keys=True, default=repr).encode(), digest_size=6).hexdigest()


def get_num_classes(model: dict) -> int | None:
    """Return how many classes a model config predicts."""
    return max((part['num_classes'] for part in _class_aware_parts(model)), default=None)


def set_num_classes(model: dict, classes: Sequence[str]) -> None:
    """Resize every part of a model config that has a ``num_classes``, but for the class-blind RPN."""
    for part in _class_aware_parts(model):
        part['num_classes'] = len(classes)


def scale_schedule(cfg: Config, max_iters: int) -> None:
    """Stretch or shrink the schedule, with its warm-up, decay steps and the losses' start steps."""
    if 'max_iters' not in cfg.train_cfg:
        raise UserError(f'{cfg.filename}: --max-iters needs a schedule in iterations, and this one is in epochs.')
    factor = max_iters / cfg.train_cfg.max_iters
    cfg.train_cfg.max_iters = max_iters
    if logger := cfg.get('default_hooks', {}).get('logger'):  # A short run shows its losses too.
        logger['interval'] = min(logger.get('interval', 10), max(max_iters // 10, 1))
    schedulers = list(_dicts(cfg.get('param_scheduler')))
    for scheduler in schedulers:
        for key in {'begin', 'end', 'T_max', 'step_size'}.intersection(scheduler):
            scheduler[key] = max(round(scheduler[key] * factor), int(key != 'begin'))
        if 'milestones' in scheduler:
            scheduler['milestones'] = [max(round(step * factor), 1) for step in scheduler['milestones']]
        if 'end' in scheduler:
            # A linear warm-up divides by its length less one.
            scheduler['end'] = max(scheduler['end'], scheduler.get('begin', 0) + 2)
    for part in _dicts([cfg.model, cfg.get('custom_hooks')]):
        for key in {'start_iter', 'ramp_iters'}.intersection(part):
            part[key] = round(part[key] * factor)


def follow_recipe(cfg: Config, processes: int, accumulate: int, auto_scale_lr: bool) -> None:
    """Stretch a schedule in iterations, so that smaller batches still see as many images as the recipe's."""
    recipe = (cfg.get('auto_scale_lr') or {}).get('base_batch_size')
    factor = recipe / (cfg.train_dataloader.batch_size * processes) if auto_scale_lr and recipe else accumulate
    if factor != 1 and 'max_iters' in cfg.train_cfg:
        before = cfg.train_cfg.max_iters
        scale_schedule(cfg, math.ceil(before * factor / accumulate) * accumulate)
        say(f"To see the recipe's number of images, training takes {cfg.train_cfg.max_iters} iterations, not {before}.")


def _class_aware_parts(model: dict) -> list[dict]:
    parts = _dicts({key: value for key, value in model.items() if key != 'rpn_head'})
    return [part for part in parts if isinstance(part.get('num_classes'), int)]


def _dicts(config: Any) -> Iterator[dict]:
    if isinstance(config, dict):
        yield config
        config = list(config.values())
    if isinstance(config, list | tuple):
        for item in config:
            yield from _dicts(item)

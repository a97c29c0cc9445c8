"""The options that commands share, and acting on them."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from ..upstream.opencv import require_opencv

if TYPE_CHECKING:
    import torch
    from mmengine.config import Config


def positive_int(text: str) -> int:
    """Parse a count."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'{text!r} is not a positive whole number')
    return int(text)


def seed_number(text: str) -> int:
    """Parse a seed."""
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f'{text!r} is not a whole number from 0 to {2**32 - 1}')
    return int(text)


def fraction(text: str) -> float:
    """Parse a share above 0, up to 1."""
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f'{text!r} is not above 0 and at most 1')
    return float(text)


def add_imports(parser: argparse.ArgumentParser) -> None:
    """Add ``--import``. With no other runtime option, a command runs in one process on the CPU."""
    parser.add_argument(
        '--import',
        dest='imports',
        action='append',
        default=[],
        metavar='MODULE',
        help='import a module that registers your own scorer or model; repeatable',
    )
    parser.set_defaults(launcher='none', device='cpu')


def add_runtime(parser: argparse.ArgumentParser, distributed: bool = False) -> None:
    """Add the options that say where and with what code a command runs."""
    add_imports(parser)
    parser.add_argument('--device', default=None, help='cpu, cuda or cuda:N; by default a GPU if there is one')
    if distributed:
        parser.add_argument('--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'], default='none')
        parser.add_argument('--local-rank', '--local_rank', type=int, help='set by the launcher')


def add_amp(parser: argparse.ArgumentParser) -> None:
    """Add ``--amp``."""
    parser.add_argument('--amp', action='store_true', help='mixed precision: fp16 on a GPU, bf16 on a CPU that has it')


def add_config(parser: argparse.ArgumentParser) -> None:
    """Add the config, and the options that change it and its data."""
    parser.add_argument('config', help='a config file, or the bare name of a shipped one')
    parser.add_argument(
        '--data',
        metavar='PATH',
        help='a VOC-style folder, a COCO JSON or a folder of COCO splits: the known data',
    )
    parser.add_argument('--val-data', metavar='PATH', help='the known images to calibrate on')
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action='extend',
        default=[],
        metavar='KEY=VALUE',
        help='override config entries, as in MMDetection',
    )


def add_scorer(parser: argparse.ArgumentParser, help_text: str) -> None:
    """Add the options that choose a scorer."""
    parser.add_argument('--scorer', metavar='NAME', help=f'such as verifier, energy, knn or energy+knn; {help_text}')
    parser.add_argument(
        '--encoder', metavar='NAME_OR_FOLDER', help="the verifier's timm model; by default DINOv2 ViT-S/14"
    )


def scorer_config(name: str | None, encoder: str | None) -> dict | None:
    """Return the scorer that ``--scorer`` and ``--encoder`` ask for, if they do."""
    if not (name or encoder):
        return None
    parts = [dict(type=part) for part in (name or 'verifier').split('+')]
    if encoder:
        if dict(type='verifier') not in parts:
            raise UserError(f'--encoder is for the verifier, and the scorer is {name}.')
        parts[parts.index(dict(type='verifier'))]['encoder'] = encoder
    return parts[0] if len(parts) == 1 else dict(type='sum', scorers=parts)


def check_output(option: str, path: str | None, suffixes: tuple[str, ...], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output file that could not be written or would replace an input."""
    if path is None:
        return
    if suffixes and Path(path).suffix not in suffixes:
        raise UserError(f'{option} {path}: the name must end in {suffixes[0]}.')
    if Path(path).is_dir() or Path(path).resolve() in [Path(each).resolve() for each in inputs if each]:
        raise UserError(f'{option} {path}: that is a folder, or an input of this command. Name a new file.')
    Path(path).parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def runtime(args: argparse.Namespace) -> Iterator[torch.device]:
    """Register all components, join the launcher's processes, and yield the device."""
    # mmengine and mmdet use deprecated parts of torch and setuptools, which is nothing a user can act on.
    for category in (FutureWarning, DeprecationWarning, UserWarning):
        warnings.filterwarnings('ignore', category=category, module=r'(mm(engine|cv|det)|torch|pkg_resources)\b')
    warnings.filterwarnings('ignore', message='pkg_resources is deprecated')
    require_opencv()
    from ..upstream.distributed import pick_device, process_group

    importlib.import_module('..components', __package__)
    if args.imports:
        sys.path.append(os.getcwd())
    for module in args.imports:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise UserError(f'--import {module}: {error}.') from error
    if getattr(args, 'local_rank', None) is not None:
        os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    device = pick_device(args.device)
    with process_group(args.launcher, device):
        yield device


def parse_cfg_options(pairs: list[str]) -> dict:
    """Parse ``--cfg-options`` as MMDetection does."""
    from mmengine.config import DictAction

    parsed = argparse.Namespace()
    try:
        DictAction([], 'options')(None, parsed, pairs)
    except (ValueError, AssertionError) as error:
        raise UserError(f'--cfg-options takes KEY=VALUE pairs, and got: {" ".join(pairs)}') from error
    return parsed.options


def read_config(args: argparse.Namespace) -> Config:
    """Load the config, with ``--cfg-options``."""
    from ..engine.config import load_config

    return load_config(args.config, parse_cfg_options(args.cfg_options))

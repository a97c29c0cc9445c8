"""The options that commands share, and acting on them."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..errors import UserError

if TYPE_CHECKING:
    import torch
    from mmengine.config import Config


def positive_int(text: str) -> int:
    """Parse a count."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'{text!r} is not a positive whole number')
    return int(text)


def fraction(text: str) -> float:
    """Parse a share above 0, up to 1."""
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f'{text!r} is not above 0 and at most 1')
    return float(text)


def add_runtime(parser: argparse.ArgumentParser, distributed: bool = False) -> None:
    """Add the options that say where and with what code a command runs."""
    parser.add_argument('--device', help='cpu, cuda or cuda:N; by default a GPU if there is one')
    parser.add_argument(
        '--import',
        dest='imports',
        action='append',
        default=[],
        metavar='MODULE',
        help='import a module that registers your own scorer or model; repeatable',
    )
    parser.set_defaults(launcher='none')
    if distributed:
        parser.add_argument('--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'], default='none')
        parser.add_argument('--local-rank', '--local_rank', type=int, help='set by the launcher')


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


@contextmanager
def runtime(args: argparse.Namespace) -> Iterator[torch.device]:
    """Register all components, join the launcher's processes, and yield the device."""
    # mmengine and mmdet use deprecated parts of torch and setuptools, which is nothing a user can act on.
    for category in (FutureWarning, DeprecationWarning, UserWarning):
        warnings.filterwarnings(
            'ignore', category=category, module=r'(mm(engine|cv|det)|torch|pkg_resources)\b'
        )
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


def read_config(args: argparse.Namespace) -> Config:
    """Load the config, with ``--cfg-options``."""
    from mmengine.config import DictAction

    from ..engine.config import load_config

    parsed = argparse.Namespace()
    try:
        DictAction([], 'options')(None, parsed, args.cfg_options)
    except (ValueError, AssertionError) as error:
        raise UserError(
            f'--cfg-options takes KEY=VALUE pairs, and got: {" ".join(args.cfg_options)}'
        ) from error
    return load_config(args.config, parsed.options)

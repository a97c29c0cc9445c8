"""Reading checkpoints as data. mmengine unpickles whatever a file holds, or fails under ``weights_only``."""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from mmengine.utils import digit_version
from torch import Tensor

from ..errors import UserError


class _Inert:
    """Stands in for the objects in a stock checkpoint's training log. Making or filling one does nothing."""

    def __init__(self, *args: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


_DAMAGED = 'it is damaged, or no checkpoint'
_STOCK_NAMES = (
    'mmengine.logging.history_buffer.HistoryBuffer',
    'builtins.getattr',
    'numpy.ndarray',
    'numpy.dtype',
    *(f'numpy.{core}.multiarray.{name}' for core in ('core', '_core') for name in ('_reconstruct', 'scalar')),
)


def _allowing_stock_entries() -> AbstractContextManager:
    if digit_version(torch.__version__) < digit_version('2.6'):
        return nullcontext()
    return torch.serialization.safe_globals([(_Inert, name) for name in _STOCK_NAMES])


@contextmanager
def guarded_loading(source: object) -> Iterator[None]:
    """Make every ``torch.load`` in the block refuse a file that holds anything but tensors and plain values."""
    try:
        # The variable also reaches mmengine's own calls, and torch versions whose default is unsafe.
        with _allowing_stock_entries(), patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD='1'):
            os.environ.pop('TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD', None)
            yield
    except pickle.UnpicklingError as error:
        name = re.search(r'(?:GLOBAL|Unsupported class) (\S+)', str(error))
        reason = f'it holds a pickled {name[1]}, which could run code' if name else _DAMAGED
        raise UserError(f'{source}: cannot read the checkpoint: {reason}.') from error


def load_plain(path: str | Path) -> Any:
    """Load a torch file onto the CPU, as data."""
    try:
        with guarded_loading(path):
            return torch.load(path, map_location='cpu', weights_only=True)
    except UserError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f'{path}: cannot read the checkpoint: {error.strerror}.') from error
    except Exception as error:  # What torch raises for a damaged file depends on where the damage is.
        raise UserError(f'{path}: cannot read the checkpoint: {_DAMAGED}.') from error


def to_plain(value: Any) -> Any:
    """Convert what mmengine saves (NumPy numbers, ``ConfigDict``, ``Counter``) for ``load_plain``."""
    if isinstance(value, dict):
        return {to_plain(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(to_plain(item) for item in value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.detach().cpu() if isinstance(value, Tensor) else value

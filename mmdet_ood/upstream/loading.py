"""Reading checkpoints as data. mmengine unpickles whatever a file holds, or fails under ``weights_only``."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import UserError


def load_plain(path: str | Path) -> Any:
    """Load a torch file onto the CPU, and refuse one that holds anything but tensors and plain values."""
    try:
        return torch.load(path, map_location='cpu', weights_only=True)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f'{path}: cannot read the checkpoint: {error.strerror}.') from error
    except Exception as error:  # What torch raises for a damaged file depends on where the damage is.
        name = re.search(r'GLOBAL (\S+)', str(error)) if isinstance(error, pickle.UnpicklingError) else None
        reason = (
            f'it holds a pickled {name[1]}, which could run code'
            if name
            else 'it is damaged, or no checkpoint'
        )
        raise UserError(f'{path}: cannot read the checkpoint: {reason}.') from error


def to_plain(value: Any) -> Any:
    """Convert what mmengine saves (NumPy numbers, ``ConfigDict``, ``Counter``) for ``load_plain``."""
    if isinstance(value, dict):
        return {to_plain(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(to_plain(item) for item in value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.detach().cpu() if isinstance(value, Tensor) else value

"""Keeping boxes, spectra, scores and losses out of half precision."""

import torch
from torch import Tensor


def at_least_fp32(tensor: Tensor) -> Tensor:
    """Widen half precision, and leave float64 as it is."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def full_precision(like: Tensor) -> torch.autocast:
    """Return a context that suspends autocast on the tensor's device."""
    return torch.autocast(like.device.type, enabled=False)

"""Mixed precision on the CPU, which mmengine's ``AmpOptimWrapper`` refuses, and for stock detectors."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import torch
from mmdet.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from torch import Tensor, nn


def cpu_has_bf16() -> bool:
    """Whether the processor has bf16 instructions. Emulated bf16 is slower than fp32."""
    probes = ('_is_avx512_bf16_supported', '_is_amx_tile_supported')
    return any(getattr(torch.cpu, probe, bool)() for probe in probes)


def autocast(device: torch.device, enabled: bool) -> torch.autocast:
    """Return what ``--amp`` means on a device: fp16 on a GPU, bf16 on a CPU that has it, and else fp32."""
    return torch.autocast(device.type, enabled=enabled and (device.type != 'cpu' or cpu_has_bf16()))


@contextmanager
def half_precision_features(detector: Any, device: torch.device, enabled: bool) -> Iterator[None]:
    """Confine autocast to a stock detector's backbone and neck. Its heads would decode boxes in half precision."""

    def extract_feat(inputs: Tensor) -> Any:
        with autocast(device, True):
            maps = type(detector).extract_feat(detector, inputs)
        return tuple(level.float() for level in maps)

    with autocast(device, False), patch.object(detector, 'extract_feat', extract_feat) if enabled else nullcontext():
        yield


@OPTIM_WRAPPERS.register_module()
class CpuAmpOptimWrapper(OptimWrapper):
    """Runs the forward pass under bf16 autocast, whose range needs no loss scaling."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast('cpu', torch.bfloat16):
            yield

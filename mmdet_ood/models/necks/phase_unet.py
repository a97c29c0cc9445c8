"""The U-Net of MPD's reverse processes. Shapes are those of ``ops.spectra``."""

from contextlib import nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...ops import at_least_fp32, full_precision
from ...ops.spectra import Size, mix_channels, to_maps, to_spectrum


class PhaseUNet(nn.Module):
    """Three convolutions down and three up, told the step by a learned bias.

    The outermost two are 1x1, so they commute with the Fourier transform. ``narrow`` and ``widen`` apply them
    to spectra, and each step transforms only ``width`` channels instead of all of them.
    """

    def __init__(self, channels: int, width: int, steps: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(channels, width, 1, bias=False)
        self.step_bias = nn.Parameter(torch.zeros(steps, width))
        self.down1 = nn.Conv2d(width, width, 3, stride=2, padding=1)
        self.down2 = nn.Conv2d(width, width, 3, stride=2, padding=1)
        self.up2 = nn.Conv2d(width, width, 3, padding=1)
        self.up1 = nn.Conv2d(width, width, 3, padding=1)
        self.head = nn.Conv2d(width, channels, 1)

    def narrow(self, spectrum: Tensor) -> Tensor:
        """Apply the first layer."""
        with full_precision(spectrum):
            return mix_channels(self.stem.weight.flatten(1), spectrum)

    def forward(self, narrow: Tensor, size: Size, step: int) -> Tensor:
        """Apply the inner layers at step 1..T. The result has one more channel, a map of ones."""
        maps = to_maps(narrow, size).contiguous(memory_format=torch.channels_last)
        full = F.silu(maps + self.step_bias[step - 1, :, None, None])
        # On the CPU, a strided bf16 convolution of a map one cell wide gives garbage gradients (torch 2.14).
        with full_precision(full) if size[1] <= 2 else nullcontext():
            half = F.silu(self.down1(full))
            quarter = F.silu(self.down2(half))
            half = half + F.interpolate(F.silu(self.up2(quarter)), size=half.shape[2:])
            full = full + F.interpolate(F.silu(self.up1(half)), size=size)
        spectrum = to_spectrum(at_least_fp32(full))
        ones = torch.zeros_like(spectrum[:, :, :1])
        ones[0, ..., 0, 0] = (size[0] * size[1]) ** 0.5
        return torch.cat([spectrum, ones], dim=2)

    def widen(self, narrow: Tensor, modulation: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """Apply the last layer, and with it a channel-wise scale and shift (Eq. 4)."""
        weight, bias = self.head.weight.flatten(1), self.head.bias
        assert bias is not None
        if modulation is not None:
            scale, shift = modulation
            weight, bias = weight * scale[:, None], bias * scale + shift
        with full_precision(narrow):
            return mix_channels(torch.cat([weight, bias[:, None]], dim=1), narrow)

"""Amplitude and phase of real maps, on the half spectrum.

Shapes: N images, C channels, H x W cells, V = W // 2 + 1 spectrum columns. A spectrum is a real tensor
(2, N, C, H, V) that holds the real and the imaginary plane, because arithmetic on planes is vectorised.
Transforms are orthonormal.

The spectrum of a real map is real in up to four *real bins*, where the frequency is its own negative. The
phase there is 0 or +π. Everywhere else the phase is an odd function of the frequency.
"""

from typing import Any

import torch
from torch import Tensor

Size = tuple[int, int]


def to_spectrum(maps: Tensor) -> Tensor:
    """Transform maps (N, C, H, W)."""
    return torch.view_as_real(torch.fft.rfft2(maps.contiguous(), norm='ortho')).movedim(-1, 0).contiguous()


def to_maps(spectrum: Tensor, size: Size) -> Tensor:
    """Invert ``to_spectrum``."""
    return torch.fft.irfft2(torch.complex(*spectrum.unbind()), s=size, norm='ortho')


def real_bins(size: Size) -> tuple[slice, slice]:
    """Return the rows and columns of the real bins: zero, and the middle of an even side."""
    rows, columns = (slice(0, side // 2 + 1, side if side % 2 else side // 2) for side in size)
    return rows, columns


def column_multiplicity(size: Size, like: Tensor) -> Tensor:
    """Return (V,): for how many columns of the full spectrum each column stands."""
    multiplicity = like.new_full((size[1] // 2 + 1,), 2)
    multiplicity[real_bins(size)[1]] = 1
    return multiplicity


def mix_channels(weight: Tensor, spectrum: Tensor) -> Tensor:
    """Apply a 1x1 convolution (C', C). It commutes with the transform."""
    planes = spectrum.flatten(0, 1).flatten(2)
    mixed = torch.bmm(weight.expand(len(planes), -1, -1), planes)
    return mixed.view(*spectrum.shape[:2], len(weight), *spectrum.shape[3:])


def phase_of(spectrum: Tensor, size: Size) -> Tensor:
    """Return the phase (N, C, H, V). Its gradient is finite where the spectrum is zero."""
    return _Phase.apply(spectrum, size)


def from_polar(amplitude: Tensor, phase: Tensor) -> Tensor:
    """Return the spectrum of an amplitude, which gets no gradient, and a phase."""
    return _Polar.apply(amplitude, phase)


class _Phase(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, spectrum: Tensor, size: Size) -> Tensor:
        ctx.save_for_backward(spectrum)
        phase = torch.atan2(spectrum[1], spectrum[0])
        # Rounding would decide between +π and -π.
        bins = (..., *real_bins(size))
        phase[bins] = (spectrum[0][bins] < 0).to(phase.dtype) * torch.pi
        return phase

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (spectrum,) = ctx.saved_tensors
        real, imaginary = spectrum
        floor = real.new_full((), torch.finfo(real.dtype).eps)
        scale = torch.addcmul(floor, real, real).addcmul_(imaginary, imaginary)
        torch.div(grad, scale, out=scale)
        result = torch.empty_like(spectrum)
        torch.mul(imaginary, scale, out=result[0]).neg_()
        torch.mul(real, scale, out=result[1])
        return result, None


class _Polar(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, amplitude: Tensor, phase: Tensor) -> Tensor:
        spectrum = phase.new_empty(2, *phase.shape)
        torch.cos(phase, out=spectrum[0])
        torch.sin(phase, out=spectrum[1])
        ctx.save_for_backward(spectrum.mul_(amplitude))
        return spectrum

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        (spectrum,) = ctx.saved_tensors
        return None, (grad[1] * spectrum[0]).addcmul_(grad[0], spectrum[1], value=-1)

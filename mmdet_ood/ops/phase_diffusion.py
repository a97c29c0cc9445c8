"""MPD's forward process (Eq. 1), exactly, on the half spectrum. Shapes are those of ``spectra``.

A phase is the sum of an odd part and an even part, which at first is non-zero in the real bins alone.
Averaging keeps the two apart, and the real part of the inverse transform has the spectrum
A·cos(even)·exp(i·odd).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from .spectra import Size, column_multiplicity, phase_of, real_bins, to_spectrum


class SplitPhase(NamedTuple):
    """The odd and the even part of a phase, each (N, C, H, V)."""

    odd: Tensor
    even: Tensor


# (P_0, map size, increasing step numbers t) -> each P_t
Degradation = Callable[[SplitPhase, Size, range], list[SplitPhase]]


@dataclass(frozen=True)
class Diffused:
    """What the forward process hands to the reverse ones."""

    amplitude: Tensor  # A
    final_amplitude: Tensor  # with final_phase, the spectrum of F_T
    final_phase: Tensor
    # P_t - P_(t+1) for t = 0 .. T-1, as far as the phase of a real map can match it...
    lost_phases: list[Tensor]
    # ...and the squared norm of the rest, summed over t. It is a constant of the phase losses.
    unmatchable: Tensor


@torch.no_grad()
def diffuse(maps: Tensor, degrade: Degradation, steps: int, with_targets: bool) -> Diffused:
    """Degrade the phase of maps (N, C, H, W). Without targets, skip the intermediate steps."""
    size = (maps.shape[2], maps.shape[3])
    bins = (..., *real_bins(size))
    spectrum = to_spectrum(maps)
    amplitude = (spectrum[0] * spectrum[0]).addcmul_(spectrum[1], spectrum[1]).sqrt_()
    odd = phase_of(spectrum, size)
    even = torch.zeros_like(odd)
    even[bins] = odd[bins]
    odd[bins] = 0
    source = SplitPhase(odd, even)
    phases = degrade(source, size, range(1 if with_targets else steps, steps + 1))

    lost_phases, unmatchable = [], maps.new_zeros(())
    for before, after in pairwise([source, *phases] if with_targets else []):
        lost, lost_even = before.odd - after.odd, before.even - after.even
        lost[bins] = lost_even[bins]
        lost_even[bins] = 0
        lost_phases.append(lost)
        unmatchable += lost_even.square_().sum(dim=(0, 1, 2)) @ column_multiplicity(size, maps)
    return Diffused(amplitude, phases[-1].even.cos().mul_(amplitude), phases[-1].odd, lost_phases, unmatchable)


def average_phase(phase: SplitPhase, size: Size, steps: range, *, kernel_size: int, sigma: float) -> list[SplitPhase]:
    """Average with a normalised, periodic Gaussian. Any number of steps is one separable product."""
    rows, columns = real_bins(size)
    seeds = phase.even[..., rows, columns].flatten(2)
    results = []
    for step in steps:
        blur = _blur_matrices(size, kernel_size, sigma, step, phase.odd.dtype, phase.odd.device)
        vertical = blur.vertical @ phase.odd
        # The missing half is the stored one, mirrored and negated. Only its edges are within reach.
        mirrored = vertical[..., blur.edge_columns].flip(2).roll(1, dims=2)
        odd = (vertical @ blur.horizontal).flatten(0, 2)
        odd.addmm_(mirrored.flatten(0, 2), blur.from_mirror, alpha=-1)
        results.append(SplitPhase(odd.view_as(vertical), (seeds @ blur.from_real_bins).view_as(vertical)))
    return results


def add_phase_noise(phase: SplitPhase, size: Size, steps: range, *, std: float, seed: int | None) -> list[SplitPhase]:
    """Add Gaussian noise at each step, odd so that the map stays real.

    With a seed, every image gets the same noise, so that a prediction depends on its image alone.
    """
    odd = phase.odd
    generator = None if seed is None else torch.Generator(odd.device).manual_seed(seed)
    shape = (len(odd) if seed is None else 1, odd.shape[1], *size)
    results = []
    for step in range(1, steps.stop):
        white = torch.randn(shape, generator=generator, dtype=odd.dtype, device=odd.device)
        odd = odd + to_spectrum(white)[1] * (std * 2**0.5)
        if step in steps:
            results.append(SplitPhase(odd, phase.even))
    return results


def gaussian_taps(kernel_size: int, sigma: float) -> Tensor:
    """Return one side of the separable kernel, normalised, in float64."""
    return (-(torch.arange(kernel_size) - kernel_size // 2).double().square() / (2 * sigma**2)).softmax(dim=0)


class _Blur(NamedTuple):
    vertical: Tensor  # (H, H)
    horizontal: Tensor  # (V, V)
    edge_columns: Tensor  # (E,), the columns whose mirror images reach the stored half
    from_mirror: Tensor  # (E, V)
    from_real_bins: Tensor  # (real bins, H·V)


@lru_cache(maxsize=1024)
def _blur_matrices(
    size: Size, kernel_size: int, sigma: float, steps: int, dtype: torch.dtype, device: torch.device
) -> _Blur:
    height, width = size
    stored = width // 2 + 1
    vertical, horizontal = (_circulant(side, kernel_size, sigma).matrix_power(steps) for side in size)
    horizontal = horizontal[:, :stored]
    missing = stored + horizontal[stored:].any(dim=1).nonzero()[:, 0]
    rows, columns = real_bins(size)
    from_real_bins = torch.einsum('ah,bv->abhv', vertical[rows], horizontal[columns])
    return _Blur(
        vertical.to(device, dtype),
        horizontal[:stored].to(device, dtype),
        (width - missing).to(device),
        horizontal[missing].to(device, dtype),
        from_real_bins.reshape(-1, height * stored).to(device, dtype),
    )


def _circulant(side: int, kernel_size: int, sigma: float) -> Tensor:
    shifts = torch.arange(kernel_size) - kernel_size // 2
    taps = gaussian_taps(kernel_size, sigma)
    identity = torch.eye(side, dtype=torch.float64)
    return torch.stack([tap * identity.roll(int(by), 0) for tap, by in zip(taps, shifts, strict=True)]).sum(0)

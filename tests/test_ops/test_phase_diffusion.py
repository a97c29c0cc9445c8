from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mmdet_ood.ops.phase_diffusion import add_phase_noise, average_phase, diffuse
from mmdet_ood.ops.spectra import from_polar, phase_of, to_maps, to_spectrum
from tests.literal import mpd as literal

sizes = st.tuples(st.integers(1, 23), st.integers(1, 23))


@given(size=sizes, steps=st.integers(1, 5), kernel_size=st.sampled_from([1, 3, 5, 7]), with_targets=st.booleans())
def test_the_half_spectrum_gives_the_full_one_exactly(size, steps, kernel_size, with_targets):
    torch.manual_seed(0)
    maps = torch.randn(2, 3, *size, dtype=torch.float64)
    amplitude, phase = literal.amplitude_and_phase(maps)
    for _ in range(steps):
        phase = literal.gaussian_average(phase, kernel_size, 0.8)
    diffused = diffuse(maps, partial(average_phase, kernel_size=kernel_size, sigma=0.8), steps, with_targets)
    averaged = to_maps(from_polar(diffused.final_amplitude, diffused.final_phase), size)
    assert_close(averaged, literal.ifft(phase, amplitude), atol=1e-11, rtol=0)


@given(size=sizes)
def test_noise_changes_the_phase_and_keeps_the_amplitude(size):
    torch.manual_seed(0)
    maps = torch.randn(2, 3, *size, dtype=torch.float64)
    diffused = diffuse(maps, partial(add_phase_noise, std=0.5, seed=None), 4, with_targets=True)
    noisy = to_maps(from_polar(diffused.final_amplitude, diffused.final_phase), size)
    assert_close(torch.fft.fft2(noisy).abs(), torch.fft.fft2(maps).abs())
    assert max(size) <= 2 or not torch.allclose(noisy, maps)


def test_each_step_adds_noise_of_the_stated_size():
    torch.manual_seed(0)
    diffused = diffuse(torch.randn(2, 8, 40, 41), partial(add_phase_noise, std=0.3, seed=None), 3, True)
    assert [lost.std().item() for lost in diffused.lost_phases] == pytest.approx([0.3] * 3, rel=0.03)


def test_the_phase_of_a_blank_map_has_a_finite_gradient():
    maps = torch.zeros(1, 2, 6, 6, requires_grad=True)
    phase_of(to_spectrum(maps), (6, 6)).sum().backward()
    assert maps.grad.isfinite().all()

"""MPD's F_T in matrix products alone, for ONNX, whose runtime fails on phase arithmetic between FFTs.

All sizes stay symbolic under tracing. Shapes are those of ``spectra``, on the full spectrum.
"""

import numpy as np
import torch
from torch import Tensor

from .phase_diffusion import gaussian_taps


def phase_averaged(maps: Tensor, kernel_size: int, sigma: float, steps: int) -> Tensor:
    """Return F_T of maps (N, C, H, W)."""
    taps = np.polynomial.polynomial.polypow(gaussian_taps(kernel_size, sigma).tolist(), steps)
    (cos_h, sin_h, blur_h, real_h), (cos_w, sin_w, blur_w, real_w) = (_matrices(side, taps) for side in maps.shape[2:])
    even, odd = maps @ cos_w, maps @ sin_w
    real = cos_h @ even - sin_h @ odd
    imaginary = -(sin_h @ even + cos_h @ odd)
    amplitude = (real * real + imaginary * imaginary).sqrt()

    # atan2, with the real bins' phase 0 or +π whatever the sign of their rounding error.
    imaginary = torch.where(real_h[:, None] & real_w, torch.zeros_like(imaginary), imaginary)
    sign = torch.where(imaginary < 0, -1.0, 1.0)
    angle = (imaginary.abs() / real.abs().clamp(min=1e-30)).atan()
    phase = blur_h @ (sign * torch.where(real < 0, torch.pi - angle, angle)) @ blur_w

    real, imaginary = amplitude * phase.cos(), amplitude * phase.sin()
    return (cos_h @ real - sin_h @ imaginary) @ cos_w - (sin_h @ real + cos_h @ imaginary) @ sin_w


def _matrices(side: int, taps: np.ndarray) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return the orthonormal DFT's two parts, the periodic blur, and which frequencies are their own negative."""
    index = torch.arange(side)
    length = (index[-1] + 1).float()
    angles = (index[:, None] * index % side).float() * (2 * torch.pi / length)
    shifts = (torch.arange(len(taps)) - len(taps) // 2) % side
    kernel = (index[:, None] == shifts).float() @ torch.from_numpy(taps).float()
    blur = kernel[(index[:, None] - index + side) % side]
    return angles.cos() / length.sqrt(), angles.sin() / length.sqrt(), blur, 2 * index % side == 0

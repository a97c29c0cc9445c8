"""The von Mises-Fisher distribution's normaliser, differentiable in its concentration."""

import math

import torch
from torch import Tensor

CONCENTRATION_RANGE = (1e-6, 1000.0)
_TERMS = 768  # The series peaks near term κ/2.


def log_normaliser(concentration: Tensor, dimensions: int) -> Tensor:
    """Return log C_d(κ) = ν·log κ - (d/2)·log 2π - log I_ν(κ), with ν = d/2 - 1.

    The Bessel function's power series has the factor (κ/2)^ν, which cancels the first term. So the result is
    finite at κ = 0.
    """
    order = dimensions / 2 - 1
    term = torch.arange(_TERMS, dtype=torch.float64, device=concentration.device)
    log_half = (concentration.double().clamp(*CONCENTRATION_RANGE) / 2).log()
    series = (2 * term * log_half[..., None] - (term + 1).lgamma() - (term + order + 1).lgamma()).logsumexp(dim=-1)
    return (order * math.log(2) - dimensions / 2 * math.log(2 * math.pi) - series).to(concentration.dtype)

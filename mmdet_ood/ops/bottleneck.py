"""The variational bottleneck that TIB applies to maps and to embeddings."""

from typing import Any

import torch
from torch import Tensor

from .precision import full_precision

INITIAL_LOG_SIGMA = -3.0  # At σ = 1 the noise would drown a new detector's features.
LOG_SIGMA_RANGE = (-10.0, 4.0)  # exp would overflow half precision not far above


def sample_gaussian(mean: Tensor, log_sigma: Tensor) -> Tensor:
    """Return mean + ε·exp(log σ), with standard normal ε."""
    return torch.addcmul(mean, _noise_like(mean), log_sigma.clamp(*LOG_SIGMA_RANGE).exp())


def sample_with_kl(mean: Tensor, log_sigma: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Return ``sample_gaussian``, and KL[N(mean, σ²), N(0, 1)] summed over ``dim``, which is kept, in at least fp32."""
    with full_precision(mean):
        return _Bottleneck.apply(mean, log_sigma, dim)


class _Bottleneck(torch.autograd.Function):
    """In half the passes over memory that autograd would take, and with only the sums in fp32."""

    @staticmethod
    def forward(ctx: Any, mean: Tensor, log_sigma: Tensor, dim: int) -> tuple[Tensor, Tensor]:
        clamped = log_sigma.clamp(*LOG_SIGMA_RANGE)
        sigma = clamped.exp()
        deviation = _noise_like(mean).mul_(sigma)
        variance = sigma.square_()
        ctx.save_for_backward(mean, deviation, variance, clamped == log_sigma)
        wide = torch.promote_types(mean.dtype, torch.float32)
        squares = torch.linalg.vector_norm(mean, dim=dim, keepdim=True, dtype=wide).square()
        spread = variance.sub(clamped, alpha=2).sum(dim, keepdim=True, dtype=wide)
        return mean + deviation, (squares + spread - mean.shape[dim]) / 2

    @staticmethod
    def backward(ctx: Any, grad_sample: Tensor, grad_kl: Tensor) -> tuple[Tensor, Tensor, None]:
        mean, deviation, variance, is_within_range = ctx.saved_tensors
        grad_kl = grad_kl.to(mean.dtype)
        grad_log_sigma = torch.addcmul(-grad_kl, variance, grad_kl).addcmul_(deviation, grad_sample)
        return torch.addcmul(grad_sample, mean, grad_kl), grad_log_sigma.mul_(is_within_range), None


def _noise_like(mean: Tensor) -> Tensor:
    # Drawn in fp32 and in memory order, the only case that torch vectorises on the CPU.
    noise = torch.empty_like(mean, dtype=torch.promote_types(mean.dtype, torch.float32))
    noise.as_strided((noise.numel(),), (1,)).normal_()
    return noise.to(mean.dtype)

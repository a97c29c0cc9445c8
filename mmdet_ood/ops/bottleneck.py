"""The variational bottleneck that TIB applies to maps and to embeddings."""

import torch
from torch import Tensor

from .precision import at_least_fp32

INITIAL_LOG_SIGMA = -3.0  # At σ = 1 the noise would drown a new detector's features.
LOG_SIGMA_RANGE = (-10.0, 4.0)  # exp would overflow half precision not far above


def sample_gaussian(mean: Tensor, log_sigma: Tensor) -> Tensor:
    """Return mean + ε·exp(log σ), with standard normal ε."""
    # Drawn in fp32 and in memory order, the only case that torch vectorises on the CPU.
    noise = torch.empty_like(mean, dtype=torch.promote_types(mean.dtype, torch.float32))
    noise.as_strided((noise.numel(),), (1,)).normal_()
    return torch.addcmul(mean, noise.to(mean.dtype), log_sigma.clamp(*LOG_SIGMA_RANGE).exp())


def kl_to_standard_normal(mean: Tensor, log_sigma: Tensor) -> Tensor:
    """Return KL[N(mean, σ²), N(0, 1)] for each element."""
    log_variance = 2 * at_least_fp32(log_sigma).clamp(*LOG_SIGMA_RANGE)
    return (at_least_fp32(mean).square() + log_variance.exp() - log_variance - 1) / 2

"""Drawing the least likely of many Gaussian samples, without drawing the others."""

import torch
import torch.nn.functional as F
from scipy.stats import chi2
from torch import Tensor


def least_likely_of(draws: int, means: Tensor, cholesky: Tensor) -> Tensor:
    """Return one point for each mean (K, D), distributed as the least likely of ``draws`` from N(mean, L·Lᵀ).

    In whitened space a sample's direction is uniform and independent of its length, and the least likely sample
    is the longest. Its squared length is the largest of ``draws`` χ² values, whose CDF is χ²'s to that power.
    """
    count, width = means.shape
    uniform = torch.rand(count, dtype=torch.float64).clamp(min=1e-300)
    lengths = chi2.isf(-(uniform.log() / draws).expm1().numpy(), width) ** 0.5
    lengths = torch.from_numpy(lengths).to(means.device, means.dtype, non_blocking=True)
    directions = F.normalize(torch.randn_like(means), dim=1)
    return means + (directions * lengths[:, None]) @ cholesky.T

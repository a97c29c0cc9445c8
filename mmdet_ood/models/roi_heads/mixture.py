"""TIB's mixture of information bottlenecks (Eqs. 3 and 4).

Shapes: N images, R RoIs, D embedding width, B branches, M width inside a branch.
"""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops import at_least_fp32, full_precision
from ...ops.bottleneck import INITIAL_LOG_SIGMA, sample_with_kl

MIN_AFFINITY = 1e-6


class _Branches(nn.Module):
    """B networks of two layers, with their weights stacked."""

    def __init__(self, channels: int, width: int, branches: int, weight_std: float, bias: float) -> None:
        super().__init__()
        self.first = nn.Linear(channels, branches * width)
        self.weight = nn.Parameter(torch.randn(branches, width, channels) * weight_std)
        self.bias = nn.Parameter(torch.full((branches, 1, channels), bias))

    def hidden(self, embeddings: Tensor) -> Tensor:
        """Return (R, B, M)."""
        return F.relu(self.first(embeddings)).unflatten(1, self.weight.shape[:2])

    def output(self, hidden: Tensor) -> Tensor:
        """Return (B, R, D)."""
        return torch.baddbmm(self.bias, hidden.transpose(0, 1), self.weight)


@MODELS.register_module()
class BottleneckMixture(nn.Module):
    """A box head's refiner: E = Σ G_i·Q_i + α·P, where each image has its own gate G.

    Args:
        channels: D.
        branches: B.
        width: M.
        kl_weight: β, for the branches' mean KL (Eq. 5).
        mean_gate: weigh all branches alike.
        alpha: a fixed α, in place of the learned sigmoid.
    """

    def __init__(
        self,
        channels: int,
        branches: int = 8,
        width: int = 256,
        kl_weight: float = 1e-4,
        mean_gate: bool = False,
        alpha: float | None = None,
    ) -> None:
        super().__init__()
        self.kl_weight, self.mean_gate, self.fixed_alpha = kl_weight, mean_gate, alpha
        # E starts near P. The positive bias makes every affinity start positive.
        self.mean = _Branches(channels, width, branches, weight_std=0.1 * width**-0.5, bias=0.1)
        self.log_sigma = _Branches(channels, width, branches, weight_std=0, bias=INITIAL_LOG_SIGMA)
        self.alpha = nn.Linear(channels, channels) if alpha is None else None
        if self.alpha is not None:
            nn.init.constant_(self.alpha.bias, 2)

    def forward(self, embeddings: Tensor, rois_per_image: Sequence[int]) -> tuple[Tensor, dict[str, Tensor]]:
        rows = [embeddings.new_ones(1, count) for count in rois_per_image]
        membership = torch.block_diag(*rows) if len(rows) > 1 else rows[0]  # (N, R); ONNX has no block_diag
        hidden = self.mean.hidden(embeddings)
        losses = {}
        if self.training:
            mean, log_sigma = (
                self.mean.output(hidden),
                self.log_sigma.output(self.log_sigma.hidden(embeddings)),
            )
            codes, divergence = sample_with_kl(mean, log_sigma, dim=2)
            codes = at_least_fp32(codes)
            with full_precision(embeddings):
                gates = self._gates(embeddings, _image_means(membership, codes), membership)
                mixed = (gates.T[..., None] * codes).sum(dim=0)
            losses['loss_roi_kl'] = divergence.sum() * (self.kl_weight / max(mean.numel(), 1))
        else:
            # The last layer is linear, so means and gates move before it, and no branch's output is formed.
            with full_precision(embeddings):
                hidden_means = _image_means(membership, at_least_fp32(hidden).flatten(1))
                code_means = self.mean.output(hidden_means.unflatten(1, hidden.shape[1:]))
                gates = self._gates(embeddings, code_means, membership)
            gated = (hidden * gates[..., None].to(hidden.dtype)).flatten(1)
            mixed = torch.addmm(gates @ self.mean.bias[:, 0], gated, self.mean.weight.flatten(0, 1))
        alpha: Any = self.fixed_alpha if self.alpha is None else self.alpha(embeddings).sigmoid()
        return mixed + embeddings * alpha, losses

    def _gates(self, embeddings: Tensor, code_means: Tensor, membership: Tensor) -> Tensor:
        """Return (R, B) from each branch's mean output (B, N, D)."""
        affinity = (code_means * _image_means(membership, embeddings)).sum(dim=2).T
        # Affinities of mixed sign could sum to zero. This is Eq. 4 wherever all are positive.
        affinity = torch.ones_like(affinity) if self.mean_gate else affinity.clamp(min=MIN_AFFINITY)
        return membership.T @ (affinity / affinity.sum(dim=1, keepdim=True))


def _image_means(membership: Tensor, values: Tensor) -> Tensor:
    """Average (..., R, D) into (..., N, D)."""
    return (membership / membership.sum(dim=1, keepdim=True).clamp(min=1)) @ values

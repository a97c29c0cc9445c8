"""MPD's losses on spectra and maps. Shapes are those of ``ops.spectra``."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops import at_least_fp32
from ...ops.spectra import Size, column_multiplicity


@MODELS.register_module()
class PhaseLoss(nn.Module):
    """The squared error of predicted phases, averaged over steps and the full spectrum (MPD Eqs. 3, 6)."""

    def __init__(self, loss_weight: float = 0.001) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(
        self,
        phases: Sequence[Tensor],
        targets: Sequence[Tensor],
        size: Size,
        unmatchable: Tensor,
        avg_factor: int,
    ) -> Tensor:
        """Compare one (N, C, H, V) a step. ``avg_factor`` counts the map elements of the whole batch."""
        multiplicity = column_multiplicity(size, unmatchable)
        errors = [_SquaredError.apply(*pair, multiplicity) for pair in zip(phases, targets, strict=True)]
        return (torch.stack(errors).sum() + unmatchable) * (self.loss_weight / (len(phases) * avg_factor))


class _SquaredError(torch.autograd.Function):
    """A weighted sum of squares, in half the passes over memory that autograd would take."""

    @staticmethod
    def forward(ctx: Any, value: Tensor, target: Tensor, weight: Tensor) -> Tensor:
        error = value - target
        weighted = error * weight
        ctx.save_for_backward(weighted)
        return error.mul_(weighted).sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return ctx.saved_tensors[0] * (2 * grad), None, None


@MODELS.register_module()
class MapDivergenceLoss(nn.Module):
    """Minus KL[outlier map, source map], over a softmax of the channels (MPD's -L_dis).

    Args:
        loss_weight: α.
        max_divergence: the nats beyond which a cell earns nothing, since the divergence is maximised.
    """

    def __init__(self, loss_weight: float = 0.001, max_divergence: float = 10.0) -> None:
        super().__init__()
        self.loss_weight, self.max_divergence = loss_weight, max_divergence

    def forward(self, outliers: Tensor, source: Tensor, avg_factor: int) -> Tensor:
        """Compare maps (N, C, H, W). ``avg_factor`` counts the map elements of the whole batch."""
        log_outliers = at_least_fp32(outliers).log_softmax(dim=1)
        log_source = at_least_fp32(source.contiguous()).log_softmax(dim=1)
        divergence = (log_outliers.exp() * (log_outliers - log_source)).sum(dim=1)
        return divergence.clamp(max=self.max_divergence).sum() * (-self.loss_weight / avg_factor)

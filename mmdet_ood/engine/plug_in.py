"""The run-time part of plugging a method into a host."""

from collections.abc import Sequence
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from torch import nn

from ..errors import UserError


@HOOKS.register_module()
class PlugInHook(Hook):
    """Decides when a plugged-in method's losses count. It knows neither the host nor the method.

    A hook runs after the optimiser has seen the model, so the method's modules come from the config. A loss that
    is off is still computed and multiplied by zero, which distributed training needs.

    Args:
        losses: their names in the log, without ``loss_``.
        phases: the phases in which they count; by default all.
        start_iter: the step of each phase from which they count.
        ramp_iters: the steps over which their weights then rise from zero.
    """

    def __init__(
        self, losses: Sequence[str], phases: Sequence[str] | None = None, start_iter: int = 0, ramp_iters: int = 0
    ) -> None:
        self.keys = [f'loss_{name}' for name in losses]
        self.phases, self.start_iter, self.ramp_iters = phases, start_iter, ramp_iters
        self.weight = 1.0

    def before_train(self, runner: Any) -> None:
        existing = list((runner.cfg.get('incremental') or {}).get('phases', ()))
        if missing := [name for name in self.phases or () if name not in existing]:
            raise UserError(f'PlugInHook: the config has no phase {missing[0]!r}. It has: {", ".join(existing)}.')
        self._handle = getattr(runner.model, 'module', runner.model).register_forward_hook(self._weigh)

    def before_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None) -> None:
        is_on = self.phases is None or runner.cfg.get('phase') in self.phases
        self.weight = is_on * min(max(runner.iter - self.start_iter + 1, 0) / max(self.ramp_iters, 1), 1)

    def after_train(self, runner: Any) -> None:
        self._handle.remove()

    def _weigh(self, model: nn.Module, inputs: Any, losses: Any) -> Any:
        if not isinstance(losses, dict):  # a validation's predictions
            return losses
        if missing := [key for key in self.keys if key not in losses]:
            raise UserError(
                f'PlugInHook: the model has no {missing[0]}. Add the method to `model`, or take that loss out of the '
                f"hook's list. The model has: {', '.join(key for key in losses if 'loss' in key)}."
            )
        return losses | {key: losses[key] * self.weight for key in self.keys}

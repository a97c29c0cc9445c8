"""Training hooks."""

import math
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..errors import UserError


@HOOKS.register_module()
class FiniteLossHook(Hook):
    """Stops at a non-finite loss and names it, before a checkpoint of the spoilt weights is written."""

    priority = 'HIGH'

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if math.isfinite(outputs['loss'].item()):
            return
        terms = [name for name, value in outputs.items() if name != 'loss' and not math.isfinite(value.item())]
        raise UserError(
            f'Training stopped at iteration {runner.iter + 1}: {", ".join(terms) or "the loss"} is not finite. '
            f'The checkpoints in {runner.work_dir} are intact. Try a lower learning rate, or --auto-scale-lr.'
        )

"""Hooks that watch a training."""

import logging
import math
from collections import deque
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.logging import print_log
from mmengine.runner import Runner

from ..errors import UserError
from ..models.losses.base import SYNTHESIS_AUROC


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


@HOOKS.register_module()
class EasyOutliersHook(Hook):
    """Says so, once, when the virtual outliers have become too easy to teach anything.

    Args:
        auroc: the mean ``synthesis_auroc`` from which they count as easy.
        window: the steps that it is averaged over.
    """

    def __init__(self, auroc: float = 0.99, window: int = 100) -> None:
        self.auroc, self.has_warned = auroc, False
        self.recent: deque[float] = deque(maxlen=window)

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if self.has_warned or SYNTHESIS_AUROC not in outputs:
            return
        self.recent.append(outputs[SYNTHESIS_AUROC].item())
        mean = sum(self.recent) / len(self.recent)
        if len(self.recent) == self.recent.maxlen and mean >= self.auroc:
            self.has_warned = True
            print_log(
                f'Synthesis has stopped teaching: over the last {len(self.recent)} steps, known objects were told '
                f'from virtual outliers with an AUROC of {mean:.3f}.',
                'current',
                logging.WARNING,
            )

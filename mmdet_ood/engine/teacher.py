"""The life of iOD's teacher."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

from mmengine.hooks import Hook

from ..errors import UserError
from ..models.losses import Distillation


class TeacherHook(Hook):
    """Distils from the model as it was when the phase began. The options are those of ``Distillation``.

    The phase's own checkpoints hold the teacher, so that each can be resumed alone. No other file does.
    """

    def __init__(self, old_labels: Sequence[int], options: dict) -> None:
        self.old_labels, self.options = old_labels, options
        self._saved: dict | None = None

    def after_load_checkpoint(self, runner: Any, checkpoint: dict) -> None:
        if runner.is_resuming and 'teacher' not in checkpoint:
            raise UserError('The checkpoint to resume from was trained without distillation, so it has no teacher.')
        self._saved = checkpoint['teacher'] if runner.is_resuming else None

    def check(self, detector: Any) -> None:
        """Refuse an option that ``Distillation`` does not have."""
        try:
            signature(Distillation).bind(detector, self.old_labels, **self.options)
        except TypeError as error:
            raise UserError(f'Cannot set up the distillation: {error}') from error

    def before_train(self, runner: Any) -> None:
        runner.detector.distillation = Distillation(runner.detector, self.old_labels, **self.options)
        if self._saved is not None:
            runner.detector.distillation.teacher.load_state_dict(self._saved)
            self._saved = None

    def before_save_checkpoint(self, runner: Any, checkpoint: dict) -> None:
        checkpoint['teacher'] = runner.detector.distillation.teacher.state_dict()

    def after_train(self, runner: Any) -> None:
        runner.detector.distillation = None

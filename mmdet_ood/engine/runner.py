"""mmengine's Runner, with checkpoints that are plain data, on a device of the user's choice."""

import logging
import re
import warnings
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import master_only
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, is_model_wrapper, revert_sync_batchnorm
from mmengine.runner import Runner, load_state_dict
from torch import nn

from ..errors import UserError
from ..upstream.loading import guarded_loading
from .checkpoint import Checkpoint, build_model, write_checkpoint
from .config import dump_config

# Lines that mmengine prints for each parameter, about its own deprecations, or that are untrue of our loop.
_CHATTER = re.compile('paramwise_options|is skipped since|FileClient|HardDiskBackend|Loads checkpoint by|Advance data')


class OODRunner(Runner):
    """Takes the ``device`` and Runner's arguments. Each checkpoint gets a copy of ``meta``."""

    def __init__(self, device: torch.device, **kwargs: Any) -> None:
        self.device = device
        self.meta: dict[str, Any] = {}
        super().__init__(**kwargs)
        self._set_console_level(kwargs.get('log_level', 'INFO') if self.rank == 0 else logging.ERROR)

    @property
    def detector(self) -> nn.Module:
        """The model without its distributed wrapper."""
        return self.model.module if is_model_wrapper(self.model) else self.model

    @property
    def is_resuming(self) -> bool:
        """Whether the checkpoint to load goes on with a training, and does not start one."""
        return self._resume

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        # The environment, the config and the hooks take a thousand lines. They go to the log file alone.
        self.logger = super().build_logger(*args, **kwargs)
        self._set_console_level(logging.ERROR)
        self.logger.handlers[0].addFilter(lambda record: not _CHATTER.search(str(record.msg)))
        return self.logger

    def build_model(self, model: dict) -> nn.Module:
        return build_model(model, self.cfg.filename)

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if self.device.type == 'cuda':
            return super().wrap_model(model_wrapper_cfg, model)
        # Runner would pick a GPU if it saw one, and gives DDP `device_ids`, which the CPU refuses.
        model = revert_sync_batchnorm(model).to(self.device)
        if not self.distributed:
            return model
        unused = self.cfg.get('find_unused_parameters', False)
        return MMDistributedDataParallel(module=model, broadcast_buffers=False, find_unused_parameters=unused)

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, meta: dict, **kwargs: Any) -> None:
        if spoilt := [name for name, value in self.detector.named_parameters() if not value.isfinite().all()]:
            raise UserError(f'Training stopped: {spoilt[0]} is not finite. The checkpoints in {out_dir} are intact.')
        hub = self.message_hub
        checkpoint = dict(
            meta=self.meta | meta,
            state_dict=self.detector.state_dict(),
            optimizer=self.optim_wrapper.state_dict(),
            # Without the logged values, which are objects, but with the list of checkpoints to prune.
            message_hub=dict(
                log_scalars={},
                runtime_info=dict(keep_ckpt_ids=hub.get_info('keep_ckpt_ids', [])),
                resumed_keys={},
            ),
        )
        self.call_hook('before_save_checkpoint', checkpoint=checkpoint)
        write_checkpoint(Path(out_dir, filename), checkpoint)

    def dump_config(self) -> None:
        dump_config(self.cfg)

    def resume(self, filename: str, *args: Any, **kwargs: Any) -> None:
        # The schedule is replayed and not loaded, so that it is right also when --max-iters has changed.
        initial = [
            {key: value for key, value in each.items() if key != 'params'} for each in self.optim_wrapper.param_groups
        ]
        super().resume(filename, resume_param_scheduler=False, map_location='cpu')
        for group, settings in zip(self.optim_wrapper.param_groups, initial, strict=True):
            group.update(settings)
        with warnings.catch_warnings():
            warnings.simplefilter('ignore')  # of a scheduler's step before the optimiser's
            for step in range(self.iter):
                for scheduler in self.param_schedulers or []:
                    if not scheduler.by_epoch or step < self.epoch:
                        scheduler.step()

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict:
        checkpoint = Checkpoint.read(filename)
        checkpoint.meta.pop('config', None)  # Runner.resume would run it as Python.
        self.call_hook('after_load_checkpoint', checkpoint=checkpoint.content)
        if self.is_resuming:
            checkpoint.load_into(self.detector)
        else:  # `load_from` starts a fine-tuning, where new parts are expected. They are listed.
            load_state_dict(self.detector, checkpoint.content['state_dict'], logger=self.logger)
        self._has_loaded = True
        return checkpoint.content

    def _init_model_weights(self) -> None:
        try:
            with guarded_loading('The initial weights in init_cfg'):
                super()._init_model_weights()
        except OSError as error:
            raise UserError(f'Cannot load the initial weights in init_cfg: {error}') from error

    def _set_console_level(self, level: int | str) -> None:
        self.logger.handlers[0].setLevel(level)

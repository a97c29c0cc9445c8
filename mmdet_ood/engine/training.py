"""Training a config, and calibrating the result."""

import math
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config, ConfigDict
from mmengine.dist import barrier, broadcast, get_world_size, is_main_process
from mmengine.utils import digit_version

from ..console import say
from ..datasets import KnownAndOOD
from ..errors import NotCalibratedError, UserError
from ..models.detectors import ScoredDetector
from ..upstream.precision import cpu_has_bf16
from ..upstream.registry_guard import without_initial_weights
from .calibration import calibrate, validation_images
from .checkpoint import Checkpoint, describe_run, save_model
from .config import default_scorer, set_num_classes
from .data import (
    build_dataset,
    config_classes,
    dataset_name,
    num_workers,
)
from .provenance import fingerprints
from .runner import OODRunner

_RUNNER_KEYS = (
    *('auto_scale_lr', 'param_scheduler', 'default_hooks', 'custom_hooks', 'load_from', 'resume'),
    *('env_cfg', 'log_processor', 'log_level', 'visualizer', 'randomness', 'launcher'),
)


def train(cfg: Config, device: torch.device, amp: bool = False) -> Path:
    """Train, calibrate, and return the path of ``model.pth``."""
    # Whatever can be wrong with the data or the scorer fails now, and not after the training.
    path = Path(cfg.work_dir, 'model.pth')
    if cfg.get('load_from') and Path(cfg.load_from).resolve() == path.resolve():
        raise UserError(f'{path}: training starts from this file, and would replace it. Use another --work-dir.')
    classes = config_classes(cfg)
    set_num_classes(cfg.model, classes)
    dataset = build_dataset(cfg.train_dataloader.dataset)
    trained = fingerprints(dataset)
    val = validation_images(cfg, trained)
    boxes = sum(len(dataset.get_data_info(index)['instances']) for index in range(len(dataset)))
    say(f'Training on {dataset_name(dataset)}: {len(dataset)} images, {boxes} boxes.')
    say(f'{len(classes)} classes: {", ".join(classes)}')
    if cfg.val_dataloader.dataset == cfg.test_dataloader.dataset:
        say(f'One split serves for validation and test, so the model calibrates on the test set: {dataset_name(val)}')
    _report_batch_size(cfg)
    if cfg.get('resume'):
        _prepare_resume(cfg, classes)

    runner = _build_runner(cfg, device, amp, dataset, val)
    runner.meta = describe_run(cfg, classes, runner.seed, trained)
    model = ScoredDetector(runner.detector, classes, default_scorer(cfg))
    for leaf in model.scorer.leaves():
        leaf.prepare()
    say(f'The full log is in {runner.log_dir}')
    runner.train()

    for buffer in runner.detector.buffers():
        broadcast(buffer)  # Each process has norm statistics of its own, and the first one's are saved.
    model.eval().scorer.attach(model.detector, len(classes))  # It may copy weights, which have changed.
    try:
        calibrate(cfg, model, val)
    except NotCalibratedError as error:
        say(f'The model is saved uncalibrated, so `detect` will refuse it. {error}')
    finally:
        if is_main_process():
            save_model(path, model, runner.meta | dict(iter=runner.iter, calibration_images=fingerprints(val)))
    barrier()
    say(f'Wrote {path}')
    return path


def _build_runner(cfg: Config, device: torch.device, amp: bool, dataset: Any, val: Any) -> OODRunner:
    options = {key: cfg[key] for key in _RUNNER_KEYS if key in cfg}
    steps = cfg.optim_wrapper.get('accumulative_counts', 1)
    if steps > 1:
        if scaling := options.get('auto_scale_lr'):  # mmengine does not count accumulated batches.
            options['auto_scale_lr'] = dict(scaling, base_batch_size=scaling['base_batch_size'] / steps)
        saver = cfg.get('default_hooks', {}).get('checkpoint') or {}
        if saver.get('by_epoch') is False:  # A checkpoint holds no half-summed gradients.
            saver['interval'] = math.ceil(saver['interval'] / steps) * steps
    if 'val_interval' in cfg.train_cfg:
        loader = dict(
            dataset=KnownAndOOD(val),
            sampler=dict(type='DefaultSampler', shuffle=False),
            num_workers=num_workers(cfg),
        )
        options |= dict(val_dataloader=loader, val_cfg={}, val_evaluator=dict(type='OODMetric'))
    return OODRunner(
        device,
        model=ConfigDict(without_initial_weights(cfg.model)) if cfg.get('resume') else cfg.model,
        work_dir=cfg.work_dir,
        train_dataloader={**cfg.train_dataloader, 'dataset': dataset},
        train_cfg=cfg.train_cfg,
        optim_wrapper=_optim_wrapper(cfg, device, amp),
        default_scope='mmdet',
        cfg=cfg,
        **options,
    )


def _optim_wrapper(cfg: Config, device: torch.device, amp: bool) -> dict:
    wrapper = ConfigDict(cfg.optim_wrapper.to_dict())
    if amp and device.type == 'cuda':
        wrapper.update(type='AmpOptimWrapper', loss_scale='dynamic')
    elif amp and device.type == 'cpu' and cpu_has_bf16():
        wrapper.type = 'CpuAmpOptimWrapper'
    elif amp:
        say('This processor has no bf16 instructions, so --amp would be slower. Training in fp32.')
    # torch's default on the CPU makes ten passes over each parameter.
    has_fused = digit_version(torch.__version__) >= digit_version('2.4')
    if device.type == 'cpu' and has_fused and wrapper.get('optimizer', {}).get('type') in ('Adam', 'AdamW'):
        wrapper.optimizer.setdefault('fused', True)
    return wrapper


def _report_batch_size(cfg: Config) -> None:
    per_process, processes = cfg.train_dataloader.batch_size, get_world_size()
    steps = cfg.optim_wrapper.get('accumulative_counts', 1)
    total = per_process * processes * steps
    accumulated = f' x {steps} accumulated steps' if steps > 1 else ''
    say(f'Total batch size: {total} ({per_process} per process x {processes}{accumulated}).')
    scaling = cfg.get('auto_scale_lr') or {}
    recipe = scaling.get('base_batch_size', total)
    if total != recipe and not scaling.get('enable'):
        batches, rest = divmod(recipe, per_process * processes)
        exact = f'--accumulate {batches}, or ' if batches > 1 and not rest else ''
        say(f"Warning: the recipe's learning rate is for a total of {recipe}. Pass {exact}--auto-scale-lr.")


def _prepare_resume(cfg: Config, classes: tuple[str, ...]) -> None:
    """Find the checkpoint to go on from, and take its seed."""
    if not isinstance(cfg.resume, str):
        # By name, because `last_checkpoint` holds an absolute path, which a moved folder outdates.
        saved = [path for path in Path(cfg.work_dir).glob('*_*.pth') if path.stem.partition('_')[2].isdigit()]
        if not saved:
            say(f'There is no checkpoint in {cfg.work_dir} to resume from. Starting afresh.')
            cfg.resume = False
            return
        for partial in Path(cfg.work_dir).glob('.partial-*.pth'):  # what a kill during a save left
            partial.unlink(missing_ok=True)
        cfg.resume = str(max(saved, key=lambda path: (path.stat().st_mtime, int(path.stem.partition('_')[2]))))
    checkpoint = Checkpoint.read(cfg.resume)
    if 'optimizer' not in checkpoint.content or 'format_version' not in checkpoint.content:
        raise UserError(f'{checkpoint.path}: it has no training state. Resume from an iter_N.pth.')
    if checkpoint.classes != classes:
        raise UserError(f'{checkpoint.path}: it was trained on other classes: {", ".join(checkpoint.classes)}.')
    cfg.merge_from_dict({'resume': True, 'load_from': checkpoint.path, 'randomness.seed': checkpoint.meta['seed']})
    say(f'Resuming from {checkpoint.path}')

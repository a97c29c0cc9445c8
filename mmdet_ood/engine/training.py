"""Training a config, and calibrating the result."""

import math
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config, ConfigDict
from mmengine.dist import barrier, get_world_size, sync_random_seed
from mmengine.utils import digit_version

from ..console import say
from ..datasets import KnownAndOOD
from ..errors import NotCalibratedError, UserError
from ..models.detectors import ScoredDetector
from ..upstream.distributed import broadcast_buffers
from ..upstream.precision import cpu_has_bf16
from ..upstream.registry_guard import without_initial_weights
from .calibration import calibrate, validation_images
from .checkpoint import Checkpoint, describe_run, save_model
from .config import default_scorer, dump_config, recipe_digest, set_num_classes
from .data import build_dataset, config_classes, dataset_name, num_workers
from .phases import Phase, new_labels, plan_phases, weights_path
from .provenance import fingerprints, known_test_images
from .resuming import find_resume_point
from .runner import OODRunner
from .task_figures import base_figures

_RUNNER_KEYS = (
    *('auto_scale_lr', 'param_scheduler', 'default_hooks', 'custom_hooks', 'load_from', 'resume'),
    *('env_cfg', 'log_processor', 'log_level', 'visualizer', 'randomness', 'launcher'),
)
_run_numbers = count()


def train(
    cfg: Config, device: torch.device, amp: bool = False, fit_schedule: Callable[[Config], None] | None = None
) -> Path:
    """Train every phase, calibrate, and return the path of ``model.pth``. ``fit_schedule`` changes each phase."""
    # Whatever can be wrong with the data or the scorer fails now, and not after the training.
    classes = config_classes(cfg)
    set_num_classes(cfg.model, classes)
    dataset = build_dataset(cfg.train_dataloader.dataset)
    trained = fingerprints(dataset)
    val = validation_images(cfg, trained)
    _report_data(cfg, dataset, classes, val)
    resumed = find_resume_point(cfg, classes)
    seed = resumed.meta['seed'] if resumed else (cfg.get('randomness') or {}).get('seed')
    cfg.merge_from_dict({'resume': False, 'randomness.seed': sync_random_seed() if seed is None else seed})
    phases = plan_phases(cfg, dataset, classes, amp)
    path = Path(cfg.work_dir, 'model.pth')
    for output in [path, *(weights_path(cfg, phase) for phase in phases[:-1])]:
        if cfg.get('load_from') and Path(cfg.load_from).resolve() == output.resolve():
            raise UserError(f'{output}: training starts from this file, and would replace it. Use another --work-dir.')
    if fit_schedule:
        for phase in phases:
            fit_schedule(phase.cfg)
    meta = describe_run(cfg, classes, cfg.randomness.seed, trained)
    meta['recipe'] = '-'.join(
        recipe_digest(phase.cfg.to_dict() | dict(load_from=cfg.get('load_from'))) for phase in phases
    )
    if cfg.get('incremental'):
        meta['incremental'] = dict(new_labels=new_labels(cfg, classes), base_mAP50={})
        dump_config(cfg)  # Each phase writes its own into its folder.
        base_splits = [val, known_test_images(cfg, trained)]

    model = None
    for phase in _remaining(phases, resumed, meta):
        if phase.name:
            say(f'\nPhase {phase.name}: {len(phase.images)} images, {phase.cfg.train_cfg.max_iters} iterations.')
        runner = _build_runner(phase, device, amp, val, has_weights=phase.cfg.resume or phase is not phases[0])
        runner.meta = meta | dict(phase=phase.name)
        if model is None:
            model = ScoredDetector(runner.detector, classes, default_scorer(cfg))
            for leaf in model.scorer.leaves():
                leaf.prepare()
        model.detector = runner.detector
        for hook in (hook for each in phases for hook in each.hooks):
            hook.check(runner.detector)
        say(f'The full log is in {runner.log_dir}')
        runner.train()
        broadcast_buffers(runner.detector)
        model.eval()
        if phase is not phases[-1]:
            if phase is phases[0]:
                figures = base_figures(cfg, model, base_splits, meta['incremental']['new_labels'])
                meta['incremental']['base_mAP50'] = figures
                say(f'The old classes have an mAP50 of {next(iter(figures.values())):.3f} on {dataset_name(val)}.')
            save_model(weights_path(cfg, phase), model, meta)
            barrier()

    assert model is not None
    model.scorer.attach(model.detector, len(classes))  # It may copy weights, which have changed.
    try:
        calibrate(cfg, model, val)
    except NotCalibratedError as error:
        say(f'The model is saved uncalibrated, so `detect` will refuse it. {error}')
    finally:
        save_model(path, model, meta | dict(iter=runner.iter, calibration_images=fingerprints(val)))
    barrier()
    say(f'Wrote {path}')
    return path


def _remaining(phases: list[Phase], resumed: Checkpoint | None, meta: dict[str, Any]) -> list[Phase]:
    """Return the phases from the interrupted one on, and take over what the earlier ones have recorded."""
    if resumed is None:
        return phases
    names, history = [phase.name for phase in phases], resumed.meta.get('incremental')
    if resumed.meta.get('phase') not in names:
        raise UserError(f'{resumed.path}: it is from a phase that this config does not have.')
    if history and history['new_labels'] != meta['incremental']['new_labels']:
        raise UserError(f'{resumed.path}: it was trained with other new classes than incremental.new_classes.')
    if history:
        meta['incremental'] = history
    phases = phases[names.index(resumed.meta.get('phase')) :]
    phases[0].cfg.merge_from_dict(dict(resume=True, load_from=resumed.path))
    return phases


def _report_data(cfg: Config, dataset: Any, classes: Sequence[str], val: Any) -> None:
    boxes = sum(len(dataset.get_data_info(index)['instances']) for index in range(len(dataset)))
    say(f'Training on {dataset_name(dataset)}: {len(dataset)} images, {boxes} boxes.')
    say(f'{len(classes)} classes: {", ".join(classes)}')
    if cfg.get('incremental'):
        say(f'The new ones: {", ".join(classes[label] for label in new_labels(cfg, classes))}')
    if cfg.val_dataloader.dataset == cfg.test_dataloader.dataset:
        say(f'One split serves for validation and test, so the model calibrates on the test set: {dataset_name(val)}')
    _report_batch_size(cfg)


def _build_runner(phase: Phase, device: torch.device, amp: bool, val: Any, has_weights: bool) -> OODRunner:
    cfg = phase.cfg
    options = {key: cfg[key] for key in _RUNNER_KEYS if key in cfg}
    options['custom_hooks'] = [*(options.get('custom_hooks') or ()), *phase.hooks]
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
        model=ConfigDict(without_initial_weights(cfg.model)) if has_weights else cfg.model,
        work_dir=cfg.work_dir,
        train_dataloader={**cfg.train_dataloader, 'dataset': phase.images},
        train_cfg=cfg.train_cfg,
        optim_wrapper=_optim_wrapper(cfg, device, amp),
        default_scope='mmdet',
        # mmengine shares the log and its state between Runners of one name.
        experiment_name=f'run_{next(_run_numbers)}',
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

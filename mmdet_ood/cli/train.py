"""Train a detector on known objects, calibrate it, and write WORK_DIR/model.pth."""

import argparse
from functools import partial

from .options import add_amp, add_config, add_runtime, positive_int, read_config, runtime, seed_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument('--work-dir', help='for checkpoints and logs; by default work_dirs/<config name>')
    parser.add_argument(
        '--max-iters', type=positive_int, metavar='N', help='scale the schedule, or each phase, to N steps'
    )
    parser.add_argument('--batch-size', type=positive_int, metavar='N', help='images per step and process')
    parser.add_argument('--seed', type=seed_number, metavar='N', help="by default the config's")
    add_amp(parser)
    parser.add_argument('--accumulate', type=positive_int, metavar='N', help='sum the gradients of N batches a step')
    parser.add_argument(
        '--auto-scale-lr',
        action='store_true',
        help='scale the learning rate and the schedule to the batch size',
    )
    parser.add_argument(
        '--resume',
        nargs='?',
        const=True,
        metavar='CHECKPOINT',
        help='go on from a checkpoint; by default the latest in the work directory',
    )
    add_runtime(parser, distributed=True)


def run(args: argparse.Namespace) -> None:
    with runtime(args) as device:
        from mmengine.dist import get_world_size

        from ..engine.config import default_work_dir, follow_recipe, scale_schedule
        from ..engine.data import use_data
        from ..engine.training import train

        cfg = read_config(args)
        use_data(cfg, args.data, args.val_data)
        overrides = {
            'work_dir': args.work_dir or default_work_dir(cfg),
            'launcher': args.launcher,
            'resume': True if args.resume == 'auto' else args.resume,
            'randomness.seed': args.seed,
            'train_dataloader.batch_size': args.batch_size,
            'optim_wrapper.accumulative_counts': args.accumulate,
            'auto_scale_lr.enable': args.auto_scale_lr or None,
        }
        cfg.merge_from_dict({key: value for key, value in overrides.items() if value is not None})
        fit_schedule = partial(scale_schedule, max_iters=args.max_iters)
        if not args.max_iters:
            batches = dict(processes=get_world_size(), accumulate=args.accumulate or 1)
            fit_schedule = partial(follow_recipe, **batches, auto_scale_lr=args.auto_scale_lr)
        train(cfg, device, args.amp, fit_schedule)

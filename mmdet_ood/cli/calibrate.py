"""Fit a scorer and its thresholds on known images, and write a checkpoint that `detect` can use."""

import argparse
from pathlib import Path

from ..errors import UserError
from .options import add_config, add_runtime, fraction, read_config, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument('checkpoint')
    parser.add_argument('--out', required=True, metavar='FILE', help='the calibrated checkpoint')
    parser.add_argument('--scorer', metavar='NAME', help="by default the config's")
    parser.add_argument('--tpr', type=fraction, default=0.95, help='the share of known detections to accept')
    parser.add_argument(
        '--score-thr', type=fraction, help='the confidence cut; by default that of the best F1'
    )
    add_runtime(parser, distributed=True)


def run(args: argparse.Namespace) -> None:
    out = Path(args.out)
    if out.is_dir() or out.resolve() in (Path(args.checkpoint).resolve(), Path(args.config).resolve()):
        raise UserError(f'--out {out}: that is a folder, or an input of this command. Name a new file.')
    with runtime(args) as device:
        from mmengine.dist import is_main_process

        from ..console import say
        from ..engine.calibration import calibrate_from_config
        from ..engine.checkpoint import Checkpoint, describe_run, save_model
        from ..engine.restore import restore_model

        cfg = read_config(args)
        checkpoint = Checkpoint.read(args.checkpoint)
        scorer = dict(type=args.scorer) if args.scorer else cfg.get('scorer') or dict(type='energy')
        model = restore_model(cfg, checkpoint, device, args.data, args.val_data, scorer)
        images = calibrate_from_config(cfg, model, checkpoint.trained_images, args.tpr, args.score_thr)
        if is_main_process():
            meta = describe_run(cfg, model.classes, checkpoint.meta.get('seed'), checkpoint.trained_images)
            save_model(out, model, meta | dict(calibration_images=images))
        say(f'Wrote {out}')

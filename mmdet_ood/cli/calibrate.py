"""Fit a scorer and its thresholds on known images, and write a checkpoint that `detect` can use."""

import argparse

from .options import (
    add_config,
    add_runtime,
    add_scorer,
    check_output,
    fraction,
    read_config,
    runtime,
    scorer_config,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument('checkpoint', help='from `train`, or from stock MMDetection')
    parser.add_argument('--out', required=True, metavar='FILE', help='the calibrated checkpoint')
    add_scorer(parser, "by default the config's, or else the verifier")
    parser.add_argument('--tpr', type=fraction, default=0.95, help='the share of known detections to accept')
    parser.add_argument('--score-thr', type=fraction, help='the confidence cut; by default that of the best F1')
    add_runtime(parser, distributed=True)


def run(args: argparse.Namespace) -> None:
    check_output('--out', args.out, (), [args.checkpoint, args.config, args.data, args.val_data])
    with runtime(args) as device:
        from ..console import say
        from ..engine.calibration import calibrate, validation_images
        from ..engine.checkpoint import Checkpoint, describe_run, save_model
        from ..engine.config import default_scorer
        from ..engine.restore import restore_model

        cfg = read_config(args)
        checkpoint = Checkpoint.read(args.checkpoint)
        scorer = scorer_config(args.scorer, args.encoder) or default_scorer(cfg)
        model = restore_model(cfg, checkpoint, device, args.data, args.val_data, scorer)
        val = validation_images(cfg, checkpoint.trained_images)
        images = calibrate(cfg, model, val, args.tpr, args.score_thr).images
        meta = describe_run(cfg, model.classes, checkpoint.meta.get('seed'), checkpoint.trained_images)
        meta |= checkpoint.history | dict(calibration_images=images)
        save_model(args.out, model, meta)
        say(f'Wrote {args.out}')

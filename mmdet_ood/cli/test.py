"""Measure mAP, and how well unknown objects are flagged; write WORK_DIR/metrics.json."""

import argparse
import re
from pathlib import Path

from ..errors import UserError
from .options import add_config, add_runtime, read_config, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument('checkpoint', help='model.pth, or an iter_N.pth, which is calibrated first')
    parser.add_argument(
        '--ood',
        action='append',
        type=_named_path,
        default=[],
        metavar='NAME=PATH',
        help="a folder of images or a COCO JSON with no known object; repeatable; replaces the config's OOD sets",
    )
    parser.add_argument('--scorer', metavar='NAME', help="calibrate this scorer in place of the checkpoint's")
    parser.add_argument('--protocol', choices=['default', 'vos'], help="by default the config's")
    parser.add_argument('--work-dir', help='for the results; by default work_dirs/<config name>')
    parser.add_argument('--out', metavar='FILE.pkl', help='also write the predictions')
    parser.add_argument('--show-dir', help='also write a picture of each image into this folder')
    add_runtime(parser, distributed=True)


def run(args: argparse.Namespace) -> None:
    if len(dict(args.ood)) < len(args.ood):
        raise UserError('--ood: two sets have the same name.')
    if args.out and Path(args.out).suffix not in ('.pkl', '.pickle'):
        raise UserError(f'--out {args.out}: the name must end in .pkl.')
    with runtime(args) as device:
        from ..engine.checkpoint import Checkpoint
        from ..engine.config import default_work_dir
        from ..engine.data import use_ood_sets
        from ..engine.restore import restore_model
        from ..engine.testing import evaluate

        cfg = read_config(args)
        cfg.work_dir = args.work_dir or default_work_dir(cfg)
        if args.protocol:
            cfg.test_evaluator = dict(type='OODMetric', protocol=args.protocol)
        checkpoint = Checkpoint.read(args.checkpoint)
        scorer = dict(type=args.scorer) if args.scorer else None
        model = restore_model(cfg, checkpoint, device, args.data, args.val_data, scorer)
        # The config's OOD sets were picked for the config's data, and may be full of the user's classes.
        if args.ood or args.data:
            use_ood_sets(cfg, dict(args.ood))
        evaluate(cfg, checkpoint, model, args.show_dir, args.out)


def _named_path(text: str) -> tuple[str, str]:
    name, _, path = text.partition('=')
    if not path or not re.fullmatch(r'[\w.+ -]+', name):
        raise argparse.ArgumentTypeError(
            f'{text!r} is not NAME=PATH, with a name of letters, digits, _ . + or -'
        )
    return name, path

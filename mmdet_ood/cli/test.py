"""Measure mAP, and how well unknown objects are flagged; write WORK_DIR/metrics.json and report.html."""

import argparse
import re

from ..errors import UserError
from .options import add_amp, add_config, add_runtime, add_scorer, check_output, read_config, runtime, scorer_config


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
    parser.add_argument(
        '--open-set',
        metavar='PATH',
        help='images with boxes on known and other objects, for WI, AOSE, mAP_K and AP_U: a COCO JSON, a VOC list or '
        "folder; replaces the config's",
    )
    add_scorer(parser, "calibrated in place of the checkpoint's; `all` compares every one that applies")
    parser.add_argument(
        '--leave-class-out',
        action='store_true',
        help='with no unknown images: treat each class in turn as unknown',
    )
    parser.add_argument('--dump', metavar='FILE.npz', help="also write each detection's logits and features")
    parser.add_argument('--protocol', choices=['default', 'vos'], help="by default the config's")
    parser.add_argument('--work-dir', help='for the results; by default work_dirs/<config name>')
    parser.add_argument('--out', metavar='FILE.pkl', help='also write the predictions')
    parser.add_argument('--show-dir', help='also write a picture of each image into this folder')
    add_amp(parser)
    add_runtime(parser, distributed=True)


def run(args: argparse.Namespace) -> None:
    if len(dict(args.ood)) < len(args.ood):
        raise UserError('--ood: two sets have the same name.')
    check_output('--out', args.out, ('.pkl', '.pickle'), [args.checkpoint])
    check_output('--dump', args.dump, ('.npz',), [args.checkpoint])
    with runtime(args) as device:
        from ..engine.checkpoint import Checkpoint
        from ..engine.config import default_work_dir
        from ..engine.data import use_ood_sets, use_open_set
        from ..engine.restore import restore_model
        from ..engine.testing import Extras, evaluate

        cfg = read_config(args)
        cfg.work_dir = args.work_dir or default_work_dir(cfg)
        if args.protocol:
            cfg.test_evaluator = dict(type='OODMetric', protocol=args.protocol)
        checkpoint = Checkpoint.read(args.checkpoint)
        is_comparing = args.scorer == 'all'
        scorer = None if is_comparing else scorer_config(args.scorer, args.encoder)
        if is_comparing and args.encoder and 'scorer' not in cfg:
            cfg.scorer = scorer_config(None, args.encoder)
        model = restore_model(cfg, checkpoint, device, args.data, args.val_data, scorer)
        model.amp = args.amp
        # The config's OOD sets were picked for the config's data, and may be full of the user's classes.
        if args.ood or args.data:
            use_ood_sets(cfg, dict(args.ood))
        if args.open_set or args.data:
            use_open_set(cfg, args.open_set)
        extras = Extras(is_comparing, args.encoder, args.leave_class_out, args.show_dir, args.out, args.dump)
        evaluate(cfg, checkpoint, model, extras)


def _named_path(text: str) -> tuple[str, str]:
    name, _, path = text.partition('=')
    if not path or not re.fullmatch(r'[\w.+ -]+', name):
        raise argparse.ArgumentTypeError(f'{text!r} is not NAME=PATH, with a name of letters, digits, _ . + or -')
    return name, path

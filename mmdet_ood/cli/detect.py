"""Find objects in images or videos and flag the unknown ones; write pictures and OUT_DIR/detections.json."""

import argparse

from .options import add_amp, add_runtime, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', help='a model.pth from `train` or `calibrate`')
    parser.add_argument('inputs', nargs='+', metavar='INPUT', help='images, videos, or folders of them')
    parser.add_argument('--out-dir', default='work_dirs/detect', help='by default %(default)s')
    parser.add_argument('--no-pictures', action='store_true', help='write detections.json alone')
    add_amp(parser)
    add_runtime(parser)


def run(args: argparse.Namespace) -> int:
    with runtime(args) as device:
        from ..apis import OODInferencer
        from ..apis.detect_files import detect_files

        inferencer = OODInferencer(weights=args.checkpoint, device=str(device), show_progress=False, amp=args.amp)
        failures = detect_files(inferencer, args.inputs, args.out_dir, pictures=not args.no_pictures)
    return int(failures > 0)

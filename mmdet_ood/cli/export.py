"""Write a calibrated model as ONNX, with id_scores and is_ood among its outputs."""

import argparse

from .options import add_imports, check_output, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', help='a model.pth from `train` or `calibrate`')
    parser.add_argument('--out', required=True, metavar='FILE.onnx')
    add_imports(parser)


def run(args: argparse.Namespace) -> None:
    check_output('--out', args.out, ('.onnx',), [args.checkpoint])
    with runtime(args):
        from ..apis.export import export_onnx

        for path in export_onnx(args.checkpoint, args.out):
            print(f'Wrote {path}')

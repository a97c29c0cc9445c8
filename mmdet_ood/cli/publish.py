"""Write stripped, hash-named weights for a static server, and record them in the model zoo."""

import argparse
from pathlib import Path

from .options import add_imports, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', help='a model.pth from `train` or `calibrate`')
    parser.add_argument('--config', required=True, metavar='NAME', help='the shipped config that the weights fit')
    parser.add_argument('--base-url', required=True, metavar='URL', help='where you will serve OUT_DIR')
    parser.add_argument('--out-dir', required=True, type=Path)
    add_imports(parser)


def run(args: argparse.Namespace) -> None:
    with runtime(args):
        from ..zoo.weights import publish

        path = publish(args.checkpoint, Path(args.config).name.removesuffix('.py'), args.base_url, args.out_dir)
    print(f'Wrote {path} and {args.out_dir / "metafile.yml"}, and added the entry to this installation.')
    print(f'Serve {args.out_dir} at {args.base_url}. On other machines, run:')
    print(f'  mmdet-ood zoo --add {args.base_url.rstrip("/")}/metafile.yml')

"""Rebuild the minivoc benchmark from the official PASCAL VOC 2007 and COCO 2017 downloads."""

import argparse
from pathlib import Path

from .options import add_imports, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--voc', type=Path, default='data/VOCdevkit', help='holds VOC2007; by default %(default)s')
    parser.add_argument(
        '--coco',
        type=Path,
        default='data/coco',
        help='holds train2017, val2017 and annotations; by default %(default)s',
    )
    parser.add_argument('--out', type=Path, default='data/minivoc', help='a new folder; by default %(default)s')
    add_imports(parser)


def run(args: argparse.Namespace) -> None:
    with runtime(args):
        from ..datasets.minivoc import build_minivoc, minivoc_ids

        build_minivoc(args.voc, args.coco, args.out, minivoc_ids())
    print(f'Wrote {args.out}')

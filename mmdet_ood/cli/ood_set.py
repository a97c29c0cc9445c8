"""Make an OOD set from COCO or OpenImages annotations, of the images that show no known class."""

import argparse
from pathlib import Path

from ..errors import UserError
from .options import add_imports, check_output, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('annotations', help="a COCO JSON, or one of OpenImages' annotation CSV files")
    known = parser.add_mutually_exclusive_group(required=True)
    known.add_argument('--config', help='take the known classes from this config')
    known.add_argument('--classes', nargs='+', metavar='NAME', help='the known classes')
    parser.add_argument('--also-exclude', nargs='+', default=[], metavar='NAME', help='further classes to leave out')
    parser.add_argument('--images', type=Path, metavar='FOLDER', help='where the images are, if not beside the file')
    parser.add_argument('--class-descriptions', type=Path, metavar='CSV', help="OpenImages' names of its labels")
    parser.add_argument('--out', required=True, metavar='FILE.json', help='a COCO file, for `test --ood NAME=FILE`')
    add_imports(parser)


def run(args: argparse.Namespace) -> None:
    check_output('--out', args.out, ('.json',), [args.annotations])
    with runtime(args):
        from ..datasets.coco_writer import write_coco
        from ..datasets.ood_set import classes_by_image, excluded_names
        from ..datasets.readers import ImageRecord
        from ..engine.config import load_config
        from ..engine.data import config_classes

        known = [*(args.classes or config_classes(load_config(args.config))), *args.also_exclude]
        images, vocabulary = classes_by_image(Path(args.annotations), args.images, args.class_descriptions)
        by_class = excluded_names(vocabulary, known)
        excluded = set().union(*by_class.values())
        kept = [path for path, names in images.items() if not names & excluded]
        print(f'Leaving out the images with: {", ".join(sorted(excluded)) or "nothing"}.')
        if absent := [name for name, names in by_class.items() if not names]:
            print(f'Warning: the annotations have no class like {", ".join(absent)}, so such objects may remain.')
        if not kept:
            raise UserError(f'{args.annotations}: none of its {len(images)} images is free of the known classes.')
        note = 'Built by rule from annotations. This is not the published hand-filtered split.'
        info = dict(description=note, excluded_classes=sorted(excluded))
        write_coco(Path(args.out), [ImageRecord(path) for path in kept], info)
        print(f'Wrote {args.out}: {len(kept)} of {len(images)} images.\n{note} Unlabelled known objects remain in it.')

"""Draw seeded open sets from VOC and COCO by OpenDet's rules, for `test --open-set`."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from .options import add_imports, check_output, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--voc', required=True, type=Path, metavar='LIST', help="VOC 2007's ImageSets/Main/test.txt")
    parser.add_argument('--coco', required=True, type=Path, metavar='JSON', help="COCO's instances_train2017.json")
    parser.add_argument('--images', type=Path, metavar='FOLDER', help="where COCO's images are, if not in its layout")
    parser.add_argument('--sets', nargs='+', metavar='NAME', help='of 20, 40, 60, 0.5n, n, 2n and 4n; by default all')
    parser.add_argument('--seed', type=int, default=0)
    parser.add_argument('--out-dir', required=True, type=Path, help='for one COCO file a set; no image is copied')
    add_imports(parser)


def run(args: argparse.Namespace) -> None:
    with runtime(args):
        from ..datasets.coco_writer import write_coco
        from ..datasets.readers import read_annotations
        from ..datasets.voc_coco import BENCHMARKS, NOT_PUBLISHED, draw_coco_images

        paths = {name: args.out_dir / f'voc_coco_{name}_seed{args.seed}.json' for name in args.sets or BENCHMARKS}
        for name, path in paths.items():
            if name not in BENCHMARKS:
                raise UserError(f'--sets: there is no set {name!r}. Choose from {", ".join(BENCHMARKS)}.')
            check_output('--out-dir', str(path), (), [args.voc, args.coco])
        voc = read_annotations(args.voc).images
        if not any(image.boxes for image in voc):
            raise UserError(f"{args.voc}: it has no boxes. Give VOC 2007's ImageSets/Main/test.txt.")
        coco = read_annotations(args.coco, args.images).images
        for name, path in paths.items():
            drawn = draw_coco_images(coco, BENCHMARKS[name], args.seed)
            # In the reference a crowd is an ordinary object.
            drawn = [replace(image, boxes=[box._replace(is_crowd=False) for box in image.boxes]) for image in drawn]
            write_coco(
                path, [*voc, *drawn], dict(description=f'A draw of VOC-COCO-{name}. {NOT_PUBLISHED}', seed=args.seed)
            )
            wanted = BENCHMARKS[name].coco_images
            print(f'Wrote {path}: {len(voc)} VOC images, and {len(drawn)} of the {wanted} COCO images asked for.')
        print(f'Each is a seeded draw. {NOT_PUBLISHED}')

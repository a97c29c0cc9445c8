"""Draw the papers' pictures for one image: MPD's maps and phases, or TIB's instance and OOD maps."""

import argparse

from ..errors import UserError
from .options import add_runtime, check_output, runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', help='of an MPD or TIB model; it need not be calibrated')
    parser.add_argument('image')
    parser.add_argument(
        '--out', default='maps.png', metavar='FILE.png', help='also .pdf or .svg; by default %(default)s'
    )
    parser.add_argument('--level', type=int, default=0, help='the level of the pyramid; by default 0, the finest')
    add_runtime(parser)


def run(args: argparse.Namespace) -> None:
    check_output('--out', args.out, ('.png', '.pdf', '.svg', '.jpg'), [args.checkpoint, args.image])
    with runtime(args) as device:
        import torch
        from mmengine.dataset import Compose, pseudo_collate

        from ..engine.checkpoint import Checkpoint
        from ..engine.data import inference_pipeline
        from ..files import replacing
        from ..visualization.feature_maps import plot_feature_maps

        checkpoint = Checkpoint.read(args.checkpoint)
        cfg = checkpoint.stored_config()
        detector = checkpoint.build(cfg, checkpoint.classes, dict(type='confidence')).to(device).detector
        if getattr(detector, 'method_neck', None) is None:
            raise UserError(f'{args.checkpoint}: the model has no method neck, so it has no such maps.')
        batch = pseudo_collate([Compose(inference_pipeline(cfg))(dict(img_path=args.image))])
        with torch.no_grad():
            inputs, (sample,) = detector.data_preprocessor(batch, False).values()
            levels = detector.extract_feat(inputs)
            if not 0 <= args.level < len(levels):
                raise UserError(f'--level {args.level}: the model has the levels 0 to {len(levels) - 1}.')
            views = detector.method_neck.views(levels[args.level])
        extent = (sample.img_shape[0] / inputs.shape[2], sample.img_shape[1] / inputs.shape[3])
        with replacing(args.out) as partial:
            plot_feature_maps(sample.pixels, views, extent).savefig(partial)
        print(f'Wrote {args.out}')

"""Train, test and detect on handwritten digits, in a few minutes and with no download."""

import argparse
from pathlib import Path

from .options import add_runtime, positive_int, runtime

CONFIG = 'faster-rcnn_tiny_mpd_digits'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--work-dir', default='work_dirs/demo', help='by default %(default)s')
    parser.add_argument('--max-iters', type=positive_int, metavar='N', help='scale the schedule to N steps')
    add_runtime(parser)


def run(args: argparse.Namespace) -> int:
    with runtime(args) as device:
        from ..apis import OODInferencer
        from ..apis.detect_files import detect_files
        from ..console import say
        from ..datasets.digits import write_digit_scenes
        from ..engine.checkpoint import Checkpoint
        from ..engine.config import load_config, scale_schedule
        from ..engine.restore import restore_model
        from ..engine.testing import Extras, evaluate
        from ..engine.training import train

        work_dir = Path(args.work_dir)
        data_root, pictures = work_dir / 'data', work_dir / 'pictures'
        datasets = [f'{split}_dataloader.dataset' for split in ('train', 'val', 'test')] + ['ood_datasets.digits']
        cfg = load_config(CONFIG, {f'{key}.data_root': str(data_root) for key in datasets})
        cfg.work_dir = str(work_dir)
        if args.max_iters:
            scale_schedule(cfg, args.max_iters)

        say('1/3  Training an MPD detector on the digits 0 to 5. It never sees a 6, 7, 8 or 9.')
        checkpoint = Checkpoint.read(train(cfg, device))
        say('\n2/3  Testing on new handwriting, and on scenes of the digits 6 to 9.')
        evaluate(cfg, checkpoint, restore_model(cfg, checkpoint, device), Extras())
        say('\n3/3  Detecting in scenes that mix all ten digits.')
        scenes = write_digit_scenes(data_root, 'mixed').parent
        inferencer = OODInferencer(weights=checkpoint.path, device=str(device), show_progress=False)
        failures = detect_files(inferencer, [scenes], pictures)
        say(f'\nDigits flagged as unknown have red boxes. The pictures are in {pictures.absolute()}')
    return int(failures > 0)

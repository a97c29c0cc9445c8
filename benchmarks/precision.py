"""How far --amp changes a model's verdicts: python -m benchmarks.precision CONFIG CHECKPOINT"""

import argparse
from copy import deepcopy

import torch
from torch.utils.data import Subset
from torchvision.ops import box_iou

import mmdet_ood.components  # noqa: F401
from mmdet_ood.datasets import KnownAndOOD
from mmdet_ood.engine.checkpoint import Checkpoint
from mmdet_ood.engine.config import load_config
from mmdet_ood.engine.data import build_for_inference, build_ood_sets
from mmdet_ood.engine.prediction import map_images
from mmdet_ood.engine.restore import restore_model
from mmdet_ood.upstream.distributed import pick_device


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('checkpoint')
    parser.add_argument('--every', type=int, default=1, metavar='N', help='take every Nth test and OOD image')
    args = parser.parse_args()
    cfg = load_config(args.config)
    model = restore_model(cfg, Checkpoint.read(args.checkpoint), pick_device())
    images = KnownAndOOD(build_for_inference(cfg, 'test'), build_ood_sets(cfg, model.classes))

    def step(batch: dict) -> torch.Tensor:
        """Return, for each confident detection in fp32, whether --amp finds it, and whether it also agrees."""
        both = []
        for model.amp in (False, True):
            both.append(model.test_step(deepcopy(batch))[0].pred_instances.cpu())
        full, half = both[0][both[0].scores >= model.calibration.score_thr], both[1]
        if not len(half):
            return torch.zeros(len(full), 2, dtype=torch.bool)
        overlap, twin = (box_iou(full.bboxes, half.bboxes) * (full.labels[:, None] == half.labels)).max(dim=1)
        return torch.stack([overlap > 0.5, (overlap > 0.5) & (full.is_ood == half.is_ood[twin])], dim=1)

    outcomes = torch.cat(map_images(Subset(images, range(0, len(images), args.every)), step, 'Comparing'))
    found, agreeing = outcomes.double().mean(dim=0).tolist()
    print(
        f'Of {len(outcomes)} confident detections, --amp finds {found:.1%}, and {agreeing:.1%} with the same verdict.'
    )


if __name__ == '__main__':
    main()

"""One side of a comparison, in a process of its own. It runs once for each line that it reads, and prints its cost."""

import argparse
import json
import logging
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import cv2
import torch
from mmengine.structures import InstanceData
from sklearn.datasets import load_sample_images

import mmdet_ood.components  # noqa: F401
from mmdet_ood.engine.checkpoint import build_model
from mmdet_ood.engine.config import load_config
from mmdet_ood.models.detectors import Calibration, ScoredDetector
from mmdet_ood.models.losses import VOSLoss
from mmdet_ood.upstream.precision import autocast
from tests.literal import vos
from tests.literal.detector import LiteralDetector, stock_twin

Step = Callable[[], Any]
OBJECTS = torch.tensor([[0.1, 0.1, 0.6, 0.9], [0.5, 0.4, 0.9, 0.8], [0.7, 0.1, 0.8, 0.25], [0.2, 0.6, 0.3, 0.7]])


def make_batch(args: argparse.Namespace) -> dict:
    """Return a photo with four objects, as the pipeline would."""
    from mmdet.structures import DetDataSample

    size = tuple(args.size)
    pixels = cv2.resize(load_sample_images().images[0][..., ::-1], size[::-1])
    meta = dict(img_shape=size, ori_shape=size, scale_factor=(1.0, 1.0), pixels=None)
    objects = InstanceData(bboxes=OBJECTS * torch.tensor(size[::-1] * 2), labels=torch.arange(4))
    return dict(
        inputs=[torch.from_numpy(pixels).permute(2, 0, 1).contiguous()] * args.batch_size,
        data_samples=[DetDataSample(metainfo=meta, gt_instances=objects) for _ in range(args.batch_size)],
    )


def fresh(batch: dict) -> dict:
    """Copy the samples, which a prediction writes into."""
    return batch | dict(data_samples=[sample.clone() for sample in batch['data_samples']])


def mmdet_step(args: argparse.Namespace) -> Step:
    """Return a step of ours, of its stock twin or of its literal version, all with the same weights."""
    method = {'plain': ''}.get(args.method, f'{args.method}_')
    cfg = load_config(f'faster-rcnn_r50_{method}voc', {'model.roi_head.bbox_roi_extractor.by_table': args.by_table})
    torch.manual_seed(0)
    model = build_model(cfg.model, cfg.filename)
    model.init_weights()
    # One class passes the score threshold on every proposal, so each side suppresses 1,000 boxes down to 100.
    model.roi_head.bbox_head.fc_cls.bias.data[0] = 6
    if args.code != 'ours':
        model = (stock_twin if args.code == 'stock' else LiteralDetector)(cfg.model, model)
    batch = make_batch(args)
    if args.task == 'inference':
        if args.code == 'ours':
            model = ScoredDetector(model, [''] * 20, 'energy')
            model.calibration = Calibration(0.5, 0, 0.95, '', 0)
        model.to(args.device).eval()
        return torch.no_grad()(lambda: model.test_step(fresh(batch)))

    def loss() -> torch.Tensor:
        data = model.data_preprocessor(fresh(batch), True)
        return model.parse_losses(model.loss(data['inputs'], data['data_samples']))[0]

    return training_step(model.to(args.device), loss)


def torchvision_step(args: argparse.Namespace) -> Step:
    """Return a step of torchvision's Faster R-CNN, with the same frozen layers and proposal counts."""
    from torchvision.models import resnet50
    from torchvision.models.detection import FasterRCNN
    from torchvision.models.detection.backbone_utils import _resnet_fpn_extractor
    from torchvision.ops import FrozenBatchNorm2d

    from mmdet_ood.upstream.hub_weights import load_hub_backbone

    torch.manual_seed(0)
    resnet = resnet50(norm_layer=FrozenBatchNorm2d)
    resnet.load_state_dict(load_hub_backbone('hf://timm/resnet50.tv_in1k'), strict=False)
    sizes = dict(min_size=min(args.size), max_size=max(args.size))
    model = FasterRCNN(_resnet_fpn_extractor(resnet, 3), 21, rpn_post_nms_top_n_train=1000, **sizes).to(args.device)
    model.roi_heads.box_predictor.cls_score.bias.data[1] = 6
    batch = make_batch(args)
    targets = [
        dict(boxes=sample.gt_instances.bboxes.to(args.device), labels=sample.gt_instances.labels.to(args.device) + 1)
        for sample in batch['data_samples']
    ]

    def images() -> list[torch.Tensor]:
        return [image.to(args.device).flip(0) / 255 for image in batch['inputs']]

    if args.task == 'inference':
        return torch.no_grad()(lambda: model.eval()(images()))
    return training_step(model, lambda: sum(model(images(), targets).values()))


def training_step(model: torch.nn.Module, loss: Step) -> Step:
    """Return forward, backward and SGD. The rate is 0, so that every repeat does the same work."""
    parameters = [each for each in model.train().parameters() if each.requires_grad]
    optimiser = torch.optim.SGD(parameters, lr=0, momentum=0.9, weight_decay=1e-4)

    def step() -> None:
        total = loss()
        with torch.autocast(total.device.type, enabled=False):
            total.backward()
            optimiser.step()
            optimiser.zero_grad()

    return step


def synthesis_step(args: argparse.Namespace) -> Step:
    """Return VOS's update of full queues by 128 features, and its draw of 20 outliers."""
    loss = VOSLoss(num_classes=20, channels=1024).to(args.device)
    features, labels = torch.randn(20000, 1024, device=args.device).relu(), torch.arange(20000, device=args.device) % 20
    if args.code == 'literal':
        return lambda: vos.outliers(*vos.gaussians(list(features.view(20, 1000, -1))), draws=10000)
    loss.queues.push(features, labels)
    return lambda: (loss.queues.push(features[:128], labels[:128]), loss.synthesise())


def peak_memory(device: str) -> float:
    """Return the most bytes held so far: the GPU's tensors, or the resident memory of the process."""
    if device != 'cpu':
        return torch.cuda.max_memory_allocated()
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == 'darwin' else 1024)


def main() -> None:
    args = argparse.Namespace(**json.loads(sys.argv[1]))
    replies = os.fdopen(os.dup(1), 'w', buffering=1)
    os.dup2(2, 1)  # The libraries print.
    logging.disable(logging.WARNING)
    warnings.simplefilter('ignore')
    imported = peak_memory(args.device)
    make = (
        synthesis_step if args.task == 'synthesis' else torchvision_step if args.code == 'torchvision' else mmdet_step
    )
    step = make(args)
    for _ in sys.stdin:
        start = time.perf_counter()
        with autocast(torch.device(args.device), args.amp):
            step()
        if args.device != 'cpu':
            torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        print(json.dumps([seconds, peak_memory(args.device) - imported]), file=replies)


if __name__ == '__main__':
    main()

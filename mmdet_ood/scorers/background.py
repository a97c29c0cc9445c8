"""Boxes of a training image that show no annotated object. Shapes: B boxes."""

import torch
from torch import Tensor
from torchvision.ops import box_area

from .scene import Scene


def is_background(scene: Scene, boxes: Tensor) -> Tensor:
    """Return whether each box (B, 4), in the original image's pixels, avoids every annotated object."""
    truth = torch.cat([scene.sample.gt_instances.bboxes, scene.sample.ignored_instances.bboxes]).to(boxes.device)
    overlaps = torch.minimum(boxes[:, None, 2:], truth[:, 2:]) - torch.maximum(boxes[:, None, :2], truth[:, :2])
    overlaps = overlaps.clamp(min=0).prod(dim=2)
    return ((overlaps < 0.1 * box_area(boxes)[:, None]) & (overlaps < 0.3 * box_area(truth))).all(dim=1)


def random_background(scene: Scene) -> Tensor:
    """Return (1, 4), a seeded random box of the background; or (0, 4) if none is found."""
    draws = torch.rand(2, 20, 2, generator=torch.Generator().manual_seed(scene.sample.position))
    image_size = torch.tensor(scene.pixels.shape[1::-1])
    sizes = image_size * 0.1 * 7 ** draws[0]  # from a tenth to seven tenths of each side
    starts = (image_size - sizes) * draws[1]
    boxes = torch.cat([starts, starts + sizes], dim=1)
    return boxes[is_background(scene, boxes)][:1].to(scene.detections.bboxes.device)

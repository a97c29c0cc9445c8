"""Cutting boxes out of an image at one size, in matrix products alone, so that the step exports to ONNX.

Shapes: D boxes, S pixels a side of a crop, H x W pixels of the image.
"""

import torch
from torch import Tensor


def crop_boxes(image: Tensor, boxes: Tensor, size: int) -> Tensor:
    """Resample boxes (D, 4) of an image (H, W, 3) to (D, 3, S, S), bicubic with antialiasing.

    Beyond the image, the edge pixels repeat.
    """
    height, width = image.shape[0], image.shape[1]
    rows = _resampler(boxes[:, 1], boxes[:, 3], height, size)
    columns = _resampler(boxes[:, 0], boxes[:, 2], width, size)
    strips = (rows.reshape(-1, height) @ image.reshape(height, -1)).reshape(-1, size, width, 3)
    return strips.permute(0, 3, 1, 2) @ columns.transpose(1, 2)[:, None]


def _resampler(start: Tensor, end: Tensor, length: int, size: int) -> Tensor:
    """Return the weights (D, S, length) of Keys' cubic, widened where the crop shrinks the image."""
    step = ((end - start) / size)[:, None, None]
    pixels = torch.arange(length, device=start.device).to(start.dtype)
    centres = start[:, None, None] + step * (torch.arange(size, device=start.device)[:, None] + 0.5) - 0.5
    centres = torch.minimum(centres.clamp(min=0), pixels[-1])
    x = ((pixels - centres).abs() / step.clamp(min=1)).clamp(max=2)
    weights = torch.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    return weights / weights.sum(dim=2, keepdim=True)

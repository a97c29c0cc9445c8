"""The test pipeline's bilinear resizing, in the integer arithmetic of OpenCV and Pillow.

ONNX's own Resize rounds differently, and MPD's phase turns one grey level into other boxes.
"""

import torch
from torch import Tensor


def resize_like_opencv(image: Tensor, size: Tensor) -> Tensor:
    """Resize uint8 (H, W, 3) to the (height, width) in ``size``."""
    old = torch._shape_as_tensor(image)
    columns, column_weights = _opencv_taps(old[1], size[1], snap_to_edges=True)
    rows, row_weights = _opencv_taps(old[0], size[0], snap_to_edges=False)
    across = (image[:, columns].int() * column_weights[:, :, None]).sum(dim=2, dtype=torch.int32)
    terms = _shifted(_shifted(across, 4)[rows] * row_weights[:, :, None, None], 16)
    return _shifted(terms.sum(dim=1, dtype=torch.int32) + 2, 2)


def resize_like_pillow(image: Tensor, size: Tensor) -> Tensor:
    """The same, with Pillow's antialiasing."""
    across = _pillow_pass(image.transpose(0, 1), size[1]).transpose(0, 1)
    return _pillow_pass(across, size[0])


def _shifted(values: Tensor, bits: int) -> Tensor:
    return torch.div(values, 2**bits, rounding_mode='floor')


def _opencv_taps(old: Tensor, new: Tensor, snap_to_edges: bool) -> tuple[Tensor, Tensor]:
    position = ((torch.arange(new).double() + 0.5) * (old.double() / new.double()) - 0.5).float()  # type: ignore[call-overload]
    if snap_to_edges:
        position = torch.minimum(position.clamp(min=0), (old - 1).float())
    low = position.floor()
    weights = (torch.stack([1 - (position - low), position - low], dim=1) * 2048).round().int()
    return torch.minimum(torch.stack([low, low + 1], dim=1).long().clamp(min=0), old - 1), weights


def _pillow_pass(image: Tensor, new: Tensor) -> Tensor:
    """Resize the first axis."""
    old = torch._shape_as_tensor(image)[0]
    scale = old.double() / new.double()
    support = scale.clamp(min=1)
    centres = (torch.arange(new).double()[:, None] + 0.5) * scale  # type: ignore[call-overload]
    taps = (centres - support + 0.5).floor().long() + torch.arange(support.ceil().long() * 2 + 1)  # type: ignore[call-overload]
    weights = (1 - ((taps.double() + 0.5 - centres) / support).abs()).clamp(min=0) * ((taps >= 0) & (taps < old))
    weights = (weights / weights.sum(dim=1, keepdim=True) * 2**22 + 0.5).floor().int()
    samples = image[torch.minimum(taps.clamp(min=0), old - 1)].int()
    return _shifted((samples * weights[:, :, None, None]).sum(dim=1, dtype=torch.int32) + 2**21, 22)

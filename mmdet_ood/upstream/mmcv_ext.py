"""A stand-in for mmcv's compiled ops.

``import mmdet.models`` needs ``mmcv._ext``, which mmcv-lite lacks, and compiled mmcv has no wheels for
current torch. Detectors mostly need NMS and RoIAlign, and torchvision has both.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from ..errors import UserError

if TYPE_CHECKING:
    from torch import Tensor

_NAME = 'mmcv._ext'


class _TorchvisionOps(ModuleType):
    """The signatures are those with which ``mmcv.ops`` calls its extension."""

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        from torchvision.ops import nms

        boxes = boxes.float()
        if offset:
            boxes = boxes + boxes.new_tensor([0, 0, offset, offset])
        return nms(boxes, scores.float(), iou_threshold)

    @staticmethod
    def roi_align_forward(maps: Tensor, rois: Tensor, output: Tensor, *argmax: Tensor, **options: Any) -> None:
        from torchvision.ops import roi_align

        scale, height, width, ratio, aligned = _roi_align_options(**options)
        output.copy_(roi_align(maps.float(), rois.float(), (height, width), scale, ratio, aligned))

    @staticmethod
    def roi_align_backward(
        grad: Tensor, rois: Tensor, argmax_y: Tensor, argmax_x: Tensor, result: Tensor, **options: Any
    ) -> None:
        import torch

        scale, height, width, ratio, aligned = _roi_align_options(**options)
        backward = torch.ops.torchvision._roi_align_backward
        result.copy_(backward(grad.float(), rois.float(), scale, height, width, *result.shape, ratio, aligned))

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith('__'):
            raise AttributeError(name)

        # mmcv checks at import that every op exists, so only a call may fail.
        return lambda *args, **kwargs: _refuse(f'the op {name!r}')


def _roi_align_options(
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> tuple[float, int, int, int, bool]:
    if pool_mode == 0:
        _refuse("RoIAlign's max mode")
    return spatial_scale, aligned_height, aligned_width, sampling_ratio, aligned


def _refuse(what: str) -> NoReturn:
    raise UserError(
        f'This model uses {what}, which needs compiled mmcv. Install it with `pip uninstall mmcv-lite`, then '
        '`mim install "mmcv<2.2"`.'
    )


def is_compiled() -> bool:
    """Whether mmcv has its extension. This imports neither mmcv nor torch."""
    mmcv = find_spec('mmcv')
    return mmcv is not None and PathFinder.find_spec(_NAME, mmcv.submodule_search_locations) is not None


def provide_mmcv_ext() -> None:
    """Install the stand-in, unless mmcv is compiled."""
    if _NAME in sys.modules or is_compiled():
        return
    module = _TorchvisionOps(_NAME)
    module.__spec__ = ModuleSpec(_NAME, loader=None)
    sys.modules[_NAME] = module

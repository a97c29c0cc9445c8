"""The first step of every pipeline."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from .images import read_image


@TRANSFORMS.register_module()
class LoadPhoto(BaseTransform):
    """mmcv's ``LoadImageFromFile``, with size limits and errors that name the file.

    It takes ``img`` (BGR) if that is given, and reads ``img_path`` otherwise. The original stays in
    ``pixels``, for scorers that look at it.
    """

    def __init__(self, to_float32: bool = False) -> None:
        self.to_float32 = to_float32

    def transform(self, results: dict) -> dict:
        pixels = results.get('img')
        if pixels is None:
            pixels = read_image(results['img_path'], results.get('upright', True))
        results['img'] = pixels.astype(np.float32) if self.to_float32 else pixels
        results['pixels'] = pixels
        results['img_shape'] = results['ori_shape'] = pixels.shape[:2]
        return results

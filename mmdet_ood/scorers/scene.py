"""What a scorer may look at. Shapes: D detections, K known classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch import Tensor


@dataclass(frozen=True)
class Scene:
    """One image and its detections."""

    # bboxes (D, 4) in the original image's pixels, labels and scores. Our RoI head adds logits and embeddings.
    detections: InstanceData
    num_known: int
    pixels: np.ndarray  # the original image (H, W, 3), uint8 BGR
    detector: Any  # ours, or any of MMDetection's
    inputs: Tensor  # the test pipeline's output (3, h, w), from 0 to 255
    sample: DetDataSample  # its metainfo, and on training images the ground truth
    amp: bool = False  # whether a scorer's own network may use mixed precision
    stages: tuple[Tensor, ...] | None = None  # the backbone's maps (1, C, H, W), where our detector has just run

    @property
    def known_logits(self) -> Tensor:
        """The logits (D, K). "Background" and "unknown" are no evidence of a known class."""
        return self.detections.logits[:, : self.num_known].float()

    def to_input_pixels(self, boxes: Tensor) -> Tensor:
        """Scale boxes from the original image to ``inputs``."""
        return boxes * boxes.new_tensor(self.sample.get('scale_factor', (1, 1))).repeat(2)

    def preprocess(self, inputs: Tensor | None = None) -> tuple[Tensor, list[DetDataSample]]:
        """Normalise and pad ``inputs``, or a changed copy of them, into a batch of one. This is differentiable."""
        sample = DetDataSample(metainfo=self.sample.metainfo)
        batch = dict(inputs=[self.inputs if inputs is None else inputs], data_samples=[sample])
        batch = self.detector.data_preprocessor(batch, False)
        return batch['inputs'], batch['data_samples']

"""A second look at each detection, by a frozen pretrained encoder. Shapes: D detections, F features."""

import numpy as np
import torch
from torch import Tensor

from ..errors import NotFittedError
from .base import SCORERS, Scorer
from .encoder import BoxEncoder
from .mahalanobis import MahalanobisScorer
from .scene import Scene

DEFAULT_ENCODER = 'timm/vit_small_patch14_dinov2.lvd142m'
_BATCH = 16


@SCORERS.register_module('verifier')
class Verifier(Scorer):
    """Compares each detection's crop with the training boxes. It needs the image and the detections alone.

    Args:
        encoder: a timm model's name, its Hugging Face id, or a folder with its config and weights.
        size: of a crop, in pixels.
        context: the margin on each side of a box, as a share of its size.
        architecture: set by ``prepare``, so that a checkpoint can rebuild the encoder offline.
    """

    fits_on = 'objects'
    is_costly = True
    max_examples = 6000
    uses_outside_model = True

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        size: int = 168,
        context: float = 0.1,
        architecture: str | None = None,
    ) -> None:
        super().__init__()
        # Defaults too, so that a stored verifier does not change with them.
        self.config = dict(encoder=encoder, size=size, context=context)
        self.encoder = BoxEncoder.untrained(architecture, size, context) if architecture else None
        self.judge = MahalanobisScorer()

    def prepare(self) -> None:
        if self.encoder is None:
            self.encoder = BoxEncoder.pretrained(
                *(self.config[key] for key in ('encoder', 'size', 'context'))
            )
            self.config['architecture'] = self.encoder.architecture

    def describe(self, scene: Scene) -> Tensor:
        if self.encoder is None:
            raise NotFittedError('Verifier was used before `prepare` loaded its encoder.')
        boxes = scene.detections.bboxes.float()
        if not len(boxes):
            return boxes.new_zeros(0, self.encoder.width)
        image = torch.from_numpy(np.array(scene.pixels)).to(boxes.device)
        return torch.cat([self.encoder(image, batch) for batch in boxes.split(_BATCH)])

    def fit(self, features: Tensor, labels: Tensor) -> None:
        self.judge.fit(features, labels)

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return self.judge.score(features, labels)

"""The score of Generalized ODIN (Hsu et al., 2020)."""

from torch import Tensor, nn

from .base import SCORERS, UnsuitableError
from .max_logit import MaxLogitScorer
from .scene import Scene


@SCORERS.register_module('godin')
class GeneralizedOdinScorer(MaxLogitScorer):
    """The largest dividend h of a known class, in a ``DecomposedClassifier``. The input is not perturbed."""

    def attach(self, detector: nn.Module, num_known: int) -> None:
        if not any(hasattr(module, 'dividend') for module in detector.modules()):
            raise UnsuitableError('a model trained with DecomposedClassifier')

    def describe(self, scene: Scene) -> Tensor:
        classifier = scene.detector.roi_head.bbox_head.fc_cls
        return classifier.dividend(scene.detections.embeddings)[:, : scene.num_known]

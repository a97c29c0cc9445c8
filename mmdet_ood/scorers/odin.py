"""ODIN (Liang et al., 2018)."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import SCORERS
from .msp import SoftmaxScorer
from .scene import Scene


def odin_logits(logits_of: Callable[[Tensor], Tensor], inputs: Tensor, temperature: float, step: float) -> Tensor:
    """Nudge the inputs towards more confident predictions, and return the tempered logits there."""
    with torch.enable_grad():
        inputs = inputs.detach().float().requires_grad_()
        logits = logits_of(inputs) / temperature
        (gradient,) = torch.autograd.grad(F.cross_entropy(logits, logits.argmax(dim=1)), inputs)
    return logits_of(inputs.detach() - step * gradient.sign()) / temperature


@SCORERS.register_module('odin')
class OdinScorer(SoftmaxScorer):
    """The tempered softmax maximum at each detected box, after one gradient step on the image.

    One step serves all of an image's detections.

    Args:
        temperature: divides the logits.
        step: the size of the nudge, for pixels from 0 to 1.
    """

    is_exportable = False

    def __init__(self, temperature: float = 1000.0, step: float = 0.0014) -> None:
        super().__init__()
        self.temperature, self.step = temperature, step

    def describe(self, scene: Scene) -> Tensor:
        if not len(scene.detections):
            return scene.known_logits
        boxes = scene.to_input_pixels(scene.detections.bboxes)

        def logits_of(inputs: Tensor) -> Tensor:
            return scene.detector.classify_boxes(*scene.preprocess(inputs), boxes)[:, : scene.num_known]

        return odin_logits(logits_of, scene.inputs, self.temperature, 255 * self.step)

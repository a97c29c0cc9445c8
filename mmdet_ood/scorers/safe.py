"""SAFE: sensitivity-aware features (Wilson et al., 2023). Shapes: D detections, F features."""

import torch
import torch.nn.functional as F
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torchvision.ops import roi_align

from ..ops.subsets import balanced_subset
from .base import NOT_AN_OBJECT, SCORERS, Examples, Scorer, UnsuitableError
from .embeddings import MAX_EXAMPLES
from .scene import Scene

_BATCH = 128  # boxes; about the reference's 32 images


@SCORERS.register_module('safe')
class SafeScorer(Scorer):
    """The logit of a classifier that tells clean boxes from the same boxes after an adversarial step.

    It reads the outputs of a ResNet's projection shortcuts. The reference's three layers have no activation
    between them, so they are stored as their product.

    Args:
        step: of the attack, for pixels from 0 to 255.
        epochs: of the classifier's training.
    """

    fits_on = 'detections'
    max_examples = 2000
    weight: Tensor
    bias: Tensor

    def __init__(self, step: float = 8.0, epochs: int = 5) -> None:
        super().__init__()
        self.step, self.epochs = step, epochs
        self.register_buffer('weight', torch.empty(0))
        self.register_buffer('bias', torch.empty(0))

    def attach(self, detector: nn.Module, num_known: int) -> None:
        if not hasattr(detector, 'detection_loss') or not _shortcuts(detector):
            raise UnsuitableError("mmdet_ood's Faster R-CNN on a ResNet")

    def describe(self, scene: Scene) -> Tensor:
        return self._pool(scene, scene.inputs)

    def examples(self, scene: Scene) -> Examples:
        clean, labels = self.describe(scene), scene.detections.labels
        if not len(labels):
            return Examples(clean, labels)
        attacked = self._pool(scene, self._attack(scene))
        return Examples(torch.cat([clean, attacked]), torch.cat([labels, torch.full_like(labels, NOT_AN_OBJECT)]))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        is_clean = labels != NOT_AN_OBJECT
        chosen = balanced_subset(is_clean.long(), MAX_EXAMPLES)
        features, is_clean = features[chosen], is_clean[chosen]
        mean, width = features[is_clean].mean(dim=0), features.shape[1]
        with torch.random.fork_rng(), torch.enable_grad():
            torch.manual_seed(0)
            layers = [
                nn.Linear(width, width // 2),
                nn.Linear(width // 2, width // 4),
                nn.Linear(width // 4, 1),
            ]
            for layer in layers:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.constant_(layer.bias, 0.01)
            network = nn.Sequential(*layers[:2], nn.Dropout(0.5), layers[2]).to(features.device)
            optimiser = torch.optim.SGD(network.parameters(), lr=0.001, momentum=0.9)
            for _ in range(self.epochs):
                for batch in torch.randperm(len(features)).split(_BATCH):
                    optimiser.zero_grad()
                    logits = network(features[batch] - mean)[:, 0]
                    F.binary_cross_entropy_with_logits(logits, is_clean[batch].float()).backward()
                    optimiser.step()
        with torch.no_grad():
            self.weight = (layers[2].weight @ layers[1].weight @ layers[0].weight)[0]
            self.bias = network.eval()(-mean)

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return features @ self.weight + self.bias

    def _pool(self, scene: Scene, image: Tensor) -> Tensor:
        maps: list[Tensor] = []
        hooks = [
            shortcut.register_forward_hook(lambda module, arguments, output: maps.append(output.float()))
            for shortcut in _shortcuts(scene.detector)
        ]
        try:
            inputs, _ = scene.preprocess(image)
            scene.detector.backbone(inputs.contiguous(memory_format=torch.channels_last))
        finally:
            for hook in hooks:
                hook.remove()
        boxes = [scene.to_input_pixels(scene.detections.bboxes)]
        return torch.cat([roi_align(each, boxes, 1, each.shape[2] / inputs.shape[2]).flatten(1) for each in maps], 1)

    def _attack(self, scene: Scene) -> Tensor:
        """Take one step of FGSM up the detection losses."""
        truth = scene.sample.gt_instances
        with torch.random.fork_rng(), torch.enable_grad():
            torch.manual_seed(0)  # The losses sample anchors and RoIs.
            image = scene.inputs.float().requires_grad_()
            inputs, samples = scene.preprocess(image)
            objects = InstanceData(bboxes=scene.to_input_pixels(truth.bboxes), labels=truth.labels)
            samples[0].gt_instances = objects.to(inputs.device)
            (gradient,) = torch.autograd.grad(scene.detector.detection_loss(inputs, samples), image)
        return (image.detach() + self.step * gradient.sign()).clamp(0, 255)


def _shortcuts(detector: nn.Module) -> list[nn.Module]:
    modules = detector.get_submodule('backbone').named_modules()
    return [module for name, module in modules if name.endswith('.0.downsample')]

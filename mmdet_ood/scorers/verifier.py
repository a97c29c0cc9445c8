"""A second look at each detection, by a frozen pretrained encoder. Shapes: D detections, F features, K classes."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import NotFittedError
from ..ops.class_prior import frequency_bonus
from ..ops.linear_probe import fit_probe
from ..ops.subsets import balanced_subset
from .background import random_background
from .base import NOT_AN_OBJECT, SCORERS, Examples, Scorer
from .embeddings import MAX_EXAMPLES
from .encoder import BoxEncoder
from .mahalanobis import MahalanobisScorer
from .scene import Scene

DEFAULT_ENCODER = 'timm/vit_small_patch14_reg4_dinov2.lvd142m'
_BATCH = 16
_DISTANCE_WEIGHT = 0.35
_DECAY = 1e-4


@SCORERS.register_module('verifier')
class Verifier(Scorer):
    """Compares each detection's crop with the training boxes. It needs the image and the boxes alone.

    The score adds two standardised terms. One is the energy of a linear probe, which learns the known classes
    against background crops of the same images: is there evidence of a known object? The other is the Mahalanobis
    score: is there nothing else, that no known object has?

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
    centre: Tensor
    probe: Tensor
    probe_labels: Tensor
    log_prior: Tensor
    term_means: Tensor
    term_weights: Tensor

    def __init__(
        self, encoder: str = DEFAULT_ENCODER, size: int = 168, context: float = 0.1, architecture: str | None = None
    ) -> None:
        super().__init__()
        # Defaults too, so that a stored verifier does not change with them.
        self.config = dict(encoder=encoder, size=size, context=context)
        self.encoder = BoxEncoder.untrained(architecture, size, context) if architecture else None
        self.distance = MahalanobisScorer(shrinkage=0.1)
        for name in ('centre', 'probe', 'probe_labels', 'log_prior', 'term_means', 'term_weights'):
            self.register_buffer(name, torch.empty(0))

    def prepare(self) -> None:
        if self.encoder is None:
            self.encoder = BoxEncoder.pretrained(*(self.config[key] for key in ('encoder', 'size', 'context')))
            self.config['architecture'] = self.encoder.architecture

    def describe(self, scene: Scene) -> Tensor:
        return self._embed(scene, scene.detections.bboxes, scene.amp)

    def examples(self, scene: Scene) -> Examples:
        objects = scene.detections
        background = random_background(scene)
        labels = torch.cat([objects.labels, objects.labels.new_full((len(background),), NOT_AN_OBJECT)])
        # Rounding errors average out over the examples. The threshold is set in full precision.
        return Examples(self._embed(scene, torch.cat([objects.bboxes, background]), amp=True), labels)

    def fit(self, features: Tensor, labels: Tensor) -> None:
        chosen = balanced_subset(labels, MAX_EXAMPLES)
        features, labels = features[chosen], labels[chosen]
        is_object = labels != NOT_AN_OBJECT
        self.distance.fit(_whole_crop(features[is_object]), labels[is_object])

        self.centre = features.mean(dim=0)
        spread = (features - self.centre).norm(dim=1).mean().clamp(min=1e-6)
        seen, targets = labels.unique(return_inverse=True)
        probe = fit_probe((features - self.centre) / spread, targets, len(seen), _DECAY)
        self.probe, self.probe_labels = probe[:, seen != NOT_AN_OBJECT] / spread, seen[seen != NOT_AN_OBJECT]
        self.log_prior = F.pad(self.log_prior.to(features), (0, max(int(seen.max()) + 1 - len(self.log_prior), 0)))

        terms = self._terms(features[is_object], labels[is_object])
        deviations, self.term_means = torch.std_mean(terms, dim=0, correction=0)
        self.term_weights = terms.new_tensor([1, _DISTANCE_WEIGHT]) / deviations.clamp(min=1e-3)

    def tune(self, features: Mapping[Scorer, Tensor], labels: Tensor) -> None:
        """Give frequent classes back some of the weight that the probe denied them."""
        self.log_prior = frequency_bonus(labels, len(self.log_prior))

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        return ((self._terms(features, labels) - self.term_means) * self.term_weights).sum(dim=1)

    def _terms(self, features: Tensor, labels: Tensor) -> Tensor:
        evidence = ((features - self.centre) @ self.probe + self.log_prior[self.probe_labels]).logsumexp(dim=1)
        return torch.stack([evidence, self.distance.score(_whole_crop(features), labels)], dim=1)

    def _embed(self, scene: Scene, boxes: Tensor, amp: bool) -> Tensor:
        if self.encoder is None:
            raise NotFittedError('Verifier was used before `prepare` loaded its encoder.')
        if not len(boxes):
            return torch.zeros(0, self.encoder.width, device=boxes.device)
        image = torch.tensor(scene.pixels, device=boxes.device).float()
        return torch.cat([self.encoder(image, batch, amp) for batch in boxes.float().split(_BATCH)])


def _whole_crop(features: Tensor) -> Tensor:
    return features[:, : features.shape[1] // 2]

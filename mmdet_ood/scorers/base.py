"""The scorer interface. Shapes: D detections, F features.

One sign rule holds for every scorer: a higher ``id_score`` means more familiar.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import torch
from mmengine.registry import Registry
from torch import Tensor, nn

from ..errors import NotFittedError, UserError
from .scene import Scene

SCORERS = Registry('scorer', scope='mmdet_ood')
NOT_AN_OBJECT = -1  # the label of a negative example, made from known images


class Examples(NamedTuple):
    """Features (D, F) and labels (D,) to fit on."""

    features: Tensor
    labels: Tensor


class UnsuitableError(UserError):
    """The detector lacks what a scorer needs. The message completes "The scorer needs ..."."""


class Scorer(nn.Module):
    """Gives each detection an ``id_score``, in two steps.

    ``describe`` looks at the scene and needs no fitting. ``score`` sees only the descriptions. So scorers can
    share the detector's passes, and be fitted again without any. Fitted state belongs in buffers, which may
    start empty and take their shape in ``fit``.
    """

    # The fields of a detection that it reads beyond bboxes, labels and scores: 'logits', 'embeddings', 'is_unknown'.
    needs: tuple[str, ...] = ()
    # What it learns from, on the training images: the confident detections, or the annotated objects.
    fits_on: Literal['detections', 'objects'] | None = None
    # Each detection costs time, and does not affect the others. Commands then skip the unconfident ones.
    is_costly = False
    max_examples = 50_000  # about how many training boxes it is shown
    uses_outside_model = False
    fixed_threshold: float | None = None  # if set, calibration takes this in place of the one that keeps 95%
    is_exportable = False  # whether it reads the detections alone, in operations that ONNX has
    config: dict  # what a checkpoint stores, to build it again

    @property
    def name(self) -> str:
        """The name that it was built by."""
        return self.config['type']

    def attach(self, detector: nn.Module, num_known: int) -> None:
        """Meet the detector. Raise ``UnsuitableError`` if it lacks something."""
        for name in self.needs:
            if name not in getattr(detector, 'detection_fields', ()):
                raise UnsuitableError(f"each detection's {name}")

    def prepare(self) -> None:
        """Fetch what is needed from outside, before fitting. A stored scorer is never asked to."""

    def describe(self, scene: Scene) -> Tensor:
        """Return the features (D, F) of the detections. D may be 0."""
        raise NotImplementedError

    def examples(self, scene: Scene) -> Examples:
        """Return what to learn from a training image."""
        return Examples(self.describe(scene), scene.detections.labels)

    def fit(self, features: Tensor, labels: Tensor) -> None:
        """Learn what known objects look like. It is called if ``fits_on`` is set; a class may have no example."""

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        """Return the ``id_score`` (D,). By default it is the one feature."""
        return features[:, 0]

    def forget(self, features: Tensor, label: int) -> Tensor | None:
        """Return the features as they would be if a class were not known, or None if that cannot be told."""
        return features if self.fits_on else None

    def appearance(self, features: Tensor) -> Tensor:
        """Return the columns that tell how a box looks, of ``describe``'s features or of the examples."""
        return features

    def replace_buffer(self, name: str, value: Tensor) -> None:
        """Set a buffer, of any shape, by its dotted name."""
        owner, _, attribute = name.rpartition('.')
        setattr(self.get_submodule(owner), attribute, value)

    def leaves(self) -> list['Scorer']:
        """Return the scorers that describe and fit on behalf of this one."""
        return [self]

    def tune(self, features: Mapping['Scorer', Tensor], labels: Tensor) -> None:
        """Adjust to the confident validation detections, after fitting and before the threshold is set."""

    def combine(self, features: Mapping['Scorer', Tensor], labels: Tensor) -> Tensor:
        """Return the ``id_score`` (D,) from each leaf's features."""
        if self.fits_on and any(buffer.numel() == 0 for buffer in self.buffers()):
            raise NotFittedError(f'{type(self).__name__} was used before it was fitted.')
        if not len(labels) and not torch.jit.is_tracing():
            return features[self].new_zeros(0)
        return self.score(features[self], labels)

    def forward(self, scene: Scene) -> Tensor:
        return self.combine({leaf: leaf.describe(scene) for leaf in self.leaves()}, scene.detections.labels)

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any, **kwargs: Any) -> None:
        for name, buffer in self.named_buffers():
            stored = state_dict.get(prefix + name)
            if buffer.numel() == 0 and stored is not None:
                self.replace_buffer(name, stored.new_empty(stored.shape, device=buffer.device))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


def leaves_of(scorers: Iterable[Scorer]) -> list[Scorer]:
    """Return the scorers' leaves, each once."""
    return list(dict.fromkeys(leaf for scorer in scorers for leaf in scorer.leaves()))


def describe_kept(scorers: Iterable[Scorer], scene: Scene, keep: Tensor) -> dict[Scorer, Tensor]:
    """Return each leaf's features of the kept detections."""
    kept = replace(scene, detections=scene.detections[keep])
    return {leaf: leaf.describe(kept) if leaf.is_costly else leaf.describe(scene)[keep] for leaf in leaves_of(scorers)}


def build_scorer(config: Mapping[str, Any] | str) -> Scorer:
    """Build a registered scorer from its name, or from ``dict(type=name, **arguments)``."""
    arguments = dict(type=config) if isinstance(config, str) else dict(config)
    name = arguments.pop('type', None)
    if name not in SCORERS.module_dict:
        raise UserError(
            f'There is no scorer {name!r}. Choose from {", ".join(sorted(SCORERS.module_dict))}, or register '
            'your own with --import MODULE.'
        )
    try:
        scorer = SCORERS.module_dict[name](**arguments)
    except TypeError as error:
        raise UserError(f'The scorer {name!r} cannot take {arguments}: {error}') from error
    scorer.config = dict(type=name, **arguments) | getattr(scorer, 'config', {})
    return scorer.eval()


def suitable_scorers(detector: nn.Module, num_known: int) -> dict[str, Scorer]:
    """Return each registered scorer that works with the detector, at its default settings."""
    suitable = {}
    for name in SCORERS.module_dict:
        try:
            scorer = build_scorer(name)
            scorer.attach(detector, num_known)
        except UserError:
            continue
        suitable[name] = scorer
    return suitable

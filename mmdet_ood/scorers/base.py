"""The scorer interface. Shapes: D detections, F features, K known classes.

One sign rule holds for every scorer: a higher ``id_score`` means more familiar.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

from mmengine.registry import Registry
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ..errors import NotFittedError, UserError

SCORERS = Registry('scorer', scope='mmdet_ood')


@dataclass(frozen=True)
class Scene:
    """One image's detections, and what a scorer may know of them."""

    # bboxes (D, 4) in the original image's pixels, labels and scores. Our RoI head adds logits and embeddings.
    detections: InstanceData
    num_known: int
    detector: nn.Module

    @property
    def known_logits(self) -> Tensor:
        """The logits (D, K). "Background" and "unknown" are no evidence of a known class."""
        return self.detections.logits[:, : self.num_known].float()


class Scorer(nn.Module, ABC):
    """Gives each detection an ``id_score``, in two steps.

    ``describe`` looks at the scene and needs no fitting. ``score`` sees only the descriptions. Fitted state
    belongs in buffers, which may start empty and take their shape in ``fit``.
    """

    needs: tuple[str, ...] = ()  # the fields that it reads beyond bboxes, labels and scores
    fits_on: Literal['detections'] | None = None  # 'detections': the confident ones on the training images

    def check(self, detector: nn.Module) -> None:  # noqa: B027
        """Raise a ``UserError`` if the detector lacks a part that this scorer reads."""

    @abstractmethod
    def describe(self, scene: Scene) -> Tensor:
        """Return the features (D, F) of the detections."""

    def fit(self, features: Tensor, labels: Tensor) -> None:  # noqa: B027
        """Learn what known objects look like. It is called if ``fits_on`` is set."""

    def score(self, features: Tensor, labels: Tensor) -> Tensor:
        """Return the ``id_score`` (D,). By default it is the one feature."""
        return features[:, 0]

    def forward(self, scene: Scene) -> Tensor:
        if self.fits_on and any(buffer.numel() == 0 for buffer in self.buffers()):
            raise NotFittedError(f'{type(self).__name__} was used before it was fitted.')
        return self.score(self.describe(scene), scene.detections.labels)

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any, **kwargs: Any) -> None:
        for name, buffer in self.named_buffers(recurse=False):
            if buffer.numel() == 0 and prefix + name in state_dict:
                setattr(self, name, buffer.new_empty(state_dict[prefix + name].shape))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


def build_scorer(config: dict) -> Scorer:
    """Build a registered scorer from ``dict(type=name, **arguments)``."""
    arguments = dict(config)
    name = arguments.pop('type', None)
    if name not in SCORERS.module_dict:
        raise UserError(
            f'There is no scorer {name!r}. Choose from {", ".join(sorted(SCORERS.module_dict))}, or register '
            'your own with --import MODULE.'
        )
    try:
        return SCORERS.module_dict[name](**arguments)
    except TypeError as error:
        raise UserError(f'The scorer {name!r} cannot take {arguments}: {error}') from error

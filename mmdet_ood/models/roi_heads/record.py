"""What the extra losses read. Shapes: R RoIs, D embedding width, L logits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor


class RoIFeatures(NamedTuple):
    """The classifier's input (R, D) and output (R, L), in at least fp32."""

    embeddings: Tensor
    logits: Tensor


class HeadPass(NamedTuple):
    """What went into the box head in a training step, and what came out."""

    pooled: Tensor  # (R, C, P, P)
    rois_per_image: list[int]
    logits: Tensor
    deltas: Tensor


@dataclass
class RoIRecord:
    """The sampled RoIs of one training step.

    An extra map is pooled when a loss first asks for it, and only under the RoIs asked for.
    """

    labels: Tensor  # (R,); the first num_known labels are the foreground
    ious: Tensor  # (R,), with the nearest ground-truth box
    num_known: int
    foreground_indices: Tensor  # the RoIs that lie on a known object
    most_foreground: int  # the most that the sampler could pick
    real: RoIFeatures  # on the maps that the detector uses
    classify: Callable[[Tensor], Tensor]  # for losses that make embeddings of their own
    # (name of an extra map, indices of RoIs or None for all) -> their features
    describe: Callable[[str, Tensor | None], RoIFeatures]
    logged: dict[str, Tensor] = field(default_factory=dict, init=False)  # figures for the log, which are no losses
    _described: dict[tuple[str, bool], RoIFeatures] = field(default_factory=dict, init=False)

    @property
    def foreground_labels(self) -> Tensor:
        """The labels of the foreground RoIs."""
        return self.labels[self.foreground_indices]

    def sampled(self, extra_map: str | None = None) -> RoIFeatures:
        """Return the features of all RoIs, on the real maps or on the named extra ones."""
        return self.real if extra_map is None else self._extra(extra_map, None)

    def foreground(self, extra_map: str | None = None) -> RoIFeatures:
        """Like ``sampled``, for the foreground RoIs."""
        indices = self.foreground_indices
        if extra_map is None:
            return RoIFeatures(self.real.embeddings[indices], self.real.logits[indices])
        return self._extra(extra_map, indices)

    def _extra(self, name: str, indices: Tensor | None) -> RoIFeatures:
        key = (name, indices is None)
        if key not in self._described:
            self._described[key] = self.describe(name, indices)
        return self._described[key]

"""A detector with a scorer and its thresholds, for inference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from mmdet.structures import DetDataSample
from torch import nn

from ...errors import UserError
from ...ops import full_precision
from ...scorers import Scene, build_scorer


@dataclass(frozen=True)
class Calibration:
    """The two thresholds, and where they came from."""

    score_thr: float  # the confidence cut
    id_thr: float  # a detection with a lower id_score is unknown
    tpr: float  # the share of known detections above the cut that id_thr was set to keep
    split: str
    detections: int  # how many it was set on


class ScoredDetector(nn.Module):
    """Adds ``id_scores`` to a detector's predictions and, once calibrated, ``is_ood``."""

    def __init__(self, detector: nn.Module, classes: Sequence[str], scorer: dict) -> None:
        super().__init__()
        self.detector, self.classes = detector, tuple(classes)
        self.scorer_config = dict(scorer)
        self.scorer = build_scorer(scorer)
        self.scorer.check(detector)
        self.calibration: Calibration | None = None
        self.eval()

    @property
    def dataset_meta(self) -> dict:
        """The classes, where mmdet looks for them."""
        return dict(classes=self.classes)

    def detect(self, data: dict) -> Iterator[tuple[DetDataSample, Scene]]:
        """Run the detector on a collated batch. Padding changes predictions, so only equal shapes share a pass."""
        pairs = zip(data['inputs'], data['data_samples'], strict=True)
        for _, group in groupby(pairs, key=lambda pair: pair[0].shape):
            inputs, samples = map(list, zip(*group, strict=True))
            for sample in self.detector.test_step(dict(inputs=inputs, data_samples=samples)):
                yield sample, Scene(sample.pred_instances, len(self.classes), self.detector)

    def test_step(self, data: dict) -> list[DetDataSample]:
        """Return the predictions for a collated batch."""
        samples = []
        for sample, scene in self.detect(data):
            detections = sample.pred_instances
            if missing := [field for field in self.scorer.needs if field not in detections]:
                raise UserError(
                    f"The scorer {self.scorer_config['type']!r} needs each detection's {missing[0]}, which "
                    f'{type(self.detector).__name__} does not give.'
                )
            with full_precision(detections.scores):
                detections.id_scores = self.scorer(scene)
            if self.calibration is not None:
                # Written so that a NaN is unknown.
                detections.is_ood = ~(detections.id_scores >= self.calibration.id_thr)
                sample.set_metainfo(dict(score_thr=self.calibration.score_thr))
            samples.append(sample)
        return samples

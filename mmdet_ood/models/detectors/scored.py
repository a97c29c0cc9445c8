"""A detector with a scorer and its thresholds, for inference."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from mmdet.structures import DetDataSample
from torch import Tensor, nn

from ...errors import UserError
from ...ops import full_precision
from ...scorers import Scene, Scorer, UnsuitableError, build_scorer, describe_kept, suitable_scorers
from ...upstream.precision import autocast, half_precision_features
from .ood_rcnn import OODFasterRCNN


@dataclass(frozen=True)
class Calibration:
    """The two thresholds, and where they came from."""

    score_thr: float  # the confidence cut
    id_thr: float  # a detection with a lower id_score is unknown
    tpr: float  # the share of known detections above the cut that id_thr was set to keep
    split: str
    detections: int  # how many it was set on

    def is_ood(self, id_scores: Tensor, is_unknown: Tensor | None = None) -> Tensor:
        """Return the verdicts. A NaN is unknown, and so is what the detector itself calls unknown."""
        is_unfamiliar = ~(id_scores >= self.id_thr)
        return is_unfamiliar if is_unknown is None else is_unfamiliar | is_unknown


class ScoredDetector(nn.Module):
    """Adds ``id_scores`` to any detector's predictions and, once calibrated, ``is_ood``. It changes nothing else."""

    def __init__(self, detector: Any, classes: Sequence[str], scorer: dict | str) -> None:
        super().__init__()
        self.detector, self.classes = detector.eval(), tuple(classes)
        self.scorer: Scorer = build_scorer(scorer)
        self.calibration: Calibration | None = None
        self.amp = False  # mixed precision in the networks; boxes and scores stay in fp32
        try:
            self.scorer.attach(detector, len(classes))
        except UnsuitableError as error:
            raise UserError(
                f'The scorer {self.scorer.name!r} needs {error}. With this {type(detector).__name__}, these work: '
                f'{", ".join(suitable_scorers(detector, len(classes)))}.'
            ) from error
        self.eval()

    @property
    def dataset_meta(self) -> dict:
        """The classes, where mmdet looks for them."""
        return dict(classes=self.classes)

    @property
    def device(self) -> torch.device:
        """Where the detector is."""
        return next(self.detector.parameters()).device

    def scenes(self, data: dict, detect: bool = True) -> Iterator[Scene]:
        """Run the detector on a collated batch; or, without ``detect``, take the ground truth as detections."""
        pairs = zip(data['inputs'], data['data_samples'], strict=True)
        # Padding changes predictions, so only equal shapes share a pass.
        for _, group in groupby(pairs, key=lambda pair: pair[0].shape):
            inputs, samples = map(list, zip(*group, strict=True))
            originals = [sample.pop('pixels') for sample in samples]
            stages: Sequence[Tensor] = ()
            if detect:
                samples, stages = self._detect(dict(inputs=inputs, data_samples=samples))
            for number, (image, pixels, sample) in enumerate(zip(inputs, originals, samples, strict=True)):
                detections = sample.pred_instances if detect else sample.gt_instances.to(self.device)
                own = tuple(stage[number : number + 1] for stage in stages) or None
                yield Scene(detections, len(self.classes), pixels, self.detector, image, sample, self.amp, own)

    def judge(self, scene: Scene, keep: Tensor, id_scores: Tensor) -> DetDataSample:
        """Write the ``id_scores`` of the kept detections, and the verdicts, into the scene's sample."""
        detections = scene.detections
        detections.id_scores = id_scores.new_full(keep.shape, -float('inf')).masked_scatter(keep, id_scores)
        if self.calibration is not None:
            detections.is_ood = self.calibration.is_ood(detections.id_scores, detections.get('is_unknown'))
            scene.sample.set_metainfo(dict(score_thr=self.calibration.score_thr))
        return scene.sample

    def to_score(self, scene: Scene, confident_only: bool) -> Tensor:
        """Return which detections get an ``id_score``. The others get -inf, which saves a costly scorer's time."""
        return scene.detections.scores >= (self.calibration.score_thr if self.calibration and confident_only else -1)

    def test_step(self, data: dict, confident_only: bool = False) -> list[DetDataSample]:
        """Return the predictions for a batch from ``inference_pipeline``."""
        samples = []
        for scene in self.scenes(data):
            keep = self.to_score(scene, confident_only)
            with full_precision(keep):
                features = describe_kept([self.scorer], scene, keep)
                samples.append(self.judge(scene, keep, self.scorer.combine(features, scene.detections.labels[keep])))
        return samples

    def _detect(self, data: dict) -> tuple[list[DetDataSample], Sequence[Tensor]]:
        """Return the predictions and, of our own detector, the backbone's maps."""
        if not isinstance(self.detector, OODFasterRCNN):
            with half_precision_features(self.detector, self.device, self.amp):
                return self.detector.test_step(data), ()
        batch = self.detector.data_preprocessor(data, False)
        with autocast(self.device, True) if self.amp else nullcontext():
            stages = self.detector.extract_stages(batch['inputs'])
            return self.detector.detect(stages, batch['data_samples']), stages

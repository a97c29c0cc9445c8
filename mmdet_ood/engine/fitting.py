"""Collecting what scorers learn from, in one pass over the training images."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Subset

from ..datasets import KnownAndOOD
from ..errors import NotCalibratedError
from ..models.detectors import ScoredDetector
from ..ops.subsets import balanced_subset
from ..scorers import Examples, Scorer
from .data import dataset_name
from .prediction import map_images


def collect_examples(
    model: ScoredDetector, leaves: Iterable[Scorer], train: Any, cut: float, num_workers: int = 0
) -> dict[Scorer, Examples]:
    """Return each leaf's examples, at most about its ``max_examples``, so that memory has a bound.

    The sample is drawn from the annotations before any image is opened, and thins out frequent classes first.
    """
    per_image = [_object_labels(train.get_data_info(index)) for index in range(len(train))]
    labels = torch.cat(per_image)
    if not len(labels):
        raise NotCalibratedError(f'{dataset_name(train)} has no boxes to fit the scorer on.')
    totals = labels.bincount(minlength=len(model.classes))
    chosen, rates = {}, {}
    for leaf in leaves:
        is_chosen = torch.zeros_like(labels, dtype=torch.bool)
        is_chosen[balanced_subset(labels, max(leaf.max_examples, 20 * len(model.classes)))] = True
        chosen[leaf] = is_chosen.split([len(each) for each in per_image])
        rates[leaf] = torch.where(totals > 0, labels[is_chosen].bincount(minlength=len(totals)) / totals, 1.0)
    images = [index for index in range(len(train)) if any(each[index].any() for each in chosen.values())]

    def step(batch: dict) -> list[Examples | None]:
        index = batch['data_samples'][0].position
        wanted = [leaf for leaf in chosen if chosen[leaf][index].any()]
        scene = next(model.scenes(batch, detect=any(leaf.fits_on == 'detections' for leaf in wanted)))
        examples = {}
        for leaf in wanted:
            if leaf.fits_on == 'objects':
                boxes = scene.sample.gt_instances.to(model.device)[chosen[leaf][index].to(model.device)]
            else:
                boxes = scene.detections[scene.detections.scores >= cut]
                draws = torch.rand(len(boxes), generator=torch.Generator().manual_seed(index))
                boxes = boxes[(draws < rates[leaf][boxes.labels.cpu()]).to(model.device)]
            examples[leaf] = Examples(*(each.cpu() for each in leaf.examples(replace(scene, detections=boxes))))
        return [examples.get(leaf) for leaf in chosen]

    parts = map_images(Subset(KnownAndOOD(train), images), step, 'Fitting', num_workers)
    collected = {}
    for leaf, column in zip(chosen, zip(*parts, strict=True), strict=True):
        found = [each for each in column if each is not None and len(each.labels)]
        if not found:
            raise NotCalibratedError(f'The model makes no confident detection on {dataset_name(train)} to fit on.')
        collected[leaf] = Examples(*(torch.cat(each).to(model.device) for each in zip(*found, strict=True)))
    return collected


def _object_labels(info: dict) -> Tensor:
    return torch.tensor([each['bbox_label'] for each in info['instances'] if not each['ignore_flag']], dtype=torch.long)

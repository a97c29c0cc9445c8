"""The metrics as mmengine evaluators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet.registry import METRICS
from mmdet.structures.bbox import get_box_tensor
from mmengine.evaluator import BaseMetric

from .incremental import incremental_metrics
from .ood import check_protocol
from .open_set import flagged_as_unknown, open_set_metrics
from .results import ImageResult
from .summary import summarise


class _ImageMetric(BaseMetric):
    """Collects an ``ImageResult`` of each image."""

    def __init__(self) -> None:
        # mmengine's 'gpu' means through the process group, gloo too. Its 'cpu' needs a shared folder.
        super().__init__(collect_device='gpu')

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results += [image_result(sample, len(self.dataset_meta['classes'])) for sample in data_samples]


@METRICS.register_module()
class OODMetric(_ImageMetric):
    """mAP on the known images, and FPR95, AUROC and AUPR for each OOD set. See ``summarise``.

    A sample is OOD if its metainfo has an ``ood_set``, as ``KnownAndOOD`` sets it.

    Args:
        protocol: 'default', or 'vos' for the published one.
    """

    default_prefix = ''

    def __init__(self, protocol: str = 'default') -> None:
        check_protocol(protocol)
        super().__init__()
        self.protocol = protocol

    def compute_metrics(self, results: list[ImageResult]) -> dict[str, float]:
        figures = summarise(results, len(self.dataset_meta['classes']), self.protocol)
        # Validation during training has no scorer yet.
        return {key: value for key, value in figures.items() if 'mAP' in key or results[0].id_scores is not None}


@METRICS.register_module()
class OpenSetMetric(_ImageMetric):
    """See ``open_set_metrics``. The data set is an ``AnnotatedImages`` with ``is_open_set``."""

    default_prefix = 'open_set'

    def compute_metrics(self, results: list[ImageResult]) -> dict[str, float]:
        return open_set_metrics([flagged_as_unknown(each) for each in results], len(self.dataset_meta['classes']))


@METRICS.register_module()
class IncrementalMetric(_ImageMetric):
    """See ``incremental_metrics``."""

    default_prefix = 'incremental'

    def __init__(self, new_labels: Sequence[int]) -> None:
        super().__init__()
        self.new_labels = new_labels

    def compute_metrics(self, results: list[ImageResult]) -> dict[str, float]:
        return incremental_metrics(results, self.dataset_meta['classes'], self.new_labels)


def image_result(sample: dict, num_known: int) -> ImageResult:
    """Keep what evaluation needs of a ``DetDataSample.to_dict()``."""
    predicted = sample['pred_instances']
    none = dict(bboxes=torch.zeros(0, 4), labels=torch.zeros(0, dtype=torch.long))
    objects, crowds = (sample.get(key) or none for key in ('gt_instances', 'ignored_instances'))
    roi_scores = predicted['logits'].softmax(dim=1)[:, :num_known].amax(dim=1) if 'logits' in predicted else None
    optional = {name: predicted.get(name) for name in ('id_scores', 'is_ood', 'is_unknown')} | dict(
        roi_scores=roi_scores
    )
    if 'is_difficult' in objects and 'is_difficult' in crowds:
        optional['is_difficult'] = torch.cat([objects['is_difficult'], crowds['is_difficult']])
    return ImageResult(
        boxes=_array(predicted['bboxes']),
        labels=_array(predicted['labels']),
        scores=_array(predicted['scores']),
        true_boxes=np.concatenate([_array(get_box_tensor(each['bboxes'])) for each in (objects, crowds)]),
        true_labels=np.concatenate([_array(each['labels']) for each in (objects, crowds)]),
        is_crowd=np.repeat([False, True], [len(objects['labels']), len(crowds['labels'])]),
        ood_set=sample.get('ood_set'),
        path=sample.get('img_path', ''),
        upright=sample.get('upright', True),
        score_thr=sample.get('score_thr'),
        **{name: _array(values) for name, values in optional.items() if values is not None},
    )


def _array(values: torch.Tensor) -> np.ndarray:
    values = values.detach().cpu()
    return (values.double() if values.is_floating_point() else values).numpy()

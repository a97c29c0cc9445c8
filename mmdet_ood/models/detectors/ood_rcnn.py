"""The one detector of all methods."""

from math import ceil
from typing import Any

import torch
from mmdet.models.detectors import TwoStageDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch import Tensor

from ...ops import at_least_fp32
from ..necks.base import Extents, Maps, NeckOutput


@MODELS.register_module()
class OODFasterRCNN(TwoStageDetector):
    """Faster R-CNN, with its keys and arguments, and an optional ``MethodNeck`` after the stock neck."""

    def __init__(self, method_neck: dict | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.method_neck = None if method_neck is None else MODELS.build(method_neck)
        # Convolutions are faster in this layout, and RoI pooling reads it without a transpose.
        self.to(memory_format=torch.channels_last)

    def extract_feat(self, batch_inputs: Tensor) -> Maps:
        """Return the maps before the method neck."""
        return super().extract_feat(batch_inputs.contiguous(memory_format=torch.channels_last))

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        maps = self.extract_feat(batch_inputs)
        neck = NeckOutput(maps, {}, {})
        if self.method_neck is not None:
            neck = self.method_neck.loss(maps, self._extents(maps, batch_data_samples))

        objects, ignored, metas = unpack_gt_instances(batch_data_samples)
        classless = [
            InstanceData(bboxes=each.bboxes, labels=torch.zeros_like(each.labels)) for each in objects
        ]
        rpn_outputs = self._rpn_outputs(neck.maps)
        rpn_losses = self.rpn_head.loss_by_feat(*rpn_outputs, classless, metas, ignored)
        proposals = self.rpn_head.predict_by_feat(
            *rpn_outputs, batch_img_metas=metas, cfg=self.train_cfg.get('rpn_proposal', self.test_cfg.rpn)
        )
        roi_losses = self.roi_head.loss(neck.maps, proposals, batch_data_samples, neck.extra_maps)
        return rpn_losses | roi_losses | neck.losses

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample], rescale: bool = True
    ) -> list[DetDataSample]:
        maps, proposals = self._propose(batch_inputs, batch_data_samples)
        detections = self.roi_head.predict(maps, proposals, batch_data_samples, rescale=rescale)
        return self.add_pred_to_datasample(batch_data_samples, detections)

    def _forward(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> tuple:
        return (self.roi_head.forward(*self._propose(batch_inputs, batch_data_samples), batch_data_samples),)

    def _propose(self, inputs: Tensor, samples: list[DetDataSample]) -> tuple[Maps, list[InstanceData]]:
        maps = self.extract_feat(inputs)
        if self.method_neck is not None:
            maps = self.method_neck(maps, self._extents(maps, samples))
        if samples[0].get('proposals') is not None:
            return maps, [sample.proposals for sample in samples]
        metas = [sample.metainfo for sample in samples]
        return maps, self.rpn_head.predict_by_feat(*self._rpn_outputs(maps), batch_img_metas=metas)

    def _rpn_outputs(self, maps: Maps) -> list[list[Tensor]]:
        # mmdet gives the anchors the dtype of these outputs, and half precision would move them.
        return [[at_least_fp32(level) for level in output] for output in self.rpn_head(maps)]

    def _extents(self, maps: Maps, samples: list[DetDataSample]) -> Extents:
        # An image's pad_shape is what it would be padded to alone, whatever else is in the batch.
        shapes = [sample.get('pad_shape', sample.img_shape)[:2] for sample in samples]
        return [
            [(min(ceil(h / down), level.shape[2]), min(ceil(w / across), level.shape[3])) for h, w in shapes]
            for level, (across, down) in zip(maps, self.rpn_head.prior_generator.strides, strict=True)
        ]

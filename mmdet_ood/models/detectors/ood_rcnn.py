"""The one detector of all methods."""

from functools import partial
from math import ceil
from typing import Any

import torch
from mmdet.models.detectors import TwoStageDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox2roi
from mmengine.structures import InstanceData
from torch import Tensor

from ...ops import at_least_fp32
from ...upstream.folded_resnet import can_fold, folded_forward
from ...upstream.sparse_rpn import run_rpn
from ..losses.distillation import Distillation
from ..necks.base import Extents, Maps, NeckOutput


@MODELS.register_module()
class OODFasterRCNN(TwoStageDetector):
    """Faster R-CNN, with its keys and arguments, and an optional ``MethodNeck`` after the stock neck."""

    def __init__(self, method_neck: dict | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.method_neck = None if method_neck is None else MODELS.build(method_neck)
        self.distillation: Distillation | None = None  # set by a hook, for as long as there is a teacher
        # Convolutions are faster in this layout, and RoI pooling reads it without a transpose.
        self.to(memory_format=torch.channels_last)

    @property
    def detection_fields(self) -> tuple[str, ...]:
        """What a detection has beyond mmdet's fields."""
        return self.roi_head.bbox_head.detection_fields

    def extract_stages(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        """Return the backbone's maps."""
        images = batch_inputs.contiguous(memory_format=torch.channels_last)
        return folded_forward(self.backbone, images) if can_fold(self.backbone) else self.backbone(images)

    def extract_feat(self, batch_inputs: Tensor) -> Maps:
        """Return the maps before the method neck."""
        return self.apply_neck(self.extract_stages(batch_inputs))

    def apply_neck(self, stages: Maps) -> Maps:
        """Apply the stock neck, if there is one."""
        return self.neck(stages) if self.with_neck else stages

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        maps = self.extract_feat(batch_inputs)
        neck = NeckOutput(maps, {}, {})
        if self.method_neck is not None:
            neck = self.method_neck.loss(maps, self._extents(maps, batch_data_samples))
        rpn_losses, proposals = self._rpn_loss(neck.maps, batch_data_samples)
        distil = None if self.distillation is None else partial(self.distillation, batch_inputs, maps)
        roi_losses = self.roi_head.loss(neck.maps, proposals, batch_data_samples, neck.extra_maps, distil=distil)
        return rpn_losses | roi_losses | neck.losses

    def roi_examples(self, inputs: Tensor, samples: list[DetDataSample]) -> tuple[Tensor, ...]:
        """Return ``OODRoIHead.examples`` for a training batch."""
        maps = self._detection_maps(self.extract_stages(inputs), samples)
        return self.roi_head.examples(maps, self._training_proposals(self._rpn_outputs(maps), samples), samples)

    def detection_loss(self, inputs: Tensor, samples: list[DetDataSample]) -> Tensor:
        """Return the sum of Faster R-CNN's own four losses. No synthesis runs, and no loss's memory changes."""
        maps = self._detection_maps(self.extract_stages(inputs), samples)
        rpn_losses, proposals = self._rpn_loss(maps, samples)
        return self.parse_losses(rpn_losses | self.roi_head.loss(maps, proposals, samples, with_extra=False))[0]

    def classify_boxes(self, inputs: Tensor, samples: list[DetDataSample], boxes: Tensor) -> Tensor:
        """Return the logits of boxes (R, 4) on a batch of one image."""
        pooled = self.roi_head.bbox_roi_extractor(
            self._detection_maps(self.extract_stages(inputs), samples), bbox2roi([boxes])
        )
        return self.roi_head.bbox_head(pooled)[0]

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample], rescale: bool = True
    ) -> list[DetDataSample]:
        return self.detect(self.extract_stages(batch_inputs), batch_data_samples, rescale)

    def detect(self, stages: Maps, samples: list[DetDataSample], rescale: bool = True) -> list[DetDataSample]:
        """Predict from the backbone's maps."""
        detections = self.roi_head.predict(*self.propose(stages, samples), samples, rescale=rescale)
        return self.add_pred_to_datasample(samples, detections)

    def propose(self, stages: Maps, samples: list[DetDataSample]) -> tuple[Maps, list[InstanceData]]:
        """Return the maps to detect on, and each image's proposals."""
        maps = self._detection_maps(stages, samples)
        if samples[0].get('proposals') is not None:
            return maps, [sample.proposals for sample in samples]
        metas = [sample.metainfo for sample in samples]
        return maps, self.rpn_head.predict_by_feat(*self._rpn_outputs(maps), batch_img_metas=metas)

    def _forward(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> tuple:
        maps, proposals = self.propose(self.extract_stages(batch_inputs), batch_data_samples)
        return (self.roi_head.forward(maps, proposals, batch_data_samples),)

    def _detection_maps(self, stages: Maps, samples: list[DetDataSample]) -> Maps:
        maps = self.apply_neck(stages)
        return maps if self.method_neck is None else self.method_neck(maps, self._extents(maps, samples))

    def _rpn_loss(self, maps: Maps, samples: list[DetDataSample]) -> tuple[dict, list[InstanceData]]:
        objects, ignored, metas = unpack_gt_instances(samples)
        classless = [InstanceData(bboxes=each.bboxes, labels=torch.zeros_like(each.labels)) for each in objects]
        outputs = self._rpn_outputs(maps)
        losses = self.rpn_head.loss_by_feat(*outputs, classless, metas, ignored)
        return losses, self._training_proposals(outputs, samples)

    def _training_proposals(self, outputs: list[list[Tensor]], samples: list[DetDataSample]) -> list[InstanceData]:
        cfg = self.train_cfg.get('rpn_proposal', self.test_cfg.rpn)
        return self.rpn_head.predict_by_feat(*outputs, batch_img_metas=[each.metainfo for each in samples], cfg=cfg)

    def _rpn_outputs(self, maps: Maps) -> list[list[Tensor]]:
        # mmdet gives the anchors the dtype of these outputs, and half precision would move them.
        return [[at_least_fp32(level) for level in output] for output in run_rpn(self.rpn_head, maps)]

    def _extents(self, maps: Maps, samples: list[DetDataSample]) -> Extents:
        # An image's pad_shape is what it would be padded to alone, whatever else is in the batch.
        shapes = [sample.get('pad_shape', sample.img_shape)[:2] for sample in samples]
        return [
            [(min(ceil(h / down), level.shape[2]), min(ceil(w / across), level.shape[3])) for h, w in shapes]
            for level, (across, down) in zip(maps, self.rpn_head.prior_generator.strides, strict=True)
        ]

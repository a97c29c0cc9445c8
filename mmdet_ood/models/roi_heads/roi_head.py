"""The one RoI head of all methods. Shapes: R RoIs, D embedding width, L logits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from mmdet.models.layers import multiclass_nms
from mmdet.models.roi_heads import StandardRoIHead
from mmdet.models.task_modules import SamplingResult
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox2roi
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ...errors import UserError
from ..necks.base import LazyMaps, Maps
from .record import HeadPass, RoIFeatures, RoIRecord


@MODELS.register_module()
class OODRoIHead(StandardRoIHead):
    """A box head with extra losses, whose detections keep their RoI's ``logits`` and ``embeddings``.

    Args:
        extra_losses: ``RoILoss`` configs by name, each logged as ``loss_<name>``. They are named so that a
            config can change one, or switch it off with ``None``.
    """

    def __init__(self, extra_losses: Mapping[str, dict | None] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.extra_losses = nn.ModuleDict(
            {name: MODELS.build(loss) for name, loss in (extra_losses or {}).items() if loss is not None}
        )

    def loss(
        self,
        x: Sequence[Tensor],
        rpn_results_list: list[InstanceData],
        batch_data_samples: list[DetDataSample],
        extra_maps: Mapping[str, Maps | LazyMaps] | None = None,
        with_extra: bool = True,
        distil: Callable[[HeadPass], dict[str, Tensor]] | None = None,
    ) -> dict[str, Tensor]:
        """Return the detection losses, the extra ones and a teacher's. ``extra_maps`` come from the method neck."""
        head, extractor = self.bbox_head, self.bbox_roi_extractor
        samples, ious = self._sample(rpn_results_list, batch_data_samples)
        rois = bbox2roi([sample.priors for sample in samples])
        pool = extractor.pooler(x, rois)
        counts = [len(sample.priors) for sample in samples]
        pooled = pool(x)
        embeddings, losses = head.refine(head.embed(pooled), counts)
        logits, deltas = head.classify(embeddings), head.regress(embeddings, pooled)
        targets = head.get_targets(samples, self.train_cfg)
        losses.update(head.loss(logits, deltas, rois, *targets))
        if distil is not None:
            losses.update(distil(HeadPass(pooled, counts, logits, deltas)))
        if not with_extra:
            return losses

        def describe(name: str, indices: Tensor | None) -> RoIFeatures:
            if not extra_maps or name not in extra_maps:
                raise UserError(
                    f'A loss in model.roi_head.extra_losses reads the {name!r} map, which model.method_neck '
                    'does not make. Set that loss to None, or switch the map on.'
                )
            boxes, maps = rois if indices is None else rois[indices], extra_maps[name]
            if callable(maps):
                maps = maps(extractor.windows(boxes))
            extra = head.embed(pool(maps) if indices is None else extractor(maps, boxes))
            return RoIFeatures(extra, head.classify(extra))

        # Each image's foreground comes first, so finding it needs no look at the labels on the device.
        parts = zip(torch.arange(len(rois), device=rois.device).split(counts), samples, strict=True)
        record = RoIRecord(
            labels=targets[0],
            ious=ious,
            num_known=head.num_known,
            foreground_indices=torch.cat([indices[: len(sample.pos_inds)] for indices, sample in parts]),
            most_foreground=len(samples) * int(self.bbox_sampler.num * self.bbox_sampler.pos_fraction),
            real=RoIFeatures(embeddings, logits),
            classify=head.classify,
            describe=describe,
        )
        losses.update({f'loss_{name}': loss(record) for name, loss in self.extra_losses.items()})
        return losses | record.logged

    def examples(
        self, x: Sequence[Tensor], proposals: list[InstanceData], data_samples: list[DetDataSample]
    ) -> tuple[Tensor, ...]:
        """Return the pooled features of sampled RoIs, and then the arguments of the box head's loss for them."""
        samples, _ = self._sample(proposals, data_samples)
        rois = bbox2roi([sample.priors for sample in samples])
        return self.bbox_roi_extractor(x, rois), rois, *self.bbox_head.get_targets(samples, self.train_cfg)

    def predict_bbox(
        self,
        x: Sequence[Tensor],
        batch_img_metas: list[dict],
        rpn_results_list: list[InstanceData],
        rcnn_test_cfg: Any,
        rescale: bool = False,
    ) -> list[InstanceData]:
        """Return each image's ``bboxes``, ``scores``, ``labels``, ``logits`` (R, L) and ``embeddings`` (R, D)."""
        head = self.bbox_head
        proposals = [result.bboxes for result in rpn_results_list]
        counts = [len(boxes) for boxes in proposals]
        pooled = self.bbox_roi_extractor(x, bbox2roi(proposals))
        embeddings, _ = head.refine(head.embed(pooled), counts)
        images = zip(proposals, pooled.split(counts), embeddings.split(counts), batch_img_metas, strict=True)
        return [self._detect(*image, rcnn_test_cfg, rescale) for image in images]

    def _sample(
        self, proposals: list[InstanceData], data_samples: list[DetDataSample]
    ) -> tuple[list[SamplingResult], Tensor]:
        """Return each image's sampled RoIs, and the IoUs of all of them."""
        objects, ignored, _ = unpack_gt_instances(data_samples)
        samples, ious = [], []
        for image_proposals, image_objects, image_ignored in zip(proposals, objects, ignored, strict=True):
            candidates = InstanceData(priors=image_proposals.bboxes)
            assignment = self.bbox_assigner.assign(candidates, image_objects, image_ignored)
            sample = self.bbox_sampler.sample(assignment, candidates, image_objects)
            samples.append(sample)
            ious.append(assignment.max_overlaps[torch.cat([sample.pos_inds, sample.neg_inds])])
        return samples, torch.cat(ious)

    def _detect(
        self, proposals: Tensor, pooled: Tensor, embeddings: Tensor, meta: dict, cfg: Any, rescale: bool
    ) -> InstanceData:
        head = self.bbox_head
        logits = head.classify(embeddings)
        boxes, scores = proposals, proposals.new_zeros(0)
        columns = roi = proposals.new_zeros(0, dtype=torch.long)
        if len(proposals):
            boxes = head.bbox_coder.decode(proposals, head.regress(embeddings, pooled), max_shape=meta['img_shape'])
            probabilities = head.probabilities(logits)
            kept, columns, candidates = multiclass_nms(
                boxes, probabilities, cfg.score_thr, cfg.nms, cfg.max_per_img, return_inds=True
            )
            boxes, scores, roi = kept[:, :4], kept[:, 4], candidates // (probabilities.shape[1] - 1)
        if rescale:
            boxes = boxes / boxes.new_tensor(meta['scale_factor']).repeat(2)
        # With the coder's clip_border off, as in VOS, boxes are first clipped here, after NMS.
        height, width = meta['ori_shape' if rescale else 'img_shape'][:2]
        boxes = boxes.clamp(min=0).minimum(boxes.new_tensor([width, height, width, height]))
        names = head.name_detections(columns, logits[roi])
        detections = InstanceData(bboxes=boxes, scores=scores, logits=logits[roi], embeddings=embeddings[roi], **names)
        return detections[(boxes[:, 2:] > boxes[:, :2]).all(dim=1)]

"""``OODFasterRCNN`` on one image, in operations that trace with every size left open. Shapes: R RoIs."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import nms

from ...errors import UserError
from ...models.detectors import ScoredDetector
from ...scorers import Scene
from .resize import resize_like_opencv, resize_like_pillow


class DetectorGraph(nn.Module):
    """From a uint8 BGR image (H, W, 3) to its confident detections, with verdicts if the scorer exports."""

    def __init__(self, model: ScoredDetector, pipeline: Sequence[dict]) -> None:
        super().__init__()
        self.model, self.detector = model, model.detector
        self.with_verdicts = all(leaf.is_exportable for leaf in model.scorer.leaves())
        steps = pipeline[1:-1]
        if [step['type'] for step in steps] != ['Resize'] or steps[0].get('interpolation', 'bilinear') != 'bilinear':
            raise UserError('Only a test pipeline of one bilinear Resize can be exported.')
        self.resize = steps[0]
        for stage in (self.detector.test_cfg.rpn, self.detector.test_cfg.rcnn):
            if stage.nms.get('type', 'nms') != 'nms':
                raise UserError(f'{stage.nms.type} cannot be exported.')

    @property
    def output_names(self) -> list[str]:
        """The graph's outputs."""
        own = ['is_unknown'] * ('is_unknown' in self.detector.detection_fields)
        return ['boxes', 'labels', 'scores', *(['id_scores', 'is_ood'] if self.with_verdicts else own)]

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        old_size = torch._shape_as_tensor(image)[:2]
        size = self._resized_size(old_size)
        resized = (resize_like_pillow if self.resize.get('backend') == 'pillow' else resize_like_opencv)(image, size)
        stages = self.detector.extract_stages(self._normalised(resized, size))
        maps = self.detector.apply_neck(stages)
        if self.detector.method_neck is not None:
            maps = [self.detector.method_neck.traceable(level) for level in maps]
        limit, old_limit = (torch.stack([each[1], each[0]] * 2).float() for each in (size, old_size))
        proposals = self._propose(maps, limit)

        head, cfg = self.detector.roi_head.bbox_head, self.detector.test_cfg.rcnn
        pooled = self.detector.roi_head.bbox_roi_extractor(maps, F.pad(proposals, (1, 0)))
        embeddings, _ = head.refine(head.embed(pooled), [proposals.shape[0]])
        logits = head.classify(embeddings)
        probabilities = head.probabilities(logits)[:, :-1]
        candidates = (probabilities > cfg.score_thr).nonzero()
        roi, labels = candidates[:, 0], candidates[:, 1]
        scores = probabilities[roi, labels]
        per_roi = 1 if head.reg_class_agnostic else head.num_classes
        repeated = proposals[:, None].expand(-1, per_roi, 4).reshape(-1, 4)
        boxes = _decode(head.bbox_coder, repeated, head.regress(embeddings, pooled).reshape(-1, 4), limit)
        boxes = boxes[roi * per_roi + labels % per_roi]
        keep = _nms_by_group(boxes, scores, labels, cfg)
        boxes = torch.minimum((boxes[keep] / (limit / old_limit)).clamp(min=0), old_limit)
        has_area = _larger_than(boxes, 0)
        keep = keep[has_area]
        names = head.name_detections(labels[keep], logits[roi[keep]])
        outputs = boxes[has_area], names['labels'], scores[keep]
        calibration = self.model.calibration
        assert calibration is not None
        extras = [names[name] for name in self.output_names[3:] if name in names]
        if self.with_verdicts:
            fields = dict(logits=logits[roi[keep]], embeddings=embeddings[roi[keep]], scores=scores[keep], **names)
            found = SimpleNamespace(bboxes=outputs[0] * (limit / old_limit), **fields)
            unused: Any = {}
            scene = Scene(found, len(self.model.classes), unused, self.detector, unused, unused, stages=stages)
            id_scores = self.model.scorer(scene)
            extras = [id_scores, calibration.is_ood(id_scores, names.get('is_unknown'))]
        # The cut comes last, since a scorer may look at the unconfident detections too.
        confident = (scores[keep] >= calibration.score_thr).nonzero()[:, 0]
        return tuple(output[confident] for output in (*outputs, *extras))

    def _resized_size(self, old_size: Tensor) -> Tensor:
        scale = self.resize['scale']
        width, height = (scale, scale) if isinstance(scale, int) else scale
        if not self.resize.get('keep_ratio'):
            return old_size * 0 + torch.tensor([height, width])
        sides = old_size.double()
        bounds = torch.tensor([max(width, height), min(width, height)], dtype=torch.float64)
        return (sides * (bounds / torch.stack([sides.max(), sides.min()])).min() + 0.5).long()

    def _normalised(self, image: Tensor, size: Tensor) -> Tensor:
        preprocessor = self.detector.data_preprocessor
        inputs = image.permute(2, 0, 1).float()
        inputs = inputs[[2, 1, 0]] if preprocessor._channel_conversion else inputs
        if preprocessor._enable_normalize:
            inputs = (inputs - preprocessor.mean) / preprocessor.std
        divisor = preprocessor.pad_size_divisor
        below, right = ((divisor - size % divisor) % divisor).unbind()
        return F.pad(inputs[None], (0, right, 0, below), value=preprocessor.pad_value)  # type: ignore[arg-type]

    def _propose(self, maps: Sequence[Tensor], limit: Tensor) -> Tensor:
        rpn, cfg = self.detector.rpn_head, self.detector.test_cfg.rpn
        parts = []
        for level, (objectness, deltas) in enumerate(zip(*rpn(maps), strict=True)):
            scores = objectness.permute(0, 2, 3, 1).reshape(-1).sigmoid()
            scores, best = scores.topk(torch._shape_as_tensor(scores)[0].clamp(max=cfg.nms_pre))
            base, (across, down) = rpn.prior_generator.base_anchors[level], rpn.prior_generator.strides[level]
            cell = torch.div(best, len(base), rounding_mode='floor')
            width = objectness.shape[3]
            x, y = cell % width * across, torch.div(cell, width, rounding_mode='floor') * down
            anchors = base[best % len(base)] + torch.stack([x, y, x, y], dim=1).float()
            boxes = _decode(rpn.bbox_coder, anchors, deltas.permute(0, 2, 3, 1).reshape(-1, 4)[best], limit)
            parts.append((boxes, scores, torch.full_like(best, level)))
        boxes, scores, levels = (torch.cat(each) for each in zip(*parts, strict=True))
        valid = _larger_than(boxes, cfg.get('min_bbox_size', -1))
        return boxes[valid][_nms_by_group(boxes[valid], scores[valid], levels[valid], cfg)]


def _decode(coder: Any, anchors: Tensor, deltas: Tensor, limit: Tensor) -> Tensor:
    boxes = coder.decode(anchors, deltas)
    return torch.minimum(boxes.clamp(min=0), limit) if coder.clip_border else boxes


def _larger_than(boxes: Tensor, side: float) -> Tensor:
    return ((boxes[:, 2] - boxes[:, 0] > side) & (boxes[:, 3] - boxes[:, 1] > side)).nonzero()[:, 0]


def _nms_by_group(boxes: Tensor, scores: Tensor, groups: Tensor, cfg: Any) -> Tensor:
    """As mmcv's ``batched_nms``, which does not export: groups are moved apart."""
    spacing = F.pad(boxes.reshape(-1), (0, 1)).max() + 1
    return nms(boxes + (groups.float() * spacing)[:, None], scores, cfg.nms.iou_threshold)[: cfg.max_per_img]

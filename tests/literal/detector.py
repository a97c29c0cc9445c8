"""MPD and TIB on stock Faster R-CNN, as a researcher would add them: mmcv's RoIAlign, and each equation in turn."""

import copy

import torch
from mmdet.registry import MODELS
from mmdet.structures.bbox import bbox2roi
from mmengine.structures import InstanceData
from torch import nn

from mmdet_ood.models.necks import MPDNeck

from . import mpd, tib


def stock_config(config):
    """Return the config of MMDetection's own Faster R-CNN with the layers of one of ours."""
    config = copy.deepcopy(config)
    head = config.roi_head
    for part, key in ((config, 'method_neck'), (head, 'extra_losses'), (head.bbox_head, 'refiner')):
        part.pop(key, None)
    config.type, head.type, head.bbox_head.type = 'FasterRCNN', 'StandardRoIHead', 'Shared2FCBBoxHead'
    table = head.bbox_roi_extractor
    head.bbox_roi_extractor = dict(
        type='SingleRoIExtractor',
        roi_layer=dict(type='RoIAlign', output_size=table.get('output_size', 7), sampling_ratio=table.sampling_ratio),
        out_channels=head.bbox_head.in_channels,
        featmap_strides=table.featmap_strides,
        finest_scale=table.get('finest_scale', 56),
    )
    return config


def stock_twin(config, ours):
    """Return a stock detector with our detector's weights."""
    stock = MODELS.build(stock_config(config))
    weights = ours.state_dict()
    stock.load_state_dict({key: weights[key] for key in stock.state_dict()})
    return stock


class LiteralDetector(nn.Module):
    """The losses of `ours`, for a batch of equal sizes. `noise` gives TIB's ε."""

    def __init__(self, config, ours, noise=torch.randn_like):
        super().__init__()
        self.stock, self.noise = stock_twin(config, ours), noise
        self.neck = copy.deepcopy(ours.method_neck).to(memory_format=torch.contiguous_format)
        self.mixture = copy.deepcopy(ours.roi_head.bbox_head.refiner)
        self.weights = {name: loss.loss_weight for name, loss in ours.roi_head.extra_losses.items()}
        self.data_preprocessor, self.parse_losses = self.stock.data_preprocessor, self.stock.parse_losses

    def loss(self, inputs, samples):
        stock, head = self.stock, self.stock.roi_head.bbox_head
        synthesise = self.mpd_maps if isinstance(self.neck, MPDNeck) else self.tib_maps
        maps, losses = synthesise(stock.extract_feat(inputs))
        classless = copy.deepcopy(samples)
        for sample in classless:
            sample.gt_instances.labels.zero_()
        rpn_losses, proposals = stock.rpn_head.loss_and_predict(maps['real'], classless, stock.train_cfg.rpn_proposal)
        sampled = []
        for boxes, sample in zip(proposals, samples, strict=True):
            candidates = InstanceData(priors=boxes.bboxes)
            assignment = stock.roi_head.bbox_assigner.assign(candidates, sample.gt_instances)
            sampled.append(stock.roi_head.bbox_sampler.sample(assignment, candidates, sample.gt_instances))
        rois = bbox2roi([each.priors for each in sampled])
        targets = head.get_targets(sampled, stock.train_cfg.rcnn)
        foreground, known = targets[0] < head.num_classes, head.num_classes

        features = self.embed(maps['real'], rois)
        if self.mixture is not None:
            per_image = features.split([len(each.priors) for each in sampled])
            mixed, divergences = zip(*(tib.mixture(self.mixture, each, self.noise) for each in per_image), strict=True)
            features = torch.cat(mixed)
            losses['loss_roi_kl'] = self.mixture.kl_weight * torch.cat(divergences, dim=1).mean()
        logits, outlier_logits = head.fc_cls(features), head.fc_cls(self.embed(maps['ood'], rois[foreground]))
        terms = dict(uncertainty=mpd.uncertainty(logits[foreground, :known], outlier_logits[:, :known]))
        if 'aug' in maps:
            terms['consistency'] = mpd.consistency(logits, head.fc_cls(self.embed(maps['aug'], rois)))
        else:
            terms['discrepancy'] = -tib.discrepancy(logits[foreground], outlier_logits, known)
        losses |= {f'loss_{name}': self.weights[name] * value for name, value in terms.items()}
        return losses | rpn_losses | head.loss(logits, head.fc_reg(features), rois, *targets)

    def embed(self, maps, rois):
        extractor = self.stock.roi_head.bbox_roi_extractor
        features = extractor(maps[: extractor.num_inputs], rois).flatten(1)
        for layer in self.stock.roi_head.bbox_head.shared_fcs:
            features = layer(features).relu()
        return features

    def mpd_maps(self, levels):
        maps, terms = zip(*(mpd.one_level(self.neck, level) for level in levels), strict=True)
        names = dict(real='enhanced', ood='ood', aug='aug')
        return {name: [each[key] for each in maps] for name, key in names.items()}, mpd.reduce(self.neck, terms)

    def tib_maps(self, levels):
        real, outlier, divergences = zip(*(tib.streams(self.neck, level, self.noise) for level in levels), strict=True)
        divergence = sum(each.sum() for each in divergences) / sum(each.numel() for each in divergences)
        return dict(real=real, ood=outlier), dict(loss_map_kl=self.neck.kl_weight * divergence)

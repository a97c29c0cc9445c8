"""Every shipped config, and every ablation that the READMEs give a command for."""

import json
import re
import shlex

import pytest
import torch
from mmdet.registry import MODELS
from mmengine.config import ConfigDict
from mmengine.logging import MessageHub
from mmengine.optim import build_optim_wrapper

from mmdet_ood.cli.options import parse_cfg_options
from mmdet_ood.engine.config import load_config, scale_schedule, shipped_configs
from mmdet_ood.engine.data import config_classes
from mmdet_ood.models.detectors import ScoredDetector
from mmdet_ood.upstream.registry_guard import vetted
from tests.helpers import ROOT, TINY_MPD, make_batch
from tests.literal.detector import LiteralDetector, stock_twin

_stepped = set()


def documented_ablations():
    """Yield (config, options) for each table row of a method's README that ends in KEY=VALUE pairs."""
    for method in ('mpd', 'tib', 'vos'):
        text = (ROOT / 'configs' / method / 'README.md').read_text(encoding='utf-8')
        for options in dict.fromkeys(re.findall(r'\| `(model\.[^`]+=[^`]+)` \|', text)):
            yield f'faster-rcnn_r50_{method}_voc', options


def build(cfg):
    model = MODELS.build(ConfigDict(vetted(cfg.model.to_dict(), 'the config')))
    model.init_weights()
    for norm in model.modules():  # Some start at zero, which would hide their blocks.
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.weight.data.uniform_(0.3, 0.6)
            norm.running_var.uniform_(0.8, 1.2)
            norm.running_mean.normal_(std=0.1)
    return model


def step_and_predict(cfg, model, batch):
    MessageHub.get_current_instance().update_info('iter', 10**6)
    data = model.data_preprocessor(batch, True)
    total, terms = model.parse_losses(model(**data, mode='loss'))
    total.backward()
    assert all(value.isfinite() for value in terms.values()), terms
    # Distributed training hangs on a parameter without a gradient.
    assert not [name for name, each in model.named_parameters() if each.requires_grad and each.grad is None]
    assert all(each.grad.isfinite().all() for each in model.parameters() if each.requires_grad)
    build_optim_wrapper(model, cfg.optim_wrapper | dict(optimizer=dict(type='SGD', lr=1e-6))).step()
    model.test_cfg.rcnn.score_thr = 0
    with torch.no_grad():
        detections = model.eval().test_step(batch)[0].pred_instances
    assert len(detections) and detections.logits.isfinite().all() and detections.bboxes.dtype == torch.float32
    return terms


@pytest.mark.parametrize(('name', 'options'), [*((name, '') for name in shipped_configs()), *documented_ablations()])
def test_a_config_builds_trains_and_predicts(name, options):
    cfg = load_config(name, parse_cfg_options(shlex.split(options)))
    assert cfg.model.roi_head.bbox_head.num_classes == len(config_classes(cfg))
    cfg.model.train_cfg.rcnn.sampler.num = cfg.model.test_cfg.rpn.max_per_img = 16
    if options:  # An ablation does not depend on the backbone.
        cfg.merge_from_dict({'model.backbone.depth': 18, 'model.neck.in_channels': [64, 128, 256, 512]})
    cfg.model.test_cfg.rcnn.nms.iou_threshold = 0.5  # Configs that differ in this alone share a step.
    key = json.dumps([cfg.model, cfg.scorer], sort_keys=True)
    if key not in _stepped:
        torch.manual_seed(0)
        model = build(cfg)
        terms = step_and_predict(cfg, model, make_batch())
        assert all(f'loss_{name}' in terms for hook in cfg.custom_hooks for name in hook.get('losses', ()))
        assert ScoredDetector(model, config_classes(cfg), cfg.scorer).scorer.name == cfg.scorer.type
        _stepped.add(key)


@pytest.mark.parametrize('name', [TINY_MPD, 'faster-rcnn_tiny_tib_digits', 'faster-rcnn_r18_vos_minivoc'])
@pytest.mark.parametrize('amp', [False, True])
@pytest.mark.parametrize(
    'batch',
    [
        dict(boxes=()),
        dict(sizes=[(16, 16), (16, 16)], boxes=[(2, 2, 12, 14)]),
        dict(sizes=[(33, 131), (16, 16)]),
    ],
    ids=['no objects', '16 pixels', 'odd sizes'],
)
def test_awkward_batches(name, amp, batch):
    cfg = load_config(name)
    with torch.autocast('cpu', enabled=amp):
        terms = step_and_predict(cfg, build(cfg), make_batch(**batch))
    assert set(terms) == set(step_and_predict(cfg, build(cfg), make_batch()))


@pytest.mark.parametrize('name', [TINY_MPD, 'faster-rcnn_tiny_tib_digits'])
@pytest.mark.parametrize('options', [{'model.test_cfg.rcnn.score_thr': 1}, {'model.test_cfg.rpn.min_bbox_size': 999}])
def test_no_detections_and_no_proposals(name, options):
    with torch.no_grad():
        detections = build(load_config(name, options)).eval().test_step(make_batch())[0].pred_instances
    assert detections.logits.shape == (0, 7) and detections.bboxes.shape == (0, 4)


def test_parameter_counts_are_the_papers():
    plain, tib = (
        sum(each.numel() for each in MODELS.build(load_config(name).model).parameters()) / 1e6
        for name in ('faster-rcnn_r50_voc', 'faster-rcnn_r50_tib_voc')
    )
    assert plain == pytest.approx(41.4, abs=0.1)
    assert tib == pytest.approx(54.7, rel=0.03)


def test_the_baseline_is_stock_faster_rcnn():
    cfg = load_config('faster-rcnn_r18_minivoc', {'model.test_cfg.rcnn.score_thr': 0})
    torch.manual_seed(0)
    ours = build(cfg).eval()
    torch.nn.init.normal_(ours.roi_head.bbox_head.fc_cls.weight, std=0.3)
    stock = stock_twin(cfg.model, ours).eval()
    with torch.no_grad():
        found, expected = (model.test_step(make_batch())[0].pred_instances[:20] for model in (ours, stock))
    assert found.labels.tolist() == expected.labels.tolist()
    torch.testing.assert_close(found.bboxes, expected.bboxes, atol=1e-3, rtol=0)
    torch.testing.assert_close(found.scores, expected.scores, atol=1e-4, rtol=0)


@pytest.mark.parametrize('name', ['faster-rcnn_r18_mpd_minivoc', 'faster-rcnn_r18_tib_minivoc'])
def test_a_whole_training_step_matches_the_literal_detector(name, monkeypatch):
    cfg = load_config(name)
    torch.manual_seed(0)
    ours = build(cfg)
    monkeypatch.setattr(torch.Tensor, 'normal_', lambda self, *args, **kwargs: self.fill_(0.7))
    literal = LiteralDetector(cfg.model, ours, noise=lambda like: torch.full_like(like, 0.7))
    results = []
    for model in (ours, literal):
        data = model.train().data_preprocessor(make_batch(sizes=[(64, 96)] * 2), True)
        torch.manual_seed(0)
        total, terms = model.parse_losses(model.loss(data['inputs'], data['data_samples']))
        total.backward()
        results.append({name: value for name, value in terms.items() if name != 'synthesis_auroc'})
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-6)
    for key in ('backbone.layer2.0.conv1.weight', 'roi_head.bbox_head.shared_fcs.0.weight'):
        found, expected = (model.get_parameter(key).grad for model in (ours, literal.stock))
        assert (found - expected).norm() < 0.05 * expected.norm()  # fp32, through ReLUs and the phase


def test_max_iters_scales_every_step_of_the_schedule():
    cfg = load_config('faster-rcnn_r50_vos_voc')
    scale_schedule(cfg, 1800)
    assert (cfg.param_scheduler[0].end, cfg.param_scheduler[1].milestones) == (10, [1200, 1600])
    assert (cfg.train_cfg.max_iters, cfg.model.roi_head.extra_losses.vos.start_iter) == (1800, 1200)

"""On the meta device, any operation that would make a GPU's host wait for a value fails."""

import pytest
import torch
from mmdet.registry import MODELS
from mmengine.logging import MessageHub

from mmdet_ood.engine.config import load_config
from mmdet_ood.models.roi_heads import RoIFeatures, RoIRecord


@pytest.mark.parametrize('method', ['mpd', 'tib', 'vos', 'siren', 'opendet_mpd'])
def test_necks_and_losses_read_no_value(method, monkeypatch):
    config = load_config(f'faster-rcnn_r18_{method}_minivoc').model
    # Autocast does not know this device.
    monkeypatch.setattr(torch, 'autocast', lambda *args, **kwargs: torch.enable_grad())
    MessageHub.get_current_instance().update_info('iter', 10**6)
    head = MODELS.build(config.roi_head.bbox_head).to('meta')
    embeddings, losses = head.refine(torch.empty(10, 512, device='meta', requires_grad=True), [6, 4])
    if 'method_neck' in config:
        level = torch.empty(2, 128, 12, 10, device='meta', requires_grad=True)
        losses |= MODELS.build(config.method_neck).to('meta').loss([level], [[(12, 9), (7, 10)]]).losses

    def describe(name, indices):
        chosen = embeddings if indices is None else embeddings[indices]
        return RoIFeatures(chosen, head.classify(chosen))

    labels, foreground = torch.empty(10, dtype=torch.long, device='meta'), torch.arange(4, device='meta')
    record = RoIRecord(labels, labels.float(), 20, foreground, 8, describe(None, None), head.classify, describe)
    for name, loss_config in config.roi_head.extra_losses.items():
        if loss_config is None:
            continue
        loss = MODELS.build(loss_config).to('meta')
        loss._has_reported = True  # VOS reads its counts once, to name the classes that it lacks.
        losses[name] = loss(record)
    sum(losses.values()).backward()
    assert all(value.shape == () for value in losses.values())

"""MMDetection's own configs, shrunk and with random weights, saved by mmengine's own Runner."""

import subprocess
import sys
from pathlib import Path

import cv2
import mmdet
import pytest
import torch
from mmdet.apis import inference_detector
from mmengine.config import Config
from mmengine.runner import Runner

from mmdet_ood import OODInferencer
from mmdet_ood.engine.config import _dicts, set_num_classes
from tests.helpers import read_json, run

CONFIGS = Path(mmdet.__file__).parent / '.mim' / 'configs'
R18 = {'model.backbone.depth': 18, 'model.neck.in_channels': [64, 128, 256, 512]}
FEW = {
    'model.test_cfg.rpn.max_per_img': 20,
    'model.test_cfg.rcnn.max_per_img': 8,
    'model.test_cfg.rcnn.score_thr': 0,
}
DENSE = {'model.test_cfg.score_thr': 0, 'model.test_cfg.max_per_img': 8}
FAMILIES = {
    'faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py': R18 | FEW,
    'cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py': R18 | FEW,
    'mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py': R18 | FEW,
    'retinanet/retinanet_r50_fpn_1x_coco.py': R18 | DENSE,
    'fcos/fcos_r50-caffe_fpn_gn-head_1x_coco.py': R18 | DENSE,
    'rtmdet/rtmdet_tiny_8xb32-300e_coco.py': DENSE | {'model.test_cfg.min_bbox_size': -1},
    'yolox/yolox_nano_8xb8-300e_coco.py': {'model.test_cfg.score_thr': 0, 'model.test_cfg.nms.iou_threshold': 0.01},
    'detr/detr_r18_8xb2-500e_coco.py': {'model.test_cfg.max_per_img': 8, 'model.encoder.num_layers': 1},
    'dino/dino-4scale_r50_8xb2-12e_coco.py': {
        **{'model.backbone.depth': 18, 'model.neck.in_channels': [128, 256, 512], 'model.num_queries': 20},
        **{'model.encoder.num_layers': 1, 'model.decoder.num_layers': 1, 'model.test_cfg.max_per_img': 8},
    },
}


def stock_model(name, digits, folder):
    """Write a config and a checkpoint as a user of MMDetection would have them. Return the model too."""
    cfg = Config.fromfile(CONFIGS / name)
    cfg.merge_from_dict(FAMILIES[name])
    set_num_classes(cfg.model, '012345')
    for step in _dicts(cfg.test_dataloader.dataset.pipeline):
        step.update({key: (96, 96) for key in ('scale', 'size') if key in step})
    for part in _dicts(cfg.model):
        part.pop('init_cfg', None)
    loader = dict(batch_size=1, sampler=dict(type='DefaultSampler'))
    for key, split in dict(train='test', val='val', test='test').items():
        source = dict(data_root=str(digits / split), ann_file='annotations.json', data_prefix=dict(img=''))
        pipeline = cfg.test_dataloader.dataset.pipeline
        cfg[f'{key}_dataloader'] = dict(
            loader,
            dataset=dict(source, type='CocoDataset', metainfo=dict(classes=tuple('012345')), pipeline=pipeline),
        )
    cfg.dump(folder / 'stock.py')
    torch.manual_seed(0)
    training = dict(train_dataloader=cfg.train_dataloader, train_cfg=dict(by_epoch=True, max_epochs=1))
    optimizer = dict(optimizer=dict(type='SGD', lr=0.1))
    runner = Runner(
        cfg.model, str(folder), **training, optim_wrapper=optimizer, default_scope='mmdet', log_level='ERROR'
    )
    runner.model.init_weights()
    runner.message_hub.update_scalar('train/loss', 0.5)
    runner.message_hub.update_info('eta', torch.ones(1).numpy().sum())
    runner.save_checkpoint(str(folder), 'stock.pth', save_optimizer=False, save_param_scheduler=False)
    runner.model.cfg = cfg
    return runner.model.eval()


@pytest.mark.parametrize('name', FAMILIES)
def test_a_stock_detector_gains_verdicts_and_keeps_its_detections(name, digits, encoder, tmp_path, capsys):
    stock, out = stock_model(name, digits, tmp_path), tmp_path / 'calibrated.pth'
    image = cv2.imread(str(digits / 'test' / '0001.jpg'))[:100]
    expected = inference_detector(stock, image).pred_instances
    cut = expected.scores[:3].min().item() * 0.98
    options = ['--encoder', encoder, '--score-thr', cut, '--out', out]
    assert run('calibrate', tmp_path / 'stock.py', tmp_path / 'stock.pth', *options) == 0
    assert 'may have been in its training set' in capsys.readouterr().out

    found = OODInferencer(out, device='cpu')(image, return_datasamples=True)['predictions'][0].pred_instances
    assert len(expected) and found.id_scores.isfinite().all() and found.is_ood.dtype == torch.bool
    assert ('masks' in found) == name.startswith('mask')
    for field, values in expected.items():
        assert torch.equal(found.get(field), values.cpu())


def test_a_scorer_that_needs_more_names_those_that_work(digits, ood, tmp_path, capsys):
    stock_model('retinanet/retinanet_r50_fpn_1x_coco.py', digits, tmp_path)
    files = tmp_path / 'stock.py', tmp_path / 'stock.pth'
    assert run('calibrate', *files, '--scorer', 'energy', '--out', tmp_path / 'out.pth') == 1
    assert (
        "needs each detection's logits" in (error := capsys.readouterr().err) and 'confidence, gram, verifier' in error
    )
    assert run('test', *files, '--scorer', 'confidence', '--ood', f'late={ood}', '--work-dir', tmp_path) == 0
    assert 'ood/late/FPR95' in read_json(tmp_path / 'metrics.json')


def test_importing_us_changes_no_stock_result(digits, tmp_path):
    stock_model('faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py', digits, tmp_path)
    code = """
import sys, torch
from mmdet_ood.upstream.mmcv_ext import is_compiled
from mmdet.apis import inference_detector, init_detector

def predict():
    torch.manual_seed(0)
    return inference_detector(init_detector(sys.argv[1], device='cpu', palette='random'), sys.argv[2]).pred_instances

before = predict()
import mmdet_ood.components, mmdet_ood.apis
assert len(before) and all(torch.equal(values, before.get(name)) for name, values in predict().items())
assert is_compiled() == hasattr(sys.modules['mmcv._ext'], '__file__')
"""
    subprocess.run([sys.executable, '-c', code, tmp_path / 'stock.py', digits / 'test' / '0001.jpg'], check=True)

"""On the classic stack: our ops against mmcv's compiled ones."""

import os

import pytest
import torch
from mmdet.models.roi_heads import SingleRoIExtractor
from torch.testing import assert_close

from mmdet_ood import OODInferencer
from mmdet_ood.models.roi_heads import TableRoIExtractor
from mmdet_ood.upstream.mmcv_ext import _TorchvisionOps, is_compiled
from tests.helpers import read_json

compiled_only = pytest.mark.skipif(not is_compiled(), reason='mmcv is not compiled')


def random_boxes(count):
    torch.manual_seed(0)
    corners = torch.rand(count, 2) * 300 - 20
    return torch.cat([corners, corners + torch.rand(count, 2) ** 2 * 300], dim=1)


@pytest.mark.parametrize('ratio', [0, 2])
@pytest.mark.parametrize('by_table', [True, False])
def test_roi_pooling_matches_the_stock_extractor(ratio, by_table):
    rois, strides = torch.cat([torch.arange(90)[:, None] % 2, random_boxes(90)], dim=1), [4, 8, 16]
    maps = [torch.randn(2, 4, 320 // stride, 352 // stride, requires_grad=True) for stride in strides]
    stock = SingleRoIExtractor(dict(type='RoIAlign', output_size=7, sampling_ratio=ratio), 4, strides)
    found, expected = TableRoIExtractor(strides, sampling_ratio=ratio, by_table=by_table)(maps, rois), stock(maps, rois)
    assert_close(found, expected, atol=1e-4, rtol=0)
    upstream = torch.randn_like(expected)
    assert_close(*(torch.autograd.grad(each, maps, upstream) for each in (found, expected)), atol=1e-3, rtol=0)


@compiled_only
@pytest.mark.parametrize('offset', [0, 1])
def test_nms_matches_the_compiled_one(offset):
    from mmcv import _ext

    arguments = dict(boxes=random_boxes(500), scores=torch.rand(500), iou_threshold=0.3, offset=offset)
    assert _TorchvisionOps.nms(**arguments).tolist() == _ext.nms(**arguments).tolist()


@pytest.mark.skipif('OTHER_PYTHON' not in os.environ, reason='OTHER_PYTHON does not name the other stack')
def test_a_checkpoint_gives_the_same_detections_on_the_other_stack(trained, ood, tmp_path):
    import subprocess

    subprocess.run(
        [os.environ['OTHER_PYTHON'], '-m', 'mmdet_ood', 'detect', trained, ood, '--out-dir', tmp_path], check=True
    )
    inferencer = OODInferencer(trained, device='cpu')
    for entry in read_json(tmp_path / 'detections.json'):
        here, there = inferencer.detect(entry['image']), entry['detections']
        assert here.is_ood.tolist() == [each['is_ood'] for each in there]
        assert_close(here.bboxes, torch.tensor([each['bbox'] for each in there]).view(-1, 4), atol=0.05, rtol=0)

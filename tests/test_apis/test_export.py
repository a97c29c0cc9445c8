import json

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmdet_ood import OODInferencer
from mmdet_ood.apis.export.resize import resize_like_opencv, resize_like_pillow
from tests.helpers import TINY_MPD, run, write_host_config

onnxruntime = pytest.importorskip('onnxruntime')
SIZES = [(128, 128), (333, 257), (61, 100), (16, 16), (700, 300)]


def images(digits):
    return [cv2.resize(cv2.imread(str(digits / 'test' / f'{n:04}.jpg')), size) for n, size in enumerate(SIZES, 1)]


def outputs(path, **inputs):
    session = onnxruntime.InferenceSession(path)
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, inputs), strict=True))


def assert_agrees(found, expected, tolerance=1e-2):
    for name, values in found.items():
        np.testing.assert_allclose(values * 1.0, expected.get(name.replace('boxes', 'bboxes')) * 1.0, atol=tolerance)


@given(old=st.tuples(st.integers(8, 90), st.integers(8, 90)), factor=st.floats(0.2, 4))
def test_resizing_is_that_of_the_libraries(old, factor):
    new = tuple(round(side * factor) for side in old)
    image = np.random.default_rng(0).integers(256, size=(*old, 3), dtype=np.uint8)
    arguments = torch.from_numpy(image), torch.tensor(new)
    np.testing.assert_array_equal(resize_like_opencv(*arguments), cv2.resize(image, new[::-1]))
    # New versions of Pillow shrink a tall image's height first, which rounds differently.
    expected = np.asarray(Image.fromarray(image).resize(new[::-1], Image.BILINEAR))
    np.testing.assert_allclose(resize_like_pillow(*arguments), expected, atol=int(old[0] > 1.5 * old[1] and factor < 1))


# The plain model also takes the papers' settings: Pillow, adaptive sampling, clipping after NMS.
PLAIN = [
    'model.method_neck=None',
    'model.roi_head.extra_losses=None',
    'scorer.type=msp',
    'test_dataloader.dataset.pipeline.1.backend=pillow',
    'model.roi_head.bbox_roi_extractor.sampling_ratio=0',
    'model.roi_head.bbox_head.bbox_coder.clip_border=False',
]


@pytest.fixture(scope='module')
def opendet(trained, digits, tmp_path_factory):
    folder = tmp_path_factory.mktemp('opendet')
    return fine_tune(write_host_config(folder, 'opendet'), trained, digits, folder)


def fine_tune(config, trained, digits, folder, *options):
    options = ['--work-dir', folder, '--cfg-options', f'load_from={trained}', *options]
    assert run('train', config, '--data', digits, '--max-iters', 40, *options) == 0
    return folder / 'model.pth'


@pytest.mark.parametrize('method', ['mpd', 'tib', 'plain', 'opendet', 'mpd_head'])
def test_onnxruntime_gives_the_same_boxes_and_verdicts(method, trained, digits, tmp_path, request):
    checkpoint = trained
    if method == 'mpd_head':
        checkpoint = tmp_path / 'model.pth'
        assert run('calibrate', TINY_MPD, trained, '--data', digits, '--scorer', method, '--out', checkpoint) == 0
    elif method == 'opendet':
        checkpoint = request.getfixturevalue('opendet')
    elif method == 'tib':
        checkpoint = fine_tune('faster-rcnn_tiny_tib_digits', trained, digits, tmp_path)
    elif method == 'plain':
        checkpoint = fine_tune(TINY_MPD, trained, digits, tmp_path, *PLAIN)
    assert run('export', checkpoint, '--out', tmp_path / 'model.onnx') == 0
    inferencer, total = OODInferencer(checkpoint, device='cpu'), 0
    for image in [*images(digits), np.zeros((50, 50, 3), np.uint8)]:
        found = outputs(tmp_path / 'model.onnx', image=image)
        assert list(found) == ['boxes', 'labels', 'scores', 'id_scores', 'is_ood']
        assert_agrees(found, inferencer.detect(image))
        total += len(found['boxes'])
    assert total > 4
    metadata = onnxruntime.InferenceSession(tmp_path / 'model.onnx').get_modelmeta().custom_metadata_map
    assert json.loads(metadata['classes']) == list('012345')


def test_the_verifier_is_a_graph_of_its_own(verified, digits, tmp_path):
    assert run('export', verified, '--out', tmp_path / 'model.onnx') == 0
    inferencer, counts = OODInferencer(verified, device='cpu'), set()
    for image in [*images(digits), np.zeros((50, 50, 3), np.uint8)]:
        found = outputs(tmp_path / 'model.detector.onnx', image=image)
        found |= outputs(tmp_path / 'model.onnx', image=image, boxes=found['boxes'])
        assert len(found) == 5
        assert_agrees(found, inferencer.detect(image), tolerance=0.05)
        counts.add(len(found['boxes']))
    assert 0 in counts and len(counts) > 2


def test_opendet_passes_its_own_verdicts_around_the_verifier(opendet, encoder, digits, tmp_path):
    checkpoint = tmp_path / 'model.pth'
    # So low a cut lets the class "unknown" of a briefly trained model through.
    options = ['--data', digits, '--scorer', 'verifier', '--encoder', encoder, '--score-thr', 0.01]
    options += ['--cfg-options', 'model.test_cfg.rcnn.score_thr=0.01']
    assert run('calibrate', opendet.with_name('host.py'), opendet, '--out', checkpoint, *options) == 0
    assert run('export', checkpoint, '--out', tmp_path / 'model.onnx') == 0
    image = images(digits)[0]
    found, expected = outputs(tmp_path / 'model.detector.onnx', image=image), OODInferencer(checkpoint).detect(image)
    verdicts = outputs(tmp_path / 'model.onnx', image=image, boxes=found['boxes'])['is_ood']
    assert (found['is_unknown'] & ~verdicts).any()
    assert (found['is_unknown'] | verdicts).tolist() == expected.is_ood.tolist()

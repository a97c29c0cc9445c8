import re

import cv2
import numpy as np
import pytest
import torch
from mmdet.apis import DetInferencer
from PIL import Image

from mmdet_ood import OODInferencer
from mmdet_ood.errors import UserError
from tests.helpers import ROOT, TINY_MPD, read_json


@pytest.fixture(scope='module')
def inferencer(trained):
    return OODInferencer(weights=str(trained), show_progress=False)


def test_files_and_arrays_give_the_same_answer(inferencer, trained, scene):
    path = scene
    pixels = cv2.imread(str(path))
    inputs = [
        str(path),
        path,
        pixels,
        cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA),
        pixels.astype(np.uint16) * 257,
    ]
    first, *others = inferencer([*inputs, Image.fromarray(pixels[..., ::-1])])['predictions']
    assert isinstance(inferencer, DetInferencer) and all(each == first for each in others)
    assert first['is_ood'] == [each < inferencer.model.calibration.id_thr for each in first['id_scores']]
    assert OODInferencer(TINY_MPD, trained)(path)['predictions'] == [first]
    with pytest.raises(UserError, match='float32'):
        inferencer(pixels.astype(np.float32))


def test_a_batch_is_never_padded(inferencer, scene):
    pixels = cv2.imread(str(scene))
    images = [pixels, pixels[:70], pixels[:, :70]]
    assert inferencer(images, batch_size=3)['predictions'] == inferencer(images)['predictions']


def test_pictures_and_predictions_are_saved(inferencer, scene, tmp_path):
    result = inferencer(scene, out_dir=str(tmp_path), no_save_pred=False, return_vis=True)
    assert read_json(tmp_path / 'preds' / '0001.json') == result['predictions'][0]
    assert np.asarray(Image.open(tmp_path / 'vis' / '0001.jpg')).shape == result['visualization'][0].shape


def test_scores_stay_in_fp32_under_autocast(inferencer, scene):
    expected = inferencer.detect(scene)
    with torch.autocast('cpu'):
        found = inferencer.detect(scene)
    torch.testing.assert_close(found.id_scores.max(), expected.id_scores.max(), atol=0.3, rtol=0)
    assert found.bboxes.dtype == torch.float32


def test_the_documented_camera_loop(trained, ood, tmp_path, capsys):
    writer = cv2.VideoWriter(str(tmp_path / 'camera.avi'), cv2.VideoWriter.fourcc(*'MJPG'), 5, (128, 128))
    for path in ood.glob('*.jpg'):
        writer.write(cv2.imread(str(path)))
    writer.release()
    blocks = re.findall(
        r'```python\n(.*?)```', (ROOT / 'docs' / 'deployment.md').read_text(encoding='utf-8'), re.DOTALL
    )
    (code,) = (block for block in blocks if 'VideoCapture(0)' in block)
    exec(
        code.replace('(0)', f'({str(tmp_path / "camera.avi")!r})').replace("'model.pth'", repr(str(trained))),
        {},
    )
    assert 'unknown' in capsys.readouterr().out

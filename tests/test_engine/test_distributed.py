"""The shell scripts, with real processes on loopback."""

import os
import shutil
import subprocess
import sys

import pytest

from mmdet_ood.engine.checkpoint import Checkpoint
from tests.helpers import ROOT, TINY_MPD, free_port, read_json, run, write_host_config, write_voc

pytestmark = pytest.mark.skipif(os.name != 'posix' or not shutil.which('bash'), reason='the scripts need bash')

# Every method at once, so that one run covers each one's collectives and unused parameters.
ALL_METHODS = """
_base_ = 'mmdet_ood::{method}/faster-rcnn_tiny_{method}_digits.py'
_head = dict(num_classes=6, channels=256, start_iter=600)
model = dict(roi_head=dict(
    extra_losses=dict(
        vos=dict(_head, type='VOSLoss'), siren=dict(_head, type='SirenLoss'), uncertainty=dict(start_iter=600)
    ),
    bbox_head=dict(cls_predictor_cfg=dict(type='{classifier}')),
))
train_dataloader = dict(sampler=dict(shuffle=False))
default_hooks = dict(checkpoint=dict(interval=2))
scorer = dict(type='siren_knn')
"""


def launch(script, *arguments, **variables):
    environment = os.environ | dict(PYTHON=sys.executable, PORT=str(free_port()), CUDA_VISIBLE_DEVICES='') | variables
    return subprocess.Popen(['bash', ROOT / 'tools' / script, *map(str, arguments)], env=environment)


def finish(*processes):
    try:
        assert [each.wait(timeout=240) for each in processes] == [0] * len(processes)
    finally:
        for each in processes:
            each.terminate()


@pytest.mark.parametrize(('method', 'classifier'), [('mpd', 'Linear'), ('tib', 'DecomposedClassifier')])
def test_two_launchers_cross_the_start_step_with_no_boxes_on_one(tmp_path, method, classifier):
    config = tmp_path / 'config.py'
    config.write_text(ALL_METHODS.format(method=method, classifier=classifier))
    # In order and dealt in turn, so the second process never sees a box.
    images = {f'{n:02}': [] if n % 2 else [('ab'[n % 4 // 2], [8, 8, 40, 40])] for n in range(10)}
    data = write_voc(tmp_path / 'voc', images, dict(train=list(images)[:6], val=list(images)[6:]))
    arguments = [
        config,
        1,
        '--data',
        data,
        '--batch-size',
        1,
        '--max-iters',
        6,
        '--work-dir',
        tmp_path / 'out',
    ]
    cluster = dict(NNODES='2', MASTER_ADDR='127.0.0.1', PORT=str(free_port()), OMP_NUM_THREADS='1')
    finish(*(launch('dist_train.sh', *arguments, **cluster, NODE_RANK=rank) for rank in '01'))
    whole = Checkpoint.read(tmp_path / 'out' / 'model.pth').content['state_dict']
    assert whole['roi_head.extra_losses.vos.queues.pushed'].min() > 0

    if method == 'mpd':
        (tmp_path / 'out' / 'iter_6.pth').unlink()
        finish(launch('dist_train.sh', config, 2, *arguments[2:], '--resume', OMP_NUM_THREADS='1'))
        resumed = Checkpoint.read(tmp_path / 'out' / 'model.pth').content['state_dict']
        key = 'roi_head.extra_losses.vos.head.weight'
        assert resumed[key].equal(whole[key]) and resumed['rpn_head.rpn_cls.weight'].equal(
            whole['rpn_head.rpn_cls.weight']
        )


@pytest.mark.parametrize('host', ['opendet', 'iod'])
@pytest.mark.parametrize('guest', ['mpd', 'tib'])
def test_each_host_trains_and_resumes_with_each_guest(tmp_path, host, guest):
    images = {f'{n:02}': [('abc'[n % 3], [8, 8, 40, 40])] * bool(n % 4) for n in range(16)}
    data = write_voc(tmp_path / 'voc', images, dict(train=list(images)[:12], val=list(images)[12:]))
    out = tmp_path / 'out'
    arguments = [write_host_config(tmp_path, host, guest), 2, '--data', data, '--batch-size', 1, '--max-iters', 4]
    finish(launch('dist_train.sh', *arguments, '--work-dir', out, OMP_NUM_THREADS='1'))
    whole = Checkpoint.read(out / 'model.pth').content['state_dict']
    assert all(each.isfinite().all() for each in whole.values()) and any('method_neck' in key for key in whole)
    if guest == 'tib':
        return
    # The memory, the teacher and the image store come back from the first process's checkpoint.
    last = out / ('incremental' if host == 'iod' else '') / 'iter_2.pth'
    finish(launch('dist_train.sh', *arguments, '--work-dir', out, '--resume', last, OMP_NUM_THREADS='1'))
    resumed = Checkpoint.read(out / 'model.pth').content['state_dict']
    learned = [key for key in whole if 'running' not in key]  # Each process has norm statistics of its own.
    assert not [key for key in learned if not resumed[key].equal(whole[key])]
    assert host == 'iod' or whole['roi_head.extra_losses.contrast.is_filled'][:3].any(dim=1).all()


def test_two_processes_calibrate_and_test_as_one_does(trained, digits, ood, tmp_path):
    # 31 validation and 45 test images, which two processes do not divide.
    arguments = ['--data', digits, '--ood', f'late={ood}', '--scorer', 'knn', '--work-dir']
    assert run('test', TINY_MPD, trained, *arguments, tmp_path / 'one') == 0
    finish(launch('dist_test.sh', TINY_MPD, trained, 2, *arguments, tmp_path / 'two'))
    assert read_json(tmp_path / 'two' / 'metrics.json') == pytest.approx(
        read_json(tmp_path / 'one' / 'metrics.json'), abs=1e-5
    )

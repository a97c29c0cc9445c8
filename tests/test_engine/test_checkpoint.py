import hashlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest
import torch

from mmdet_ood import OODInferencer
from mmdet_ood.engine.checkpoint import Checkpoint, build_model
from mmdet_ood.engine.config import load_config
from mmdet_ood.errors import UserError
from tests.helpers import TINY_MPD, run

posix_only = pytest.mark.skipif(os.name != 'posix', reason='it needs POSIX signals and limits')


def changed(trained, path, change):
    content = Checkpoint.read(trained).content
    config = json.loads(content['meta']['config_json'])
    change(content, config)
    content['meta']['config_json'] = json.dumps(config)
    torch.save(content, path)
    return path


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        (lambda content, config: content.update(format_version=2), 'format version is 2'),
        (
            lambda content, config: content['state_dict'].pop('method_neck.gamma'),
            'do not fit(?s:.*)method_neck.gamma',
        ),
        (lambda content, config: config['model'].update(method_neck=None), 'do not fit(?s:.*)Unexpected'),
        (
            lambda content, config: config['model']['neck'].update(out_channels=8),
            'do not fit(?s:.*)size mismatch',
        ),
        (lambda content, config: content['calibration'].pop('thresholds'), 'calibration entry is damaged'),
        (lambda content, config: config.pop('model'), 'config is damaged'),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(trained, tmp_path, change, message):
    with pytest.raises(UserError, match=rf'bad\.pth.*{message}'):
        OODInferencer(changed(trained, tmp_path / 'bad.pth', change))


@pytest.mark.parametrize('length', [0, 10, 100_000, -10])
def test_a_truncated_checkpoint_is_refused(trained, tmp_path, length):
    (tmp_path / 'cut.pth').write_bytes(trained.read_bytes()[:length])
    with pytest.raises(UserError, match=r'cut\.pth.*damaged'):
        OODInferencer(tmp_path / 'cut.pth')


def test_other_class_names_are_refused(trained, tmp_path, capsys):
    path = changed(
        trained,
        tmp_path / 'a.pth',
        lambda content, _: content['meta']['dataset_meta'].update(classes=tuple('543210')),
    )
    assert run('test', TINY_MPD, path, '--work-dir', tmp_path) == 1
    assert 'its classes (5, 4, 3, 2, 1, 0) are not those of' in capsys.readouterr().err


def test_pickled_code_is_refused_and_does_not_run(trained, digits, tmp_path, capsys):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / 'ran'),)

    path = changed(trained, tmp_path / 'code.pth', lambda content, _: content.update(extra=Marker()))
    train = ['train', TINY_MPD, '--data', digits, '--work-dir', tmp_path]
    for command in (
        ['detect', path, digits],
        ['test', TINY_MPD, path],
        [*train, '--resume', path],
        [*train, '--cfg-options', f'load_from={path}'],
        ['train', 'faster-rcnn_r18_minivoc', *train[2:], '--cfg-options', f'model.backbone.init_cfg.checkpoint={path}'],
    ):
        assert run(*command) == 1
        assert 'could run code' in capsys.readouterr().err and not (tmp_path / 'ran').exists()


@pytest.mark.parametrize(
    'change',
    [
        lambda marker, content, config: config['model'].update(method_neck=dict(type='os.mkdir', path=marker)),
        lambda marker, content, config: config['model']['test_cfg']['rcnn']['nms'].update(
            type=f'__import__("os").mkdir({marker!r})'
        ),
        lambda marker, content, config: config['test_dataloader']['dataset']['pipeline'].append(
            dict(type='os.mkdir', path=marker)
        ),
        lambda marker, content, config: config['test_dataloader']['dataset']['pipeline'].append(
            dict(type='RandomResize', scale=9, resize_type='marker_module')
        ),
        lambda marker, content, config: config['model']['rpn_head'].update(
            bbox_coder=dict(type='CameraMotionCompensation', warp_mode=f'__import__("os").mkdir({marker!r})')
        ),
        lambda marker, content, config: config['model']['neck'].update(_scope_='marker_module'),
        lambda marker, content, config: (
            config.update(custom_imports=dict(imports=['marker_module'])) or config['model'].update(type='Mine')
        ),
        lambda marker, content, config: content['calibration'].update(scorer=dict(type='os.mkdir', path=marker)),
        lambda marker, content, config: content['calibration'].update(
            scorer=dict(type='verifier', architecture='local-dir:.')
        ),
    ],
)
def test_a_config_that_names_code_is_refused_and_does_not_run(trained, tmp_path, monkeypatch, change):
    marker = tmp_path / 'ran'
    (tmp_path / 'marker_module.py').write_text(f'import os; os.mkdir({str(marker)!r})')
    monkeypatch.syspath_prepend(tmp_path)
    path = changed(trained, tmp_path / 'code.pth', lambda *parts: change(str(marker), *parts))
    with pytest.raises(UserError):
        OODInferencer(path)(str(tmp_path))
    assert not marker.exists()


def test_a_verifier_opens_without_its_encoder(verified, scene, tmp_path):
    def forget(content, config):
        content['calibration']['scorer']['encoder'] = str(tmp_path / 'gone')

    found, expected = (
        OODInferencer(each).detect(scene) for each in (changed(verified, tmp_path / 'a.pth', forget), verified)
    )
    assert len(found) and found.id_scores.tolist() == expected.id_scores.tolist()


@posix_only
def test_a_full_disk_leaves_the_old_file(trained, digits, tmp_path, capsys):
    import resource

    out = tmp_path / 'model.pth'
    out.write_bytes(b'old')
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        assert run('calibrate', TINY_MPD, trained, '--data', digits, '--out', out) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert f'{out}: File too large' in capsys.readouterr().err
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b'old']


@posix_only
def test_training_killed_during_a_save_resumes_to_the_same_model(digits, tmp_path):
    def arguments(name):
        options = ['--batch-size', 2, '--cfg-options', 'default_hooks.checkpoint.interval=1']
        return list(
            map(
                str,
                [
                    'train',
                    TINY_MPD,
                    '--data',
                    digits,
                    '--work-dir',
                    tmp_path / name,
                    '--max-iters',
                    30,
                    *options,
                ],
            )
        )

    folder = tmp_path / 'killed'
    process = subprocess.Popen([sys.executable, '-m', 'mmdet_ood', *arguments('killed')])
    deadline = time.monotonic() + 180
    while not (any(folder.glob('iter_*')) and any(folder.glob('.partial-*.pth'))):
        assert process.poll() is None and time.monotonic() < deadline
    process.kill()
    process.wait()
    assert not (folder / 'model.pth').exists()
    assert run(*arguments('killed'), '--resume') == run(*arguments('whole')) == 0
    states = (Checkpoint.read(tmp_path / name / 'model.pth').content['state_dict'] for name in ('killed', 'whole'))
    torch.testing.assert_close(*states, rtol=0, atol=0)


@pytest.mark.parametrize(
    ('name', 'digest'),
    [
        ('tiny_mpd_digits', '2aa838b40779'),
        ('tiny_tib_digits', '71d7ebb12e25'),
        ('r18_vos_minivoc', 'f097845e893f'),
        ('r18_siren_minivoc', '59760d8fff06'),
        ('r18_godin_minivoc', '849c9df839cd'),
    ],
)
def test_models_keep_the_keys_and_shapes_of_format_1(name, digest):
    state = build_model(load_config(f'faster-rcnn_{name}').model, name).state_dict()
    layout = sorted((key, tuple(value.shape)) for key, value in state.items())
    assert hashlib.sha256(repr(layout).encode()).hexdigest()[:12] == digest

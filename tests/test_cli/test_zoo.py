"""The installed package, away from the checkout: mim, publishing, and inheriting our configs."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
import zipfile

import pytest

from mmdet_ood.engine.checkpoint import Checkpoint
from mmdet_ood.engine.config import shipped_configs
from mmdet_ood.zoo.index import read_metafile
from tests.helpers import ROOT, TINY_MPD, read_json


@pytest.fixture(scope='module')
def site(tmp_path_factory):
    """A wheel, built from an sdist and unpacked, so that publishing does not touch the real installation."""
    folder = tmp_path_factory.mktemp('site')
    subprocess.run([sys.executable, '-m', 'build', '--no-isolation', '-o', folder / 'dist', ROOT], check=True)
    with zipfile.ZipFile(next(folder.glob('dist/*.whl'))) as wheel:
        wheel.extractall(folder)
    return folder


@pytest.fixture
def call(site, tmp_path):
    def call(*arguments, status=0):
        variables = dict(
            PYTHONPATH=str(site), TORCH_HOME=str(tmp_path / 'cache'), HOME=str(tmp_path), NO_PROXY='127.0.0.1'
        )
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    return call


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / 'served')
    with http.server.ThreadingHTTPServer(('127.0.0.1', 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f'http://127.0.0.1:{server.server_port}'
        server.shutdown()


def test_every_config_has_an_entry_and_none_has_weights():
    entries = [entry for path in ROOT.glob('configs/**/*.yml') for entry in read_metafile(path)]
    assert {entry['Name']: ROOT / entry['Config'] for entry in entries} == shipped_configs()
    assert not any('Weights' in entry for entry in entries)


def test_mim_searches_and_trains(call, digits, tmp_path):
    assert TINY_MPD in call('-m', 'mim', 'search', 'mmdet_ood', '--model', 'mpd')
    call('-m', 'mim', 'train', 'mmdet_ood', f'{TINY_MPD}.py', '--data', digits, '--max-iters', 2, '--work-dir', 'run')
    assert (tmp_path / 'run' / 'model.pth').exists()


def test_published_weights_download_test_and_detect(call, site, server, trained, digits, scene, tmp_path):
    mim, infer = ('-m', 'mim'), f'from mmdet_ood import OODInferencer; print(OODInferencer({TINY_MPD!r}).classes)'
    assert 'No weights are published' in call('-c', infer, status=1)
    call('-m', 'mmdet_ood', 'publish', trained, '--config', TINY_MPD, '--base-url', server, '--out-dir', 'served')
    (weights,) = tmp_path.glob(f'served/{TINY_MPD}-????????.pth')
    assert (
        'optimizer' not in Checkpoint.read(weights).content and os.fsencode(digits.parent) not in weights.read_bytes()
    )

    call(*mim, 'download', 'mmdet_ood', '--config', TINY_MPD, '--dest', '.')
    call(
        *mim, 'test', 'mmdet_ood', f'{TINY_MPD}.py', '--checkpoint', weights.name, '--data', digits, '--work-dir', 'run'
    )
    assert read_json(tmp_path / 'run' / 'metrics.json')['id/mAP50'] > 0.5
    call(*mim, 'run', 'mmdet_ood', 'detect', weights.name, scene, '--out-dir', 'run')
    assert read_json(tmp_path / 'run' / 'detections.json')[0]['detections']

    # On another machine, which has only the server's address.
    shutil.copy(ROOT / 'configs' / 'published.yml', site / 'mmdet_ood' / '.mim' / 'configs')
    assert weights.name in call('-m', 'mmdet_ood', 'zoo', '--add', f'{server}/metafile.yml')
    assert "('0', '1', '2', '3', '4', '5')" in call('-c', infer)
    for path in (weights, *tmp_path.glob('cache/**/*.pth')):
        path.write_bytes(trained.read_bytes())
    assert 'SHA256 is not the published one' in call('-c', infer, status=1)


def test_the_demo_runs_from_a_wheel(call, tmp_path):
    output = call('-m', 'mmdet_ood', 'demo', '--max-iters', 60)
    assert output.rstrip().endswith(str(tmp_path / 'work_dirs' / 'demo' / 'pictures'))
    assert len(list(tmp_path.glob('work_dirs/demo/pictures/*.jpg'))) == 12


def test_env_reports_versions_and_names_the_repair_of_opencv(call, tmp_path):
    assert 'mmdet: 3.3.0' in call('-m', 'mmdet_ood', 'env')
    (tmp_path / 'cv2.py').write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    output = call('-m', 'mmdet_ood', 'demo', status=1)
    assert 'opencv-python-headless' in output and 'Traceback' not in output

import pickle
import re
import shutil

import numpy as np
import pytest

from mmdet_ood.engine.checkpoint import Checkpoint
from mmdet_ood.evaluation import ood_metrics
from tests.helpers import TINY_MPD, read_json, run

OWN_SCORER = """
from mmdet_ood.scorers import SCORERS, Scorer

@SCORERS.register_module('width')
class WidthScorer(Scorer):
    def describe(self, scene):
        return scene.detections.bboxes[:, 2:3] - scene.detections.bboxes[:, :1]
"""


@pytest.fixture
def evaluate(digits, ood, tmp_path):
    def evaluate(checkpoint, *arguments):
        fixed = ['--data', digits, '--ood', f'late={ood}', '--work-dir', tmp_path]
        assert run('test', TINY_MPD, checkpoint, *fixed, *arguments) == 0
        return read_json(tmp_path / 'metrics.json')

    return evaluate


def test_the_metrics_follow_from_the_dump(trained, evaluate, ood, tmp_path):
    extras = ['--dump', tmp_path / 'd.npz', '--out', tmp_path / 'p.pkl', '--show-dir', tmp_path / 'shown']
    metrics = evaluate(trained, '--ood', f'same={ood / "annotations.json"}', *extras)
    assert metrics['id/mAP50'] > 0.5 and metrics['ood/late/AUROC'] == metrics['ood/same/AUROC']
    assert [metrics[f'run/{key}'] for key in ('protocol', 'scorer', 'seed')] == ['default', 'energy', 0]

    dump, thresholds = (
        np.load(tmp_path / 'd.npz'),
        Checkpoint.read(trained).content['calibration']['thresholds'],
    )
    assert dump['features'].shape == (len(dump['scores']), 256)
    energy = np.logaddexp.reduce(dump['logits'][:, :6], axis=1)
    sets = dump['ood_sets'][dump['image_index']]
    known, unknown = (energy[(sets == name) & (dump['scores'] >= thresholds['score_thr'])] for name in ('', 'late'))
    expected = {f'ood/late/{key}': value for key, value in ood_metrics(known, unknown).items()} | {
        'id/detections': len(known),
        'id/TPR': (known >= thresholds['id_thr']).mean(),
        'id/false_flags': (known < thresholds['id_thr']).sum() * 100 / 24,
        'ood/late/false_alarms': (unknown >= thresholds['id_thr']).sum() * 100 / 21,
    }
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)
    assert len(pickle.loads((tmp_path / 'p.pkl').read_bytes())) == len(list(tmp_path.glob('shown/*/*.jpg'))) == 66


def test_an_uncalibrated_checkpoint_is_calibrated_in_memory(trained, evaluate):
    assert evaluate(trained.with_name('iter_250.pth')) == evaluate(trained)


def test_calibration_keeps_the_asked_share_and_prints_each_class(trained, digits, tmp_path, capsys):
    out, val = tmp_path / 'new.pth', digits / 'val' / 'annotations.json'
    options = ['--scorer', 'energy+knn', '--tpr', 0.8, '--score-thr', 0.25]
    assert run('calibrate', TINY_MPD, trained, '--data', digits, '--out', out, *options) == 0
    assert len(re.findall(r'^[0-5] +\d+ +\d+ +[\d.]+', capsys.readouterr().out, re.MULTILINE)) == 6
    assert run('test', TINY_MPD, out, '--data', val, '--work-dir', tmp_path) == 0
    assert 'no independent check' in capsys.readouterr().out
    metrics = read_json(tmp_path / 'metrics.json')
    assert metrics['run/cut'] == 0.25 and 0.8 <= metrics['id/TPR'] < 0.8 + 3 / metrics['id/detections']
    assert run('calibrate', TINY_MPD, out, '--data', digits, '--out', out) == 1


def test_all_scorers_are_compared_on_the_same_detections(trained, verified, encoder, evaluate, tmp_path, capsys):
    alone = {name: evaluate(trained, '--scorer', name) for name in ('knn', 'odin')} | dict(verifier=evaluate(verified))
    capsys.readouterr()
    evaluate(trained, '--scorer', 'all', '--encoder', encoder, '--leave-class-out')
    output, compared = capsys.readouterr().out, read_json(tmp_path / 'scorers.json')
    assert {
        'msp',
        'max_logit',
        'energy',
        'mahalanobis',
        'relative_mahalanobis',
        'gram',
        'vim',
        'safe',
        'sum',
    } < set(compared)
    assert len({(each['id/mAP'], each['id/detections']) for each in compared.values()}) == 1
    for name, metrics in alone.items():
        assert {key: compared[name][key] for key in metrics} == pytest.approx(metrics)
    assert re.search(r'The detector alone.*\nenergy .*With an outside model.*\nverifier ', output, re.DOTALL)
    assert compared['knn']['proxy/AUROC'] > 0.7 and compared['confidence']['proxy/AUROC'] is None and 'proxy' in output


@pytest.mark.parametrize('name', ['gram', 'vim', 'safe', 'relative_mahalanobis'])
def test_a_fitted_scorer_survives_its_checkpoint(trained, digits, evaluate, tmp_path, name):
    few = ['--data', digits / 'test' / 'annotations.json', '--val-data', digits / 'val' / 'annotations.json']
    assert run('calibrate', TINY_MPD, trained, *few, '--scorer', name, '--out', tmp_path / 'new.pth') == 0
    assert run('test', TINY_MPD, tmp_path / 'new.pth', '--data', few[3], '--work-dir', tmp_path) == 0
    metrics = read_json(tmp_path / 'metrics.json')
    assert metrics['run/scorer'] == name and 0.95 <= metrics['id/TPR'] < 0.95 + 3 / metrics['id/detections']


def test_a_scorer_from_outside_the_package(trained, evaluate, tmp_path, monkeypatch, request):
    from mmdet_ood.scorers import SCORERS

    request.addfinalizer(lambda: SCORERS.module_dict.pop('width'))
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'my_scorer.py').write_text(OWN_SCORER)
    assert evaluate(trained, '--import', 'my_scorer', '--scorer', 'width')['run/scorer'] == 'width'


def test_the_report_is_self_contained_and_names_stay_text(trained, digits, ood, tmp_path):
    import torch

    hostile = '<img src=x onerror=alert(1)>$'
    content = Checkpoint.read(trained).content
    content['meta']['dataset_meta']['classes'] = (hostile, *'12345')
    torch.save(content, tmp_path / 'renamed.pth')
    (tmp_path / 'ood').mkdir()
    for image in ood.glob('*.jpg'):
        shutil.copy(image, tmp_path / 'ood' / f"a&b'{image.name}")
    assert (
        run(
            'test',
            TINY_MPD,
            tmp_path / 'renamed.pth',
            '--data',
            digits,
            '--ood',
            f'x={tmp_path / "ood"}',
            '--work-dir',
            tmp_path,
        )
        == 0
    )
    page = (tmp_path / 'report.html').read_text(encoding='utf-8')
    assert hostile not in page and '&lt;img src=x' in page and 'a&amp;b&#39;' in page and '<script' not in page
    sources = re.findall(r'(?:src|href)="([^"]*)', page)
    assert len(sources) > 4 and all(source.startswith('data:image/') for source in sources)
    assert re.search(r'\d \[[\d.]+, [\d.]+\]', page) and 'Recall by class' in page

import json
import statistics

import pytest

from tests.helpers import ROOT, TINY_MPD, read_json, run


def write_run(folder, seed=0, fpr=0.5, **changes):
    metrics = {'id/mAP50': 0.4, 'ood/a_b/FPR95': fpr, 'ood/a_b/false_alarms': 120.0, 'run/protocol': 'default'}
    metrics |= {'run/config': 'plain', 'run/scorer': 'energy', 'run/seed': seed, 'run/images/id': 'f00d'}
    folder.mkdir(parents=True)
    (folder / 'metrics.json').write_text(json.dumps(metrics | {f'run/{key}': each for key, each in changes.items()}))


def test_mean_and_spread_by_recipe_with_names_as_text(tmp_path, capsys):
    for seed, fpr in enumerate([0.5, 0.6, 0.7]):
        write_run(tmp_path / 'a' / str(seed), seed, fpr)
    write_run(tmp_path / 'b', fpr=None, config='x|y\n<b>_\\input{z}%')
    assert run('table', tmp_path, tmp_path / 'a', '--format', 'markdown,latex') == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == '| config | scorer | seeds | mAP50 | a_b FPR95 | a_b false alarms |'
    assert lines[2] == '| plain | energy | 3 | 40.0 ± 0.0 | 60.0 ± 10.0 | 120 ± 0 |'
    assert lines[3] == r'| x\|y \<b\>\_\\input{z}% | energy | 1 | 40.0 | n/a | 120 |'
    assert lines[-2].startswith(r'x\textbar{}y \textless{}b\textgreater{}\_\textbackslash{}input\{z\}\% & energy')


def test_two_settings_of_one_config_are_not_averaged(tmp_path, capsys):
    write_run(tmp_path / 'short', 0, recipe='1')
    write_run(tmp_path / 'long', 1, recipe='2')
    assert run('table', tmp_path) == 0
    output = capsys.readouterr().out
    assert '±' not in output and '/short)' in output and '/long)' in output


@pytest.mark.parametrize(
    ('changes', 'message'),
    [({'protocol': 'vos'}, 'different protocols'), ({'images/id': 'beef'}, 'different images'), ({}, 'count twice')],
)
def test_runs_that_do_not_compare_are_refused(tmp_path, capsys, changes, message):
    write_run(tmp_path / 'a')
    write_run(tmp_path / 'b', **changes)
    assert run('table', tmp_path) == 1 and message in capsys.readouterr().err


@pytest.mark.parametrize('content', [None, '', '[]', '{"run/protocol": "default", "id/mAP50": "high"}', '[' * 10**5])
def test_other_files_are_named(tmp_path, capsys, content):
    if content is not None:
        (tmp_path / 'metrics.json').write_text(content)
    assert run('table', tmp_path) == 1 and str(tmp_path) in capsys.readouterr().err


def test_a_sweep_shares_trainings_and_goes_on_where_it_stopped(trained, digits, ood, tmp_path, capsys, monkeypatch):
    commands = []

    def in_process(*arguments):
        commands.append(arguments[0])
        assert run(*arguments) == 0

    monkeypatch.setattr('mmdet_ood.cli.sweep._run', in_process)
    base = ROOT / 'configs' / 'mpd' / f'{TINY_MPD}.py'
    (tmp_path / 'other.py').write_text(f'_base_ = {str(base)!r}\nscorer = dict(type="msp")')
    sweep = ['sweep', TINY_MPD, tmp_path / 'other.py', '--data', digits, '--ood', f'late={ood}', '--work-dir', tmp_path]
    sweep += ['--cfg-options', f'load_from={trained}', '--max-iters', 4]
    assert run(*sweep, '--seeds', 0) == 0
    assert commands == ['train', 'test', 'calibrate', 'test']
    (tmp_path / 'other' / 'seed0' / 'metrics.json').unlink()
    assert run(*sweep, '--seeds', 0, 1) == 0
    assert commands[4:] == ['test', 'train', 'test', 'calibrate', 'test']
    values = [100 * read_json(tmp_path / 'other' / f'seed{seed}' / 'metrics.json')['ood/late/AUROC'] for seed in (0, 1)]
    row = capsys.readouterr().out.splitlines()[-1]
    assert (
        row.startswith('| other | msp | 2 |')
        and f'{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}' in row
    )
    assert run(*sweep, '--max-iters', 5) == 1 and 'other options' in capsys.readouterr().err

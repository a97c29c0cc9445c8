import shutil
from itertools import pairwise

import pytest
import torch

from mmdet_ood.engine.checkpoint import Checkpoint
from mmdet_ood.engine.plug_in import PlugInHook
from mmdet_ood.engine.teacher import TeacherHook
from mmdet_ood.engine.warp import WarpHook
from tests.helpers import read_json, run, write_host_config

WARP = 'roi_head.bbox_head.shared_fcs.1.weight'
SHORT = ('--max-iters', 6, '--batch-size', 2)


def weights(path, entry='state_dict'):
    return Checkpoint.read(path).content[entry]


def are_equal(first, second):
    return first.keys() == second.keys() and all(first[key].equal(second[key]) for key in first)


@pytest.fixture(scope='module')
def finished(digits, tmp_path_factory):
    """The work directory of a short incremental training, with TIB plugged in. Its config is guest.py."""
    folder = tmp_path_factory.mktemp('iod')
    assert run('train', write_host_config(folder, 'iod', 'tib'), '--data', digits, *SHORT, '--work-dir', folder) == 0
    return folder


def test_the_teacher_stays_the_base_model_and_out_of_the_final_checkpoint(finished):
    base = weights(finished / 'base.pth')
    assert are_equal(weights(finished / 'incremental' / 'iter_6.pth', 'teacher'), base)
    assert not are_equal(weights(finished / 'incremental' / 'iter_6.pth'), base)
    for name in ('model.pth', 'incremental.pth', 'finetune/iter_6.pth'):
        content = Checkpoint.read(finished / name).content
        assert 'teacher' not in content and content['state_dict'].keys() == base.keys()


def test_the_teacher_is_in_no_optimiser_and_only_the_meta_update_moves_the_warp_layer(digits, tmp_path, monkeypatch):
    seen = []

    def after_train_iter(hook, runner, batch_idx, data_batch, outputs):
        optimised = {id(each) for group in runner.optim_wrapper.param_groups for each in group['params']}
        teacher = runner.detector.distillation.teacher
        assert not teacher.training and not [each for each in teacher.parameters() if id(each) in optimised]
        assert all(each.grad is None for each in teacher.parameters())
        assert all(set(each.gt_instances.labels.tolist()) == {2} for each in data_batch['data_samples'])
        seen.append(runner.detector.get_parameter(WARP).clone())

    def meta_update(hook, runner, update=WarpHook._meta_update):
        before = {key: value.clone() for key, value in runner.detector.state_dict().items()}
        update(hook, runner)
        assert [key for key, value in runner.detector.state_dict().items() if not value.equal(before[key])] == [WARP]
        assert sorted(hook.store) == list(range(6)) and all(len(each) == 2 for each in hook.store.values())

    monkeypatch.setattr(TeacherHook, 'after_train_iter', after_train_iter)
    monkeypatch.setattr(WarpHook, '_meta_update', meta_update)
    options = ('--cfg-options', "incremental.new_classes=['2']", 'incremental.phases.finetune=None')
    assert (
        run('train', write_host_config(tmp_path, 'iod'), '--data', digits, *SHORT, *options, '--work-dir', tmp_path)
        == 0
    )
    steps = [weights(tmp_path / 'base.pth')[WARP], *seen]
    assert [not before.equal(after) for before, after in pairwise(steps)] == [False, False, True, False, True, False]


@pytest.mark.parametrize('last', ['base/iter_4', 'base/iter_6', 'incremental/iter_2', 'finetune/iter_2'])
def test_resuming_in_any_phase_gives_the_same_model(finished, digits, tmp_path, last):
    (tmp_path / last).parent.mkdir()
    shutil.copy(finished / f'{last}.pth', tmp_path / f'{last}.pth')
    assert run('train', finished / 'guest.py', '--data', digits, *SHORT, '--work-dir', tmp_path, '--resume') == 0
    resumed, whole = (Checkpoint.read(folder / 'model.pth') for folder in (tmp_path, finished))
    assert are_equal(resumed.content['state_dict'], whole.content['state_dict'])
    assert resumed.meta['incremental'] == whole.meta['incremental']


def test_the_base_figure_is_reported_for_its_own_images_alone(finished, digits, tmp_path):
    command = ('test', finished / 'guest.py', finished / 'model.pth', '--work-dir', tmp_path)
    assert run(*command, '--data', digits) == 0
    metrics = read_json(tmp_path / 'metrics.json')
    keys = ['base_mAP50', 'AP50/0', 'AP75/5', *(f'{each}_mAP{at}' for each in ('old', 'new', 'all') for at in (50, 75))]
    assert all(0 <= metrics[f'incremental/{key}'] <= 1 for key in keys)
    assert run(*command, '--data', digits / 'train', '--val-data', digits / 'train') == 0
    assert read_json(tmp_path / 'metrics.json')['incremental/base_mAP50'] is None


def test_the_base_phase_leaves_the_new_classes_logits_untrained(finished):
    moments = weights(finished / 'base' / 'iter_6.pth', 'optimizer')['state'].values()
    (classifier,) = [each['exp_avg'] for each in moments if each['exp_avg'].shape == (7, 256)]
    assert torch.count_nonzero(classifier, dim=1).bool().tolist() == [True] * 5 + [False, True]


@pytest.mark.parametrize(
    ('option', 'message'),
    [
        ('incremental.new_classes=6', 'at least one must be old'),
        ('incremental.new_classes=[cat]', "'cat' is none of the classes"),
        ('incremental.phases.incremental.warp.layer=fc9', "'fc9' is no trained parameter"),
        ('incremental.phases.incremental.distillation.heat=1', 'heat'),
        ('incremental.phases.base.classes=some', "'old', 'new' or 'all'"),
        ('custom_hooks.2.losses=[ood]', 'the model has no loss_ood'),
        ('custom_hooks.2.phases=[first]', "no phase 'first'"),
    ],
)
def test_a_mistake_stops_the_command_before_any_step(finished, digits, tmp_path, capsys, option, message):
    assert (
        run('train', finished / 'guest.py', '--data', digits, *SHORT, '--work-dir', tmp_path, '--cfg-options', option)
        == 1
    )
    assert message in capsys.readouterr().err and not list(tmp_path.rglob('*.pth'))


def test_the_plug_in_hook_switches_and_ramps_its_losses(finished, digits, tmp_path, monkeypatch):
    weighed = {}

    def after_train_iter(hook, runner, batch_idx, data_batch, outputs):
        weighed.setdefault(runner.cfg.phase, []).append(hook.weight)
        assert (outputs['loss_map_kl'] != 0) == (hook.weight != 0) and outputs['loss_cls'] > 0

    monkeypatch.setattr(PlugInHook, 'after_train_iter', after_train_iter)
    options = [f'custom_hooks.2.{each}' for each in ('phases=[base,finetune]', 'start_iter=200', 'ramp_iters=800')]
    assert (
        run('train', finished / 'guest.py', '--data', digits, *SHORT, '--work-dir', tmp_path, '--cfg-options', *options)
        == 0
    )
    assert weighed == dict(base=[0, 0.25, 0.5, 0.75, 1, 1], incremental=[0] * 6, finetune=[0, 0.25, 0.5, 0.75, 1, 1])

import pytest
import torch

from mmdet_ood.engine.checkpoint import Checkpoint
from mmdet_ood.engine.config import follow_recipe, load_config
from tests.helpers import TINY_MPD, read_json, run, write_voc

VOS = [
    f'model.roi_head.extra_losses.vos.{each}'
    for each in ('type=VOSLoss', 'num_classes=6', 'channels=256', 'queue_size=20')
]


def train(data, work_dir, *arguments, iters=6, options=()):
    fixed = ['--data', data, '--work-dir', work_dir, '--max-iters', iters, '--batch-size', 2]
    return run(
        'train',
        TINY_MPD,
        *fixed,
        *arguments,
        '--cfg-options',
        'default_hooks.checkpoint.interval=3',
        *options,
    )


def weights(path):
    return Checkpoint.read(path).content['state_dict']


def assert_same(first, second):
    torch.testing.assert_close(weights(first), weights(second), rtol=0, atol=0)


@pytest.fixture
def photos(tmp_path):
    images = {f'{n:02}': [('猫' if n % 2 else 'dog', [2, 2, 14, 13])] if n % 3 else [] for n in range(12)}
    return write_voc(tmp_path / 'voc', images, size=(16, 16))


def test_the_same_seed_gives_the_same_model_and_resuming_changes_nothing(digits, tmp_path):
    # With a loss that has queues, and with augmentation, in a spawned worker for the resumed run.
    options = [
        *VOS,
        'train_dataloader.dataset.pipeline.2.type=RandomResize',
        'train_dataloader.dataset.pipeline.2.ratio_range=(0.6,1)',
    ]
    for name, seed in dict(first=1, second=1, other=2).items():
        assert train(digits, tmp_path / name, '--seed', seed, options=options) == 0
    assert_same(tmp_path / 'first' / 'model.pth', tmp_path / 'second' / 'model.pth')
    assert not torch.equal(
        *(weights(tmp_path / name / 'model.pth')['rpn_head.rpn_cls.weight'] for name in ('first', 'other'))
    )

    for name in ('model.pth', 'iter_6.pth'):
        (tmp_path / 'second' / name).unlink()
    assert train(digits, tmp_path / 'second', '--resume', options=[*options, 'train_dataloader.num_workers=1']) == 0
    assert_same(tmp_path / 'first' / 'model.pth', tmp_path / 'second' / 'model.pth')


def test_a_resumed_run_can_be_longer(photos, tmp_path):
    assert train(photos, tmp_path / 'whole', iters=12) == 0
    assert train(photos, tmp_path / 'parts') == train(photos, tmp_path / 'parts', '--resume', iters=12) == 0
    whole, parts = (Checkpoint.read(tmp_path / name / 'iter_9.pth').content['optimizer'] for name in ('whole', 'parts'))
    assert parts['param_groups'][0]['lr'] == whole['param_groups'][0]['lr']
    assert sorted(each.name for each in (tmp_path / 'parts').glob('iter_*')) == ['iter_12.pth', 'iter_9.pth']


def test_own_data_sets_the_classes_and_is_split(photos, tmp_path, capsys):
    options = ['model.test_cfg.rcnn.score_thr=0.999', 'train_cfg.val_interval=3']
    assert train(photos, tmp_path, '--amp', options=options) == 0
    output = capsys.readouterr().out
    assert all(each in output for each in ('held out', '10 images', 'saved uncalibrated', '--accumulate 4'))
    assert Checkpoint.read(tmp_path / 'model.pth').classes == ('dog', '猫')

    assert (
        run(
            'test',
            TINY_MPD,
            tmp_path / 'model.pth',
            '--data',
            photos,
            '--work-dir',
            tmp_path,
            '--cfg-options',
            options[0],
        )
        == 0
    )
    assert 'trained on 10 images' in capsys.readouterr().out
    assert read_json(tmp_path / 'metrics.json')['id/TPR'] is None
    assert run('detect', tmp_path / 'model.pth', photos, '--out-dir', tmp_path / 'out') == 1
    assert 'mmdet-ood calibrate' in capsys.readouterr().err


def test_a_config_without_its_data_says_what_to_put_where(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run('train', 'faster-rcnn_r50_mpd_voc') == 1
    error = capsys.readouterr().err
    assert 'data/VOCdevkit/VOC2012' in error and '--data' in error and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ('option', 'message'),
    [
        ('model.method_neck.stpes=2', 'stpes'),
        ('scorer.type=nope', 'Choose from'),
        ('model.method_neck.ood=False', "'ood' map"),
    ],
)
def test_a_mistake_in_the_config_is_named_before_training(photos, tmp_path, capsys, option, message):
    assert train(photos, tmp_path, options=[option]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.glob('*.pth'))


def test_a_non_finite_loss_stops_training_and_keeps_the_checkpoint(photos, tmp_path, capsys):
    assert train(photos, tmp_path, iters=3) == 0
    before = (tmp_path / 'iter_3.pth').read_bytes()
    assert train(photos, tmp_path, '--resume', options=['model.method_neck.loss_aug.loss_weight=inf']) == 1
    assert 'iteration 4: loss_aug is not finite' in capsys.readouterr().err
    assert (tmp_path / 'iter_3.pth').read_bytes() == before and not (tmp_path / 'iter_6.pth').exists()


def test_training_does_not_replace_its_inputs(photos, tmp_path, capsys):
    config = tmp_path / 'mine.py'
    config.write_text(f"_base_ = 'mmdet_ood::mpd/{TINY_MPD}.py'\nmodel = dict(method_neck=dict(steps=1))\n")
    text, arguments = config.read_text(), ['--data', photos, '--max-iters', 1, '--work-dir', tmp_path]
    assert run('train', config, *arguments) == 0
    assert (
        config.read_text() == text and len(weights(tmp_path / 'model.pth')['method_neck.unets.shared.step_bias']) == 1
    )
    assert run('train', config, *arguments, '--cfg-options', f'load_from={tmp_path / "model.pth"}') == 1
    assert 'would replace it' in capsys.readouterr().err


@pytest.mark.parametrize(('accumulate', 'auto_scale_lr'), [(8, False), (1, True), (4, True)])
def test_one_gpu_sees_as_many_images_as_the_recipe(accumulate, auto_scale_lr):
    cfg = load_config('faster-rcnn_r50_vos_voc')
    follow_recipe(cfg, 1, accumulate, auto_scale_lr)
    assert (cfg.train_cfg.max_iters, cfg.model.roi_head.extra_losses.vos.start_iter) == (8 * 18000, 8 * 12000)


def test_accumulated_batches_count_in_the_learning_rate(photos, tmp_path):
    assert train(photos, tmp_path, '--accumulate', 2, '--auto-scale-lr') == 0
    optimizer = Checkpoint.read(tmp_path / 'iter_4.pth').content['optimizer']
    assert optimizer['param_groups'][0]['initial_lr'] == pytest.approx(3e-3 * 4 / 8)
    assert optimizer['state'][0]['step'] == 2

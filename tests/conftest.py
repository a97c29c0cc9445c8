from pathlib import Path

import pytest
import torch
from hypothesis import settings
from mmengine.registry import init_default_scope

import mmdet_ood.components  # noqa: F401
from mmdet_ood.datasets.digits import SPLITS, write_digit_scenes
from tests.helpers import TINY_MPD, run

settings.register_profile('seeded', derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile('seeded')


@pytest.fixture(autouse=True)
def default_scope():
    init_default_scope('mmdet')


@pytest.fixture(scope='session')
def shared():
    """Reference material that is kept beside the checkout, and not in it."""
    folder = Path(__file__).parents[2] / 'shared'
    if not folder.is_dir():
        pytest.skip('there is no ../shared folder with the reference data')
    return folder


@pytest.fixture(scope='session')
def digits(tmp_path_factory):
    """A folder of COCO splits: a tenth of the demo's scenes. The OOD scenes are in ../ood."""
    root = tmp_path_factory.mktemp('digits')
    with pytest.MonkeyPatch.context() as patch:
        for split, scenes in dict(train=300, val=31, test=24, ood_test=21).items():
            patch.setitem(SPLITS, split, SPLITS[split]._replace(scenes=scenes))
            write_digit_scenes(root / 'known', split)
    (root / 'known' / 'ood_test').rename(root / 'ood')
    return root / 'known'


@pytest.fixture(scope='session')
def ood(digits):
    return digits.parent / 'ood'


@pytest.fixture(scope='session')
def scene(digits):
    """An image of known digits."""
    return digits / 'test' / '0001.jpg'


@pytest.fixture(scope='session')
def trained(digits, tmp_path_factory):
    """The model.pth of a briefly trained MPD detector."""
    work_dir = tmp_path_factory.mktemp('trained')
    assert run('train', TINY_MPD, '--data', digits, '--max-iters', 250, '--work-dir', work_dir) == 0
    return work_dir / 'model.pth'


@pytest.fixture(scope='session')
def encoder(tmp_path_factory):
    """A folder with a small timm model of random weights, so that no test downloads one."""
    import timm
    from timm.models._hub import save_for_hf

    folder = tmp_path_factory.mktemp('encoder')
    torch.manual_seed(0)
    save_for_hf(timm.create_model('test_vit'), str(folder), safe_serialization=True)
    return folder


@pytest.fixture(scope='session')
def verified(trained, digits, encoder, tmp_path_factory):
    """The trained model, calibrated with a verifier."""
    out = tmp_path_factory.mktemp('verified') / 'model.pth'
    assert run('calibrate', TINY_MPD, trained, '--data', digits, '--encoder', encoder, '--out', out) == 0
    return out

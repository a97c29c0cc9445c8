from pathlib import Path

import pytest
from hypothesis import settings
from mmengine.registry import init_default_scope

import mmdet_ood.components  # noqa: F401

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

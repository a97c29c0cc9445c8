"""Where the configs and the model index are."""

from importlib import metadata
from pathlib import Path

_PACKAGE = Path(__file__).parent


def config_root() -> Path:
    """Return the folder of the shipped configs. In a checkout that is the checkout's own."""
    installed = _PACKAGE / '.mim'
    return (installed if installed.is_dir() else _PACKAGE.parent) / 'configs'


def mim_root() -> Path:
    """Return the folder whose ``model-index.yml`` mim reads. An editable install has a copy in site-packages."""
    installs = [Path(str(each.locate_file('mmdet_ood/.mim'))) for each in metadata.distributions(name='mmdet_ood')]
    return next((folder for folder in [_PACKAGE / '.mim', *installs] if folder.is_dir()), _PACKAGE.parent)

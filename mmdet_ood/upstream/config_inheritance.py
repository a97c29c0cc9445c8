"""``_base_ = 'mmdet_ood::mpd/….py'`` in a user's config.

mmengine knows a fixed list of packages, and would put what is inherited in that package's registry scope. Our
components live in mmdet's.
"""

from mmengine.config import Config

from ..resources import config_root

_PREFIX = 'mmdet_ood::'
_resolve = Config._get_cfg_path


def _resolve_ours_too(cfg_path: str, filename: str) -> tuple[str, str | None]:
    if cfg_path.startswith(_PREFIX):
        return str(config_root() / cfg_path.removeprefix(_PREFIX)), None
    return _resolve(cfg_path, filename)


Config._get_cfg_path = staticmethod(_resolve_ours_too)

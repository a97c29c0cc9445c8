"""Publishing weights, and fetching published ones."""

import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from ..engine.checkpoint import Checkpoint, describe_run, save_model
from ..engine.config import load_config
from ..errors import UserError
from ..files import replacing
from ..resources import mim_root
from .index import PUBLISHED, add_entries, check_url, make_entry, zoo_models


def publish(checkpoint_path: str, name: str, base_url: str, out_dir: Path) -> Path:
    """Write stripped, hash-named weights and their entry into ``out_dir``, and add that to the installed index."""
    make_entry(name, base_url, '0' * 64)  # Fails now if the name or the URL is wrong.
    checkpoint = Checkpoint.read(checkpoint_path)
    checkpoint.require_calibration()
    # The stored config is what the inferencer builds, and the named one what `mim test` does.
    cfg = checkpoint.stored_config()
    checkpoint.build(load_config(name), checkpoint.classes)
    model = checkpoint.build(cfg, checkpoint.classes)

    # Paths of this machine are nobody else's business.
    assert model.calibration is not None
    model.calibration = replace(model.calibration, split=Path(model.calibration.split).name)
    for leaf in model.scorer.leaves():
        if 'architecture' in leaf.config:
            leaf.config['encoder'] = leaf.config['architecture']
    cfg.scorer = model.scorer.config
    meta = describe_run(cfg, model.classes, checkpoint.meta.get('seed'), checkpoint.trained_images) | checkpoint.history
    out_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out_dir, prefix='.partial') as scratch:
        partial = Path(scratch, 'model.pth')
        save_model(partial, model, meta | dict(calibration_images=checkpoint.meta.get('calibration_images')))
        digest = _sha256(partial)
        path = partial.replace(out_dir / f'{name}-{digest[:8]}.pth')
    entry = make_entry(name, f'{base_url.rstrip("/")}/{path.name}', digest)
    for metafile in (out_dir / 'metafile.yml', mim_root() / PUBLISHED):
        add_entries(metafile, [entry])
    return path


def resolve_weights(name_or_path: str) -> str:
    """Return a file as it is. For the name of a zoo model, return its cached weights, checked against their hash."""
    entry = None if Path(name_or_path).exists() else zoo_models().get(name_or_path)
    if entry is None:
        return name_or_path
    if 'Weights' not in entry:
        raise UserError(f'No weights are published for {name_or_path}. Train it: mmdet-ood train {name_or_path}')
    url, expected = entry['Weights'], entry['Metadata']['SHA256']
    check_url(url)
    path = Path(torch.hub.get_dir(), 'checkpoints', f'{name_or_path}-{expected[:8]}.pth')
    if not path.exists() or _sha256(path) != expected:
        with replacing(path) as partial:
            download(url, partial)
            if _sha256(partial) != expected:
                raise UserError(f'{url}: its SHA256 is not the published one. The file was changed or cut short.')
    return str(path)


def download(url: str, path: Path) -> None:
    """Fetch a URL into a file."""
    try:
        torch.hub.download_url_to_file(url, str(path))
    except OSError as error:
        raise UserError(f'Cannot download {url}: {error}') from error


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

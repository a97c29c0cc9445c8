"""Reading and extending ``model-index.yml``."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from ..errors import UserError
from ..files import write_text
from ..resources import mim_root

# The last file that the index imports, so that its entries replace ours, which have no weights.
PUBLISHED = Path('configs', 'published.yml')
MAX_METAFILE_BYTES = 2**22


def zoo_models() -> dict[str, dict]:
    """Return the entries of the installed index, by name."""
    root = mim_root()
    imports = yaml.safe_load((root / 'model-index.yml').read_bytes())['Import']
    return {entry['Name']: entry for path in imports for entry in read_metafile(root / path)}


def read_metafile(path: Path) -> list[dict]:
    """Return a metafile's entries."""
    if path.stat().st_size > MAX_METAFILE_BYTES:
        raise UserError(f'{path}: a metafile may have at most {MAX_METAFILE_BYTES // 2**20} MiB.')
    try:
        entries = yaml.safe_load(path.read_bytes())['Models']
        if all(isinstance(entry['Name'], str) for entry in entries):
            return entries
    except (yaml.YAMLError, TypeError, KeyError, RecursionError) as error:
        raise UserError(f'{path}: this is no metafile: {error}') from error
    raise UserError(f'{path}: a model has a name that is not text.')


def make_entry(name: str, url: str, sha256: str) -> dict:
    """Return the entry of published weights. It claims no figures: ours were measured on other weights."""
    shipped = zoo_models()
    if name not in shipped:
        raise UserError(f'{name} is no shipped config. `mmdet-ood zoo` lists them.')
    check_url(url)
    if not re.fullmatch('[0-9a-f]{64}', sha256):
        raise UserError(f'The entry of {name} has no valid SHA256.')
    inherited = {key: shipped[name][key] for key in ('Name', 'In Collection', 'Config')}
    return inherited | {'Weights': url, 'Metadata': {'SHA256': sha256}}


def add_entries(path: Path, entries: Iterable[dict]) -> None:
    """Add entries to a metafile, in place of those with the same names."""
    old = read_metafile(path) if path.exists() else []
    merged = {entry['Name']: entry for entry in [*old, *entries]}
    write_text(path, yaml.safe_dump({'Models': list(merged.values())}, sort_keys=False))


def check_url(url: str) -> None:
    """Refuse a URL that mim cannot fetch, or that would publish a password."""
    parts = urlsplit(url)
    if parts.scheme not in ('http', 'https') or not parts.hostname or set('@,?# ') & set(url):
        raise UserError('The URL must be plain http(s), with no credentials, query, comma or space.')

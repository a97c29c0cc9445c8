"""Opening annotation files, within limits."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import UserError

MAX_JSON_BYTES = 2 * 2**30
MAX_XML_BYTES = 16 * 2**20
MAX_XML_DEPTH = 32
MAX_LIST_BYTES = 256 * 2**20


def read_bytes(path: Path, limit: int) -> bytes:
    """Return a file's content, unless it is longer than ``limit``."""
    try:
        if path.stat().st_size > limit:
            raise UserError(f'{path}: the file is larger than the limit of {limit // 2**20} MiB.')
        return path.read_bytes()
    except OSError as error:
        raise UserError(f'{path}: cannot read the file: {error.strerror}.') from error


def read_json(path: Path) -> Any:
    """Parse a JSON file."""
    content = read_bytes(path, MAX_JSON_BYTES)
    try:
        return json.loads(content)
    except RecursionError as error:
        raise UserError(f'{path}: the JSON is nested too deeply to be an annotation file.') from error
    except UnicodeDecodeError as error:
        raise UserError(f'{path}: the file is not UTF-8 ({error}). Save it as UTF-8.') from error
    except ValueError as error:
        raise UserError(f'{path}: the file is not valid JSON: {error}.') from error


@contextmanager
def blaming(path: Path, part: str) -> Iterator[None]:
    """Turn the errors of reading a malformed entry into one that names the file and the entry."""
    try:
        yield
    except UserError:
        raise
    except KeyError as error:
        raise UserError(f'{path}: {part} has no {error}.') from error
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UserError(f'{path}: {part} is malformed: {error}.') from error

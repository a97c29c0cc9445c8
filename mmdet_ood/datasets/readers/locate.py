"""Finding the image files that an annotation file names."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ...errors import UserError
from ..images import is_image, list_images

_PROBES = 32


def locate_images(names: Sequence[str], folders: Sequence[Path], source: Path) -> list[Path]:
    """Return the file of each name.

    Exports keep the paths of the machine that made them, so a name that does not resolve is looked up by its
    last parts, in any letter case, and with any image extension.

    Args:
        names: as the annotation file gives them.
        folders: where the images may be, most likely first. One serves all names, because splits often reuse
            names. If none holds any, the last is searched with its subfolders.
        source: the annotation file, for messages.
    """
    relative = [PurePosixPath(name.strip().replace('\\', '/')) for name in names]
    probes = relative[:: max(len(relative) // _PROBES, 1)]
    hits = [
        sum(os.path.isfile(folder / name) or os.path.isfile(folder / name.name) for name in probes)
        for folder in folders
    ]
    folder = folders[hits.index(max(hits))] if max(hits) else folders[-1]

    by_stem: dict[str, list[Path]] | None = None
    found, missing = [], []
    for name in relative:
        if os.path.isfile(folder / name):
            found.append(folder / name)
            continue
        if by_stem is None:
            by_stem = defaultdict(list)
            for path in list_images(folder):
                by_stem[_fold(path.stem)].append(path)
        stem = name.stem if is_image(Path(name.name)) else name.name
        if candidates := by_stem.get(_fold(stem)):
            found.append(_closest(name, candidates, source))
        else:
            missing.append(name.name)
    if missing:
        raise UserError(
            f'{source}: {len(missing)} of its {len(names)} images are missing, such as {missing[0]!r}. '
            f'Put the image files in {folder} or a subfolder.'
        )
    return found


def _fold(text: str) -> str:
    # macOS stores accents as separate characters.
    return unicodedata.normalize('NFC', text).casefold()


def _closest(name: PurePosixPath, candidates: list[Path], source: Path) -> Path:
    def likeness(path: Path) -> tuple[int, bool, bool]:
        parents = [[_fold(part) for part in reversed(each.parts[:-1])] for each in (name, path)]
        shared = len(os.path.commonprefix(parents))
        return shared, name.name in (path.name, path.stem), _fold(path.name) == _fold(name.name)

    best, *others = sorted(candidates, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(best):
        raise UserError(f'{source}: the image {str(name)!r} could be {best} or {others[0]}. Remove or rename one.')
    return best

"""Naming and saving pictures, so that none replaces another, or an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from ..errors import UserError
from ..files import replacing


class PictureFolder:
    """A folder for the pictures of some input files."""

    def __init__(self, folder: str | Path, inputs: Iterable[str | Path] = ()) -> None:
        self.folder = Path(folder)
        self._taken: set[str] = set()
        self._inputs = {os.path.realpath(path) for path in inputs}

    def reserve(self, name: str | Path, suffixes: tuple[str, ...] = ('.jpg', '.jpeg', '.png')) -> Path:
        """Return a path for the picture of an input's relative name, with one of the ``suffixes``."""
        name = Path(name)
        if name.suffix.lower() not in suffixes:
            name = name.with_name(name.name + suffixes[0])
        unique, number = name, 1
        while str(unique).casefold() in self._taken:
            number += 1
            unique = name.with_stem(f'{name.stem}-{number}')
        if os.path.realpath(self.folder / unique) in self._inputs:
            raise UserError(f'{self.folder / unique}: a picture would replace this input. Use another output folder.')
        self._taken.add(str(unique).casefold())
        return self.folder / unique

    @staticmethod
    def save(picture: Image.Image, path: Path) -> None:
        """Write a picture to a reserved path."""
        with replacing(path) as partial:
            picture.save(partial, quality=90, compress_level=1)

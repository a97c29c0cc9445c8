"""What ``detect`` does: from files to pictures and ``detections.json``."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from tqdm import tqdm

from ..console import progress, say
from ..datasets.images import is_image, read_image, walk_files
from ..datasets.videos import Video, is_video
from ..errors import UserError
from ..files import write_text
from ..visualization import PictureFolder, draw_detections
from ..visualization.film import film
from .inferencer import OODInferencer

_LIST_END = '\n]\n'


def detect_files(
    inferencer: OODInferencer, inputs: Sequence[str | Path], out_dir: str | Path, pictures: bool = True
) -> int:
    """Process images, videos and folders. Name each input that cannot be read, go on, and return their number."""
    sources, errors = _list_sources(inputs, Path(out_dir))
    if not sources:
        raise UserError('\n'.join(errors))
    folder = PictureFolder(out_dir, sources)
    targets = {
        source: folder.reserve(name, ('.mp4',)) if is_video(source) else folder.reserve(name)
        for source, name in (sources if pictures else {}).items()
    }
    say(f'The model knows {len(inferencer.classes)} classes: {", ".join(inferencer.classes)}')
    for error in errors:
        _report(error)

    path, failures = Path(out_dir, 'detections.json'), len(errors)
    write_text(path, '[' + _LIST_END)
    with path.open('r+b') as file:
        job = _Job(inferencer, file)
        for source in progress(sources, 'Detecting'):
            try:
                (job.add_video if is_video(source) else job.add_image)(source, targets.get(source))
            except UserError as error:
                _report(str(error))
                failures += 1
    counts = job.counts
    say(f'{counts["entries"]} images or frames: {counts["known"]} known and {counts["unknown"]} unknown objects.')
    say('An object that gets no box gets no flag.')
    say(f'Wrote {path}' + (' and the pictures beside it.' if pictures else ''))
    if failures:
        _report(f'{failures} of the inputs could not be read; they are named above.')
    return failures


class _Job:
    """Detects on one image at a time and keeps nothing of it, so that memory is constant."""

    def __init__(self, inferencer: OODInferencer, file: BinaryIO) -> None:
        self.inferencer, self.file = inferencer, file
        self.counts: Counter[str] = Counter()

    def add_image(self, source: Path, target: Path | None) -> None:
        save = partial(PictureFolder.save, path=target) if target else None
        self._add(read_image(source), dict(image=str(source)), save)

    def add_video(self, source: Path, target: Path | None) -> None:
        video = Video(source)
        with film(target, video.frames_per_second) if target else nullcontext() as save:
            for number, pixels in enumerate(progress(video, source.name)):
                self._add(pixels, dict(image=str(source), frame=number), save)

    def _add(self, pixels: np.ndarray, entry: dict[str, Any], save: Callable[[Image.Image], None] | None) -> None:
        found, classes = self.inferencer.detect(pixels), self.inferencer.classes
        fields = (found.bboxes, found.labels, found.scores, found.id_scores, found.is_ood)
        entry['detections'] = [
            dict(bbox=box, label=classes[label], score=score, id_score=id_score, is_ood=is_ood)
            for box, label, score, id_score, is_ood in zip(*(field.tolist() for field in fields), strict=True)
        ]
        # Written over the closing bracket, so that the file is valid JSON after every entry.
        self.file.seek(-len(_LIST_END), os.SEEK_END)
        self.file.write(f'{"," if self.counts else ""}\n{json.dumps(entry)}{_LIST_END}'.encode())
        self.file.flush()
        self.counts.update(['entries', *('unknown' if each['is_ood'] else 'known' for each in entry['detections'])])
        if save:
            save(draw_detections(pixels, found, classes))


def _list_sources(inputs: Sequence[str | Path], out_dir: Path) -> tuple[dict[Path, Path], list[str]]:
    """Return each file with the relative name of its picture, and what is wrong with the other inputs."""
    sources: dict[Path, Path] = {}
    errors = []
    for given in map(Path, inputs):
        if given.is_dir():
            found = [path for path in walk_files(given) if is_image(path) or is_video(path)]
            if given.resolve() in out_dir.resolve().parents and (out_dir / 'detections.json').exists():
                earlier_pictures = given / out_dir.resolve().relative_to(given.resolve())
                found = [path for path in found if not path.is_relative_to(earlier_pictures)]
            sources |= {path: path.relative_to(given) for path in found}
            if not found:
                errors.append(f'{given}: the folder has no images or videos.')
        elif given.exists():
            sources.setdefault(given, Path(given.name))
        else:
            errors.append(f'{given}: no such file or folder.')
    return sources, errors


def _report(message: str) -> None:
    tqdm.write(f'error: {message}', file=sys.stderr)

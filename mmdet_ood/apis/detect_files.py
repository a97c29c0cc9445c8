"""What ``detect`` does: from files to pictures and ``detections.json``."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from mmengine.structures import InstanceData
from tqdm import tqdm

from ..console import progress, say
from ..datasets.images import list_images, read_image
from ..errors import UserError
from ..files import write_text
from ..visualization import PictureFolder, draw_detections
from .inferencer import OODInferencer


def detect_files(
    inferencer: OODInferencer, inputs: Sequence[str | Path], out_dir: str | Path, pictures: bool = True
) -> int:
    """Process images and folders. Name each input that cannot be read, go on, and return how many there were."""
    sources, errors = _list_sources(inputs, Path(out_dir))
    if not sources:
        raise UserError('\n'.join(errors))
    folder = PictureFolder(out_dir, (path for path, _ in sources) if pictures else ())
    say(f'The model knows {len(inferencer.classes)} classes: {", ".join(inferencer.classes)}')
    for error in errors:
        _report(error)

    path, failures = Path(out_dir, 'detections.json'), len(errors)
    done = known = unknown = 0
    write_text(path, '[\n]\n')
    with path.open('r+b') as file:
        for source, name in progress(sources, 'Detecting'):
            try:
                pixels = read_image(source)
            except UserError as error:
                _report(str(error))
                failures += 1
                continue
            detections = inferencer.confident(inferencer(pixels, return_datasamples=True)['predictions'][0])
            _append(
                file, dict(image=str(source), detections=_records(detections, inferencer.classes)), not done
            )
            if pictures:
                folder.save(draw_detections(pixels, detections, inferencer.classes), folder.reserve(name))
            flagged = int(detections.is_ood.sum())
            done, known, unknown = done + 1, known + len(detections) - flagged, unknown + flagged
    say(
        f'{done} images: {known} known and {unknown} unknown objects. An object that gets no box gets no flag.'
    )
    say(f'Wrote {path}' + (' and the pictures beside it.' if pictures else ''))
    if failures:
        _report(f'{failures} of the inputs could not be read; they are named above.')
    return failures


def _list_sources(inputs: Sequence[str | Path], out_dir: Path) -> tuple[list[tuple[Path, Path]], list[str]]:
    """Return each file with the relative name of its picture, and what is wrong with the other inputs."""
    sources: dict[Path, Path] = {}
    errors = []
    for given in map(Path, inputs):
        if given.is_dir():
            # An output folder inside the input holds an earlier run's pictures.
            nested = out_dir.resolve() != given.resolve() and out_dir.resolve().is_relative_to(
                given.resolve()
            )
            is_earlier_output = nested and (out_dir / 'detections.json').exists()
            skipped = given / out_dir.resolve().relative_to(given.resolve()) if is_earlier_output else None
            found = [path for path in list_images(given) if not (skipped and path.is_relative_to(skipped))]
            sources |= {path: path.relative_to(given) for path in found}
            if not found:
                errors.append(f'{given}: the folder has no images.')
        elif given.exists():
            sources.setdefault(given, Path(given.name))
        else:
            errors.append(f'{given}: no such file or folder.')
    return list(sources.items()), errors


def _records(detections: InstanceData, classes: Sequence[str]) -> list[dict]:
    fields = (
        detections.bboxes,
        detections.labels,
        detections.scores,
        detections.id_scores,
        detections.is_ood,
    )
    return [
        dict(bbox=box, label=classes[label], score=score, id_score=id_score, is_ood=is_ood)
        for box, label, score, id_score, is_ood in zip(*(field.tolist() for field in fields), strict=True)
    ]


def _append(file: BinaryIO, entry: dict, is_first: bool) -> None:
    """Write over the closing bracket, so that the file is valid JSON after every image."""
    file.seek(-len(b'\n]\n'), os.SEEK_END)
    file.write(f'{"" if is_first else ","}\n{json.dumps(entry)}\n]\n'.encode())
    file.flush()


def _report(message: str) -> None:
    tqdm.write(f'error: {message}', file=sys.stderr)

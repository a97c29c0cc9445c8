"""One mmdet data set for every format."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from mmdet.datasets import BaseDetDataset
from mmdet.registry import DATASETS

from ..console import progress, say
from ..errors import UserError
from .classes import describe_counts, match_classes
from .images import list_images, read_header
from .readers import ImageRecord, read_annotations
from .splits import find_splits, held_out


@DATASETS.register_module()
class AnnotatedImages(BaseDetDataset):
    """Images in any format that ``read_annotations`` knows. Classes are matched to ``metainfo`` by name.

    Every image is checked when the data set is built, so that a bad one cannot stop a training half way.

    Args:
        ann_file: one source or several, under ``data_root``.
        image_dir: the images' folder under ``data_root``, where it cannot be guessed.
        exclude: sources whose images to leave out.
        holdout: take only the seeded validation part ('held'), or only the rest ('rest').
        is_ood: these images should hold no known object. Their boxes are checked for that, and not used.
        is_open_set: boxes of other classes are unknown objects, with the label after the last class.
        layout: what to put where, for the message when a source is absent.
    """

    def __init__(
        self,
        ann_file: str | Sequence[str],
        data_root: str | None = None,
        image_dir: str | None = None,
        exclude: Sequence[str] = (),
        holdout: Literal['held', 'rest'] | None = None,
        is_ood: bool = False,
        layout: str = '',
        is_open_set: bool = False,
        **kwargs: Any,
    ) -> None:
        root = Path(data_root or '')
        self.sources = [root / source for source in ([ann_file] if isinstance(ann_file, str) else ann_file)]
        self.excluded = [root / source for source in exclude]
        self.image_dir = None if image_dir is None else root / image_dir
        self.holdout, self.is_ood, self.is_open_set = holdout, is_ood, is_open_set
        for path in filter(None, [*self.sources, self.image_dir]):
            if not path.exists():
                raise UserError(f'{path}: no such file or folder. {layout}'.strip())
        super().__init__(**kwargs)

    @property
    def name(self) -> str:
        """Where the images come from, for messages."""
        sources = ' + '.join(map(str, self.sources))
        return f'the part held out from {sources}' if self.holdout == 'held' else sources

    def load_data_list(self) -> list[dict]:
        records = self._read_records()
        counts = Counter(box.name for record in records for box in record.boxes)
        labels = match_classes(counts, self.metainfo.get('classes', ()))
        self._report_classes(counts, labels)
        if self.is_open_set:
            labels = dict.fromkeys(counts, len(self.metainfo['classes'])) | labels
        data_list = [
            self._describe(number, record, {} if self.is_ood else labels)
            for number, record in enumerate(progress(records, 'Checking images'))
        ]
        empty = sum(counts[name] for name in labels) - sum(len(each['instances']) for each in data_list)
        if empty and not self.is_ood:
            say(f'Warning: {self.name}: {empty} boxes have no area inside their image, and are left out.')
        return data_list

    def filter_data(self) -> list[dict]:
        if self.test_mode or not (self.filter_cfg or {}).get('filter_empty_gt'):
            return self.data_list
        kept = [each for each in self.data_list if any(not box['ignore_flag'] for box in each['instances'])]
        if not kept:
            raise UserError(f'{self.name}: no training image has a box, and this config drops images without.')
        if len(kept) < len(self.data_list):
            say(f'{self.name}: this config drops the {len(self.data_list) - len(kept)} images without a box.')
        return kept

    def _read_records(self) -> list[ImageRecord]:
        by_file: dict[str, ImageRecord] = {}
        for source in self.sources:
            is_ood_folder = self.is_ood and source.is_dir()
            for record in _ood_folder(source) if is_ood_folder else read_annotations(source, self.image_dir).images:
                first = by_file.setdefault(os.path.abspath(record.path), record)
                if first is not record:  # One image, listed twice.
                    first.boxes += [box for box in record.boxes if box not in first.boxes]
        for source in self.excluded:
            for record in read_annotations(source, self.image_dir).images:
                by_file.pop(os.path.abspath(record.path), None)
        records = list(by_file.values())
        if self.holdout:
            is_held = held_out([record.path for record in records])
            records = [each for each, held in zip(records, is_held, strict=True) if held == (self.holdout == 'held')]
        if not records:
            raise UserError(f'{self.name}: there are no images.')
        return records

    def _report_classes(self, counts: Counter[str], labels: dict[str, int]) -> None:
        known = {name: count for name, count in counts.items() if name in labels}
        foreign = {name: count for name, count in counts.items() if name not in labels}
        if self.is_ood:
            if known:
                say(
                    f'Warning: the OOD set {self.name} has boxes of known classes, and correct detections of '
                    f'them will count as errors: {describe_counts(known)}.'
                )
        elif self.is_open_set:
            if not counts:
                raise UserError(f'{self.name}: an open set needs boxes. For images without any, use --ood.')
            say(f'The unknown objects of {self.name}: {describe_counts(foreign) or "none"}.')
        elif foreign and not known:
            raise UserError(
                f'{self.name}: none of its classes, {describe_counts(foreign)}, is one of the '
                f"model's: {', '.join(self.metainfo.get('classes', ()))}."
            )
        elif foreign:
            say(f'Warning: {self.name}: the model lacks these classes, left out: {describe_counts(foreign)}.')

    def _describe(self, number: int, record: ImageRecord, labels: dict[str, int]) -> dict:
        header = read_header(record.path)
        size = record.size if record.size and labels and record.boxes else header.upright
        if size not in header:
            raise UserError(
                f'{record.path}: the image is {header.upright[0]}x{header.upright[1]}, but {self.name} says '
                f'{size[0]}x{size[1]}, so its boxes may not fit. Correct the size there, or remove it.'
            )
        width, height = size
        instances = []
        for name, (x1, y1, x2, y2), is_crowd, is_difficult in record.boxes:
            x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
            if name in labels and x2 > x1 and y2 > y1:
                flags = dict(ignore_flag=int(is_crowd), is_difficult=is_difficult)
                instances.append(dict(bbox=[x1, y1, x2, y2], bbox_label=labels[name], **flags))
        return dict(
            img_path=str(record.path),
            img_id=number,
            width=width,
            height=height,
            # A tool that ignores the EXIF orientation states the stored size, and draws on the stored pixels.
            upright=size == header.upright,
            instances=instances,
        )


def _ood_folder(folder: Path) -> list[ImageRecord]:
    """Return every image, with the boxes that the folder may have, so that known classes can be reported."""
    records = [ImageRecord(path) for path in list_images(folder)]
    with suppress(UserError):  # It needs no annotations.
        for sources in find_splits(folder).values():
            records += [record for source in sources for record in read_annotations(source).images]
    return records

"""Pointing a config at the user's data, and building its data sets."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import DATASETS
from mmengine.config import Config, ConfigDict

from ..console import say
from ..datasets.classes import classes_with_boxes, match_classes
from ..datasets.readers import read_annotations
from ..datasets.splits import HOLDOUT_FRACTION, find_splits
from ..errors import UserError

_META_KEYS = ('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor', 'pad_param', 'pixels')


def config_classes(cfg: Config) -> tuple[str, ...]:
    """Return the classes of a config's known data, without reading that data."""
    dataset = _innermost(cfg.test_dataloader.dataset)
    classes = (dataset.get('metainfo') or {}).get('classes')
    return tuple(classes or DATASETS.get(dataset['type']).METAINFO.get('classes', ()))


def inference_pipeline(cfg: Config) -> list[dict]:
    """Return the test pipeline for images without annotations, which reads them with ``LoadPhoto``."""
    first, *steps = _innermost(cfg.test_dataloader.dataset)['pipeline']
    if not str(first['type']).endswith(('LoadPhoto', 'LoadImageFromFile')):
        raise UserError(f'The test pipeline must start with LoadPhoto or LoadImageFromFile, not {first["type"]}.')
    pipeline = [dict(type='LoadPhoto', to_float32=first.get('to_float32', False))]
    for step in steps:
        if 'PackDetInputs' in str(step['type']):
            pipeline.append(dict(type='PackDetInputs', meta_keys=_META_KEYS))
        elif 'Annotations' not in str(step['type']):
            pipeline.append(dict(step))
    return pipeline


def use_data(cfg: Config, data: str | None, val_data: str | None, classes: Sequence[str] | None = None) -> None:
    """Replace the config's known data with ``--data`` and ``--val-data``.

    Args:
        classes: those of a trained model. By default the data sets the classes.
    """
    splits = find_splits(Path(data)) if data else {}
    if val_data:
        found = find_splits(Path(val_data))
        splits['val'] = found.get('val') or found.get('test') or found['train']
    if not data:
        if val_data:
            _set_dataset(cfg, 'val', splits['val'], classes or config_classes(cfg))
        return
    if 'train' not in splits and classes is None:
        raise UserError(f'{data}: it has no training split.')

    files = {source: read_annotations(source) for sources in splits.values() for source in sources}
    images = {
        split: {os.path.abspath(image.path) for source in sources for image in files[source].images}
        for split, sources in splits.items()
    }
    if classes is None:
        classes = _classes_of(cfg, data, [files[each] for key in ('train', 'val') for each in splits.get(key, [])])
        boxes = {os.path.abspath(each.path): len(each.boxes) for file in files.values() for each in file.images}
        say(f'{data}: {len(boxes)} images, {sum(boxes.values())} boxes, {len(classes)} classes.')
    # Lists overlap, as VOC's trainval and val do. One that covers all training images is no separate split.
    train = images.get('train', set())
    exclude = []
    for split in ('val', 'test'):
        if train and split in splits and train <= images[split]:
            del splits[split]
        elif split in splits and train & images[split]:
            train -= images[split]
            exclude += splits[split]

    needs_holdout = 'val' not in splits and len(train) > 1
    pool = splits.get('train') or splits['val']
    shared: dict[str, Any] = dict(exclude=[str(source) for source in exclude]) if exclude else {}
    _set_dataset(cfg, 'train', pool, classes, **shared, holdout='rest' if needs_holdout else None)
    if 'val' in splits:
        _set_dataset(cfg, 'val', splits['val'], classes)
    else:
        _set_dataset(cfg, 'val', pool, classes, **shared, holdout='held' if needs_holdout else None)
    # With --val-data, one split in --data is what the user means to test on.
    has_own_val = 'val' in splits and not val_data
    _set_dataset(cfg, 'test', splits.get('test') or (splits['val'] if has_own_val else pool), classes)


def announce_holdout(cfg: Config) -> None:
    """Say so if the validation images are held out from the training data."""
    if cfg.val_dataloader.dataset.get('holdout'):
        say(
            f'The data has no validation split, so a seeded {HOLDOUT_FRACTION:.0%} of its images is held out to '
            'calibrate on. To choose them yourself, pass --val-data.'
        )


def use_ood_sets(cfg: Config, sets: Mapping[str, str]) -> None:
    """Replace the config's OOD sets with ``--ood``."""
    cfg.ood_datasets = {name: dict(type='AnnotatedImages', ann_file=path) for name, path in sets.items()}


def use_open_set(cfg: Config, path: str | None) -> None:
    """Replace the config's open set with ``--open-set``. Of a folder with several splits, take the test split."""
    cfg.open_set = None
    if path is None:
        return
    if lists := sorted(Path(path).glob('ImageSets/Main/voc_coco*.txt')):
        raise UserError(f'{path}: it holds several open sets. Name one of its lists, such as {lists[0]}.')
    splits = find_splits(Path(path))
    sources = splits.get('test') or splits.get('val') or splits['train']
    cfg.open_set = dict(type='AnnotatedImages', ann_file=[str(source) for source in sources])


def build_dataset(config: Mapping[str, Any], **changes: Any) -> Any:
    """Build a data set, ours or mmdet's."""
    try:
        return DATASETS.build(ConfigDict({**config, **changes}))
    except FileNotFoundError as error:
        raise UserError(f"{error.filename}: no such file. Put the config's data there, or pass --data.") from error


def build_for_inference(cfg: Config, split: str) -> Any:
    """Build the known images of 'train', 'val' or 'test', without augmentation."""
    if cfg.get(f'{split}_dataloader') is None:
        raise UserError(f'{cfg.filename}: the config has no {split}_dataloader. Pass --data.')
    dataset = _unwrapped(cfg[f'{split}_dataloader'].dataset)
    changes = dict(pipeline=inference_pipeline(cfg), test_mode=True)
    if 'datasets' in dataset:
        return build_dataset(dataset, datasets=[{**_innermost(each), **changes} for each in dataset['datasets']])
    return build_dataset(dataset, **changes)


def num_workers(cfg: Config) -> int:
    """Return how many processes load images for inference. A CPU has no core to spare for them."""
    return cfg.test_dataloader.get('num_workers', 0) if torch.cuda.is_initialized() else 0


def build_ood_sets(cfg: Config, classes: Sequence[str]) -> dict[str, Any]:
    """Build the config's ``ood_datasets``."""
    sets = cfg.get('ood_datasets') or {}
    return {name: _build_foreign(cfg, each, classes, is_ood=True) for name, each in sets.items() if each}


def build_open_set(cfg: Config, classes: Sequence[str]) -> Any:
    """Build the config's ``open_set``, or return None."""
    return _build_foreign(cfg, cfg.open_set, classes, is_open_set=True) if cfg.get('open_set') else None


def _build_foreign(cfg: Config, dataset: Mapping[str, Any], classes: Sequence[str], **kind: bool) -> Any:
    return build_dataset(
        dataset, pipeline=inference_pipeline(cfg), test_mode=True, metainfo=dict(classes=classes), **kind
    )


def dataset_name(dataset: Any) -> str:
    """Return where a data set's images come from."""
    if hasattr(dataset, 'datasets'):
        return ' + '.join(map(dataset_name, dataset.datasets))
    return getattr(dataset, 'name', None) or str(getattr(dataset, 'ann_file', type(dataset).__name__))


def _classes_of(cfg: Config, data: str, files: list) -> Sequence[str]:
    classes, unused = classes_with_boxes(files)
    if not classes:
        raise UserError(f'{data}: it has no boxes, so there is nothing to learn.')
    if unused:
        say(f'{data} declares classes that have no box, which the model will not know: {", ".join(unused)}.')
    # The same classes keep the config's order, so that its weights still fit.
    labels = match_classes(classes, config_classes(cfg))
    is_same = sorted(labels.values()) == list(range(len(classes))) and len(classes) == len(config_classes(cfg))
    return sorted(classes, key=labels.__getitem__) if is_same else classes


def _unwrapped(dataset: Mapping[str, Any]) -> Any:
    while 'dataset' in dataset:  # RepeatDataset and its kin
        dataset = dataset['dataset']
    return dataset


def _innermost(dataset: Mapping[str, Any]) -> Any:
    dataset = _unwrapped(dataset)
    return _innermost(dataset['datasets'][0]) if 'datasets' in dataset else dataset


def _set_dataset(cfg: Config, split: str, sources: list[Path], classes: Sequence[str], **extra: Any) -> None:
    key = f'{split}_dataloader'
    if cfg.get(key) is None:
        cfg[key] = dict(cfg.test_dataloader)
    old = _innermost(cfg[key].dataset)
    cfg[key].dataset = dict(
        type='AnnotatedImages',
        ann_file=[str(source) for source in sources],
        metainfo=dict(classes=tuple(classes)),
        **{name: old[name] for name in ('pipeline', 'filter_cfg', 'test_mode') if name in old},
        **extra,
    )

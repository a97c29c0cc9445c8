"""Remembering which images a model has seen, so that it is not calibrated or tested on them unawares."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from torch import Tensor

from ..console import say
from .data import build_for_inference, dataset_name

_SAMPLE_BYTES = 4096


def fingerprints(dataset: Any) -> Tensor:
    """Return a 64-bit hash of each image, from its name, its size and some of its bytes. It survives a move."""
    hashes = []
    for index in range(len(dataset)):
        path = Path(dataset.get_data_info(index)['img_path'])
        size = path.stat().st_size
        with path.open('rb') as file:
            file.seek(size // 2)
            digest = hashlib.blake2b(f'{path.name!a}/{size}'.encode() + file.read(_SAMPLE_BYTES), digest_size=8)
        hashes.append(int.from_bytes(digest.digest(), 'little', signed=True))
    return torch.tensor(hashes, dtype=torch.long)


def images_digest(dataset: Any) -> str:
    """Return one short hash of all images, in any order, to tell whether two figures are of the same ones."""
    return hashlib.blake2b(repr(sorted(fingerprints(dataset).tolist())).encode(), digest_size=6).hexdigest()


def _is_all_trained(dataset: Any, trained: Tensor | None) -> bool:
    return trained is not None and bool(torch.isin(fingerprints(dataset), trained).all())


def without_trained(dataset: Any, trained: Tensor | None) -> Any:
    """Leave out the images that the model was trained on, and say so. If none would remain, only warn."""
    if trained is None:
        return dataset
    unseen = (~torch.isin(fingerprints(dataset), trained)).nonzero()[:, 0].tolist()
    if not unseen:
        say(f'Warning: the model was trained on all of {dataset_name(dataset)}, so results on it are too good.')
    elif len(unseen) < len(dataset):
        say(
            f'The model was trained on {len(dataset) - len(unseen)} images of {dataset_name(dataset)}. '
            f'Using the other {len(unseen)}.'
        )
        return dataset.get_subset(unseen)
    return dataset


def known_test_images(cfg: Config, trained: Tensor | None) -> Any:
    """Build the known images to test on, without those that the model was trained on."""
    known = build_for_inference(cfg, 'test')
    # So it is with the --data and --val-data of the training.
    if _is_all_trained(known, trained) and not _is_all_trained(val := build_for_inference(cfg, 'val'), trained):
        say(f'The model was trained on all of {dataset_name(known)}. Testing on the validation images.')
        known = val
    return without_trained(known, trained)

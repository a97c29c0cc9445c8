"""Remembering which images a model has seen, so that it is not calibrated or tested on them unawares."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..console import say
from .data import dataset_name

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


def is_all_trained(dataset: Any, trained: Tensor | None) -> bool:
    """Whether the model was trained on every image."""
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

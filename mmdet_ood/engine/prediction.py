"""Running a model over a data set, on one process or several, with the same result."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeVar

import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import all_gather_object, get_dist_info
from torch.utils.data import DataLoader

from ..console import progress
from ..errors import UserError

T = TypeVar('T')


@torch.no_grad()
def map_images(dataset: Any, step: Callable[[dict], T], description: str, num_workers: int = 0) -> list[T]:
    """Apply ``step`` to each image, as a collated batch of one. Every process gets all results, in order.

    One at a time, because the padding and even the size of a batch change predictions a little.
    """
    rank, world_size = get_dist_info()
    indices = range(rank, len(dataset), world_size)
    loader: Iterable[dict] = DataLoader(dataset, sampler=indices, collate_fn=pseudo_collate, num_workers=num_workers)
    mine: list[T] | UserError
    try:
        mine = [step(batch) for batch in progress(loader, description)]
    except UserError as error:  # The other processes must hear of it, or they would wait here.
        mine = error
    parts = all_gather_object(mine)
    for part in parts:
        if isinstance(part, UserError):
            raise part
    order = chain.from_iterable(range(each, len(dataset), world_size) for each in range(world_size))
    by_index = dict(zip(order, chain.from_iterable(parts), strict=True))
    return [by_index[index] for index in range(len(dataset))]

"""A training loop whose every step depends on the seed and the step number alone."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice, repeat
from typing import Any

import numpy as np
import torch
from mmdet.registry import LOOPS
from mmengine.dist import get_rank
from mmengine.runner import IterBasedTrainLoop, Runner
from torch.utils.data import DataLoader, Dataset

_WORKER_OPTIONS = ('num_workers', 'persistent_workers', 'prefetch_factor')


@LOOPS.register_module()
class ResumableTrainLoop(IterBasedTrainLoop):
    """mmengine's loop, but a resumed run is the run that was interrupted.

    mmengine reloads every skipped image, and restarts the random numbers. Here each sample and each step gets
    a seed of its own, so resuming only has to skip indices.
    """

    def __init__(self, runner: Runner, dataloader: dict, **kwargs: Any) -> None:
        # The base class would start workers on the first batches at once.
        in_process = {key: value for key, value in dataloader.items() if key not in _WORKER_OPTIONS}
        super().__init__(runner, in_process, **kwargs)
        self._worker_options = {key: dataloader[key] for key in _WORKER_OPTIONS if key in dataloader}
        if not dataloader.get('num_workers'):
            self._worker_options = {}

    def run(self) -> torch.nn.Module:
        loader = DataLoader(
            _SeededSamples(self.dataloader.dataset),
            batch_sampler=self._seeded_batches(self.iter),
            collate_fn=self.dataloader.collate_fn,
            pin_memory=self.dataloader.pin_memory,
            **self._worker_options,
        )
        # The base class first draws one batch for each finished step.
        self.dataloader_iterator = chain(repeat(None, self.iter), loader)
        try:
            return super().run()
        finally:
            del self.dataloader_iterator  # This stops the workers.

    def run_iter(self, data_batch: Sequence[dict]) -> None:
        _seed_everything(self._seed(self.iter, 0))
        super().run_iter(data_batch)

    def _seed(self, step: int, slot: int) -> int:
        return int(np.random.SeedSequence([self.runner.seed, get_rank(), step, slot]).generate_state(1)[0])

    def _seeded_batches(self, first_step: int) -> Iterator[list[tuple[int, int]]]:
        for step, batch in islice(enumerate(self._batches()), first_step, None):
            yield [(index, self._seed(step, slot)) for slot, index in enumerate(batch, 1)]

    def _batches(self) -> Iterator[list[int]]:
        batch_sampler = self.dataloader.batch_sampler
        for epoch in count():
            batch_sampler.sampler.set_epoch(epoch)
            yield from batch_sampler


class _SeededSamples(Dataset):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def __getitem__(self, key: tuple[int, int]) -> Any:
        index, seed = key
        _seed_everything(seed, on_gpus=False)
        return self.dataset[index]


def _seed_everything(seed: int, on_gpus: bool = True) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if on_gpus and torch.cuda.is_initialized():
        torch.cuda.manual_seed(seed)

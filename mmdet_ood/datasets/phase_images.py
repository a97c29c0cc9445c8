"""What a phase of an incremental training sees of the training data."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset


class PhaseImages(Dataset):
    """Some images of an mmdet data set. Objects of other classes lose their boxes, and so act as background.

    A sample's ``position`` is its index in the whole data set.
    """

    def __init__(self, dataset: Any, positions: Sequence[int], labels: Collection[int]) -> None:
        self.dataset, self.positions, self.labels = dataset, positions, torch.tensor(list(labels))
        self.metainfo = dataset.metainfo

    def __len__(self) -> int:
        return len(self.positions)

    def get_data_info(self, index: int) -> dict:
        """Return the image's description, from which samplers read its size."""
        return self.dataset.get_data_info(self.positions[index])

    def __getitem__(self, index: int) -> dict:
        item = self.dataset[self.positions[index]]
        sample = item['data_samples']
        sample.gt_instances = sample.gt_instances[torch.isin(sample.gt_instances.labels, self.labels)]
        sample.set_metainfo(dict(position=self.positions[index]))
        return item


def labels_by_image(dataset: Any) -> list[set[int]]:
    """Return the classes on each image."""
    infos = map(dataset.get_data_info, range(len(dataset)))
    return [{each['bbox_label'] for each in info['instances'] if not each['ignore_flag']} for info in infos]


def choose_exemplars(on_image: Sequence[set[int]], num_classes: int, count: int, seed: int) -> list[list[int]]:
    """Return, for each class in turn, up to ``count`` images that show it and that no earlier class has taken."""
    candidates: list[list[int]] = [[] for _ in range(num_classes)]
    for position in np.random.default_rng(seed).permutation(len(on_image)).tolist():
        for label in on_image[position]:
            candidates[label].append(position)
    taken: set[int] = set()
    chosen = []
    for positions in candidates:
        chosen.append([position for position in positions if position not in taken][:count])
        taken.update(chosen[-1])
    return chosen

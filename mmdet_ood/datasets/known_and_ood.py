"""The images of a test, as one data set."""

from collections.abc import Mapping
from typing import Any

import torch
from mmdet.registry import DATASETS
from mmengine.structures import InstanceData
from torch.utils.data import Dataset


@DATASETS.register_module()
class KnownAndOOD(Dataset):
    """Known images, then any number of named OOD sets. Each is an mmdet data set, or its config.

    A sample's ``ood_set`` is its set's name, or None. Its ground truth is in the original image's pixels,
    whatever the pipeline does.
    """

    def __init__(self, known: Any, ood: Mapping[str, Any] | None = None) -> None:
        self.parts = {
            name: DATASETS.build(part) if isinstance(part, dict) else part
            for name, part in [(None, known), *(ood or {}).items()]
        }
        self.metainfo = self.parts[None].metainfo
        self._index = [(name, index) for name, part in self.parts.items() for index in range(len(part))]

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, index: int) -> dict:
        name, position = self._index[index]
        info = self.parts[name].get_data_info(position)
        item = self.parts[name][position]
        sample = item['data_samples']
        sample.set_metainfo(
            dict(ood_set=name, position=position, img_path=info['img_path'], upright=info.get('upright', True))
        )
        instances = info.get('instances', []) if name is None else []
        sample.gt_instances = _pack([each for each in instances if not each['ignore_flag']])
        sample.ignored_instances = _pack([each for each in instances if each['ignore_flag']])
        return item


def _pack(instances: list[dict]) -> InstanceData:
    return InstanceData(
        bboxes=torch.tensor([each['bbox'] for each in instances], dtype=torch.float32).view(-1, 4),
        labels=torch.tensor([each['bbox_label'] for each in instances], dtype=torch.long),
        is_difficult=torch.tensor([each.get('is_difficult', False) for each in instances], dtype=torch.bool),
    )

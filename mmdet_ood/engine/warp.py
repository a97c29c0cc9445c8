"""iOD's warp layer, its meta-update, and the two stores that feed it, as the paper designs them."""

import random
from collections import defaultdict, deque
from collections.abc import Collection
from typing import Any

import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import all_gather_object, all_reduce, get_dist_info
from mmengine.hooks import Hook
from torch import Tensor

from ..datasets.phase_images import PhaseImages
from ..errors import UserError
from ..upstream.distributed import broadcast_buffers
from ..upstream.precision import autocast

_ROIS_A_PASS = 256


class WarpHook(Hook):
    """Keeps one layer out of the ordinary steps, and trains it alone on RoIs of all classes, old and new.

    The image store holds the latest images of each class, as positions in the data set, and is the same in all
    processes. The feature store is filled from it anew for each meta-update.

    Args:
        images: the phase's images.
        old_exemplars: for each old class, the images that the store starts with. They keep their old boxes alone.
        amp: whether to pool the features in mixed precision.
        layer: the parameter's name within the box head.
        interval: a meta-update precedes every so many optimiser steps.
        images_per_class: the size of the image store.
        features_per_class: the size of the feature store, where the background is one class.
    """

    priority = 'ABOVE_NORMAL'

    def __init__(
        self,
        images: PhaseImages,
        old_exemplars: dict[int, list[int]],
        amp: bool,
        layer: str,
        interval: int = 20,
        images_per_class: int = 10,
        features_per_class: int = 100,
    ) -> None:
        self.images, self.old_labels, self.amp = images, list(old_exemplars), amp
        self.layer, self.interval, self.features_per_class = layer, interval, features_per_class
        self.store: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=images_per_class))
        self._fill(old_exemplars)
        self._is_meta_update = False

    def after_load_checkpoint(self, runner: Any, checkpoint: dict) -> None:
        if runner.is_resuming and 'image_store' in checkpoint:
            self.store.clear()
            self._fill(checkpoint['image_store'])

    def before_save_checkpoint(self, runner: Any, checkpoint: dict) -> None:
        checkpoint['image_store'] = {label: list(positions) for label, positions in self.store.items()}

    def check(self, detector: Any) -> None:
        """Refuse a layer that the detector does not train."""
        trained = [name for name, each in detector.roi_head.bbox_head.named_parameters() if each.requires_grad]
        if self.layer not in trained:
            raise UserError(
                f'The warp layer {self.layer!r} is no trained parameter of the box head: {", ".join(trained)}.'
            )

    def before_train(self, runner: Any) -> None:
        self.weight = runner.detector.roi_head.bbox_head.get_parameter(self.layer)
        runner.optim_wrapper.optimizer.register_step_pre_hook(self._hold_back)

    def before_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None) -> None:
        batches = self.interval * runner.cfg.optim_wrapper.get('accumulative_counts', 1)
        if runner.iter and runner.iter % batches == 0:
            self._meta_update(runner)
        samples = [each for each in data_batch['data_samples'] if len(each.gt_instances)]
        filed = [(random.choice(each.gt_instances.labels.tolist()), each.position) for each in samples]
        for part in all_gather_object(filed):
            for label, position in part:
                self.store[label].append(position)

    def _fill(self, positions_by_label: dict[int, list[int]]) -> None:
        for label, positions in positions_by_label.items():
            self.store[label].extend(positions)

    def _hold_back(self, *_: Any) -> None:
        if not self._is_meta_update:  # Without a gradient, momentum and weight decay leave it alone too.
            self.weight.grad = None

    def _meta_update(self, runner: Any) -> None:
        detector, head = runner.detector.eval(), runner.detector.roi_head.bbox_head
        broadcast_buffers(detector)  # so that a resumed run finds the same ones
        examples = self._feature_store(runner)
        gradient = torch.zeros_like(self.weight)
        for start in range(0, len(examples), _ROIS_A_PASS):
            pooled, *targets = map(torch.stack, zip(*examples[start : start + _ROIS_A_PASS], strict=True))
            # In fp32, since no loss scaler looks after this gradient.
            loss = detector.parse_losses(head.loss(*head(pooled.float()), *targets))[0]
            gradient += torch.autograd.grad(loss * len(pooled), self.weight)[0]
        count = gradient.new_tensor(len(examples))
        all_reduce(gradient)
        all_reduce(count)
        detector.train()
        detector.zero_grad(set_to_none=True)
        self.weight.grad, self._is_meta_update = gradient / count.clamp(min=1), True
        runner.optim_wrapper.optimizer.step()
        self.weight.grad, self._is_meta_update = None, False

    @torch.no_grad()
    def _feature_store(self, runner: Any) -> list[tuple[Tensor, ...]]:
        """Return this process's share: for each RoI its pooled features and its targets."""
        rank, processes = get_dist_info()
        stored = [
            (label in self.old_labels, position) for label in sorted(self.store) for position in self.store[label]
        ]
        mine = stored[rank::processes]
        random.shuffle(mine)
        size = -(-self.features_per_class // processes)
        by_class: dict[int, list[tuple[Tensor, ...]]] = defaultdict(list)
        batch_size = runner.cfg.train_dataloader.batch_size
        for start in range(0, len(mine), batch_size):
            batch = pseudo_collate([self._load(*each) for each in mine[start : start + batch_size]])
            data = runner.detector.data_preprocessor(batch, True)
            with autocast(runner.device, self.amp):
                columns = runner.detector.roi_examples(data['inputs'], data['data_samples'])
            labels = columns[2].tolist()
            for row in random.sample(range(len(labels)), len(labels)):
                if len(by_class[labels[row]]) < size:
                    by_class[labels[row]].append(tuple(column[row].clone() for column in columns))
        examples = [example for each in by_class.values() for example in each]
        random.shuffle(examples)
        return examples

    def _load(self, is_old: bool, position: int) -> dict:
        labels: Collection[int] = self.old_labels if is_old else self.images.labels.tolist()
        return PhaseImages(self.images.dataset, [position], labels)[0]

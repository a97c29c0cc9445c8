"""OpenDet's contrastive feature learner. Shapes: R RoIs, K classes, M slots a class, d projection width."""

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from mmengine.logging import MessageHub
from torch import Tensor, nn

from ...ops import full_precision
from ..roi_heads.record import RoIRecord
from .base import RoILoss
from .gather import gather_labelled, rank_within_class


@MODELS.register_module()
class InstanceContrastiveLoss(RoILoss):
    """Pulls each foreground RoI towards its class in a memory, which all processes fill together.

    Its weight falls linearly to zero at the end of the training.

    Args:
        num_classes: K.
        channels: the embedding's width.
        dimensions: d.
        memory_size: M.
        writes: the most that a class adds to the memory in a step; it adds those least like what it holds.
        memory_iou: an RoI enters the memory above this IoU with its object.
        anchor_iou: an RoI is pulled above this one.
        temperature: divides the similarities.
    """

    memory: Tensor
    is_filled: Tensor
    pointers: Tensor

    def __init__(
        self,
        num_classes: int,
        channels: int,
        dimensions: int = 128,
        memory_size: int = 256,
        writes: int = 16,
        memory_iou: float = 0.7,
        anchor_iou: float = 0.5,
        temperature: float = 0.1,
        loss_weight: float = 0.1,
        start_iter: int = 0,
    ) -> None:
        super().__init__(loss_weight, start_iter)
        self.writes, self.memory_iou, self.anchor_iou, self.temperature = writes, memory_iou, anchor_iou, temperature
        self.projection = nn.Sequential(nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, dimensions))
        # Class K is a bin for rows that must not enter, since leaving them out would make a GPU's host wait.
        self.register_buffer('memory', torch.zeros(num_classes + 1, memory_size, dimensions))
        self.register_buffer('is_filled', torch.zeros(num_classes + 1, memory_size, dtype=torch.bool))
        self.register_buffer('pointers', torch.zeros(num_classes + 1, dtype=torch.long))

    def compute(self, record: RoIRecord) -> Tensor:
        labels, ious = record.foreground_labels, record.ious[record.foreground_indices]
        with full_precision(labels):
            directions = F.normalize(self.projection(record.foreground().embeddings), dim=1)
            candidates = labels.where(ious > self.memory_iou, record.num_known)
            self._remember(*gather_labelled(directions, candidates, record.num_known, record.most_foreground))
            loss = self._contrast(directions, labels, ious > self.anchor_iou)
        hub = MessageHub.get_current_instance()
        return loss * max(1 - hub.get_info('iter', 0) / hub.get_info('max_iters', float('inf')), 0)

    @torch.no_grad()
    def _remember(self, directions: Tensor, labels: Tensor) -> None:
        bin_label, size = len(self.memory) - 1, self.memory.shape[1]
        # Empty slots hold zeros, so within a class the sum ranks as the mean does.
        order = (directions * self.memory.sum(dim=1)[labels]).sum(dim=1).argsort(stable=True)
        directions, labels = directions[order], labels[order]
        ranks, counts = rank_within_class(labels, bin_label + 1)
        slots = self.pointers[labels] + ranks
        # What does not fit before the end is dropped, and the next step starts at the beginning.
        labels, slots = labels.where((ranks < self.writes) & (slots < size), bin_label), slots.clamp(max=size - 1)
        self.memory[labels, slots] = directions.to(self.memory.dtype)
        self.is_filled[labels, slots] = torch.ones_like(labels, dtype=torch.bool)
        self.pointers.add_(counts.clamp(max=self.writes)).mul_(self.pointers < size)

    def _contrast(self, directions: Tensor, labels: Tensor, is_anchor: Tensor) -> Tensor:
        memory, is_filled = self.memory[:-1], self.is_filled[:-1]
        similarity = (directions @ memory.flatten(0, 1).T / self.temperature).unflatten(1, is_filled.shape)
        lowest = -2 / self.temperature - 100  # Finite, so that an empty memory gives no NaN.
        # The nearest entry is taken for the anchor's own copy.
        nearest = similarity.detach().where(is_filled, lowest).amax(dim=(1, 2), keepdim=True)
        is_other = is_filled & (similarity < nearest)
        normaliser = similarity.where(is_other, lowest).logsumexp(dim=(1, 2))
        rows = torch.arange(len(labels), device=labels.device)
        is_positive = is_other[rows, labels]
        positives = is_positive.sum(dim=1)
        losses = normaliser - (similarity[rows, labels] * is_positive).sum(dim=1) / positives.clamp(min=1)
        is_defined = ((positives > 0) | ~is_anchor).all()
        return (losses * is_anchor).sum() / is_anchor.sum().clamp(min=1) * is_defined

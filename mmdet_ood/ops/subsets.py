"""Bounding the examples to fit on."""

import torch
from torch import Tensor


def class_cap(counts: Tensor, budget: int) -> int:
    """Return the largest cap on each class's count under which all classes fit the budget. It is at least 1."""
    ascending = counts.sort().values
    # With the cap at the i-th count, the classes before it are whole and the others are capped.
    whole = ascending.cumsum(0) - ascending
    caps = (budget - whole) // torch.arange(len(counts), 0, -1, device=counts.device)
    binding = caps[caps < ascending]
    return max(int(binding[0]) if len(binding) else int(counts.max()), 1)


def balanced_subset(labels: Tensor, budget: int) -> Tensor:
    """Return the sorted indices of a seeded sample that thins out the frequent classes first."""
    if len(labels) <= budget:
        return torch.arange(len(labels), device=labels.device)
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0)).to(labels.device)
    order = order[labels[order].argsort(stable=True)]
    counts = labels[order].unique_consecutive(return_counts=True)[1]
    ranks = torch.arange(len(labels), device=labels.device) - (counts.cumsum(0) - counts).repeat_interleave(counts)
    return order[ranks < class_cap(counts, budget)].sort().values

"""Distances to known features. Shapes: D queries, E examples, F features, K classes."""

import torch
from torch import Tensor

_BLOCK = 2**24  # distances held at a time


def class_means(features: Tensor, labels: Tensor, num_classes: int) -> Tensor:
    """Return (K, F), with zeros for a class that has no example."""
    sums = features.new_zeros(num_classes, features.shape[1]).index_add_(0, labels, features)
    return sums / labels.bincount(minlength=num_classes).clamp(min=1)[:, None]


def whitener(centred: Tensor, shrinkage: float) -> Tensor:
    """Return W (F, F) such that |x·W| is the Mahalanobis length of x, for centred examples (E, F).

    The covariance is shrunk towards a sphere of the same total variance. With few examples for its size it is
    shrunk further, so that directions which they happen to miss do not count as impossible.
    """
    count, width = centred.shape
    covariance = torch.stack([block.double().T @ block.double() for block in centred.split(2**14)]).sum(0) / count
    variances, directions = torch.linalg.eigh(covariance)
    shrinkage = max(shrinkage, (width / (width + count)) ** 2) if shrinkage else 0
    variances = (1 - shrinkage) * variances.clamp(min=0) + shrinkage * variances.mean()
    return (directions * variances.clamp(min=1e-12).rsqrt()).to(centred.dtype)


def squared_distances(queries: Tensor, points: Tensor) -> Tensor:
    """Return (D, E)."""
    lengths = queries.square().sum(dim=1, keepdim=True) + points.square().sum(dim=1)
    return torch.addmm(lengths, queries, points.T, alpha=-2).clamp(min=0)


def kth_neighbour_distance(queries: Tensor, bank: Tensor, k: int) -> Tensor:
    """Return the squared distance (D,) from unit vectors to their k-th nearest in a bank, or to its last."""
    k = min(k, len(bank))
    blocks = queries.split(max(_BLOCK // len(bank), 1))
    return torch.cat([(2 - 2 * (block @ bank.T).topk(k).values[:, -1]).clamp(min=0) for block in blocks])

"""A linear classifier on frozen features. Shapes: E examples, F features, K classes."""

import torch
import torch.nn.functional as F
from torch import Tensor


def fit_probe(features: Tensor, labels: Tensor, num_classes: int, decay: float, steps: int = 40) -> Tensor:
    """Return the weights (F, K) of a softmax classifier without bias, in which every class weighs the same.

    Unweighted, a rare class would get small logits, and so look unfamiliar. It runs in torch, on any device.
    """
    weight = features.new_zeros(features.shape[1], num_classes, requires_grad=True)
    class_weights = 1 / labels.bincount(minlength=num_classes).clamp(min=1).to(features.dtype)
    optimiser = torch.optim.LBFGS([weight], max_iter=steps, line_search_fn='strong_wolfe')

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.cross_entropy(features @ weight, labels, class_weights) + decay * weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return weight.detach()

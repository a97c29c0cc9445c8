"""A small classifier of known classes against outliers. Shapes: E examples, F features, H hidden units, K classes."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_BATCH = 128  # known examples, and as many outliers
_HIDDEN = 256


def fit_outlier_classifier(known: Tensor, targets: Tensor, outliers: Tensor, steps: int) -> list[Tensor]:
    """Return the weights and biases of two layers, seeded. The outputs are the K targets, and last "outlier"."""
    centre, spread = known.mean(dim=0), known.std(dim=0, correction=0).mean().clamp(min=1e-6)
    outlier_target = int(targets.max()) + 1
    with torch.random.fork_rng(devices=[known.device] if known.is_cuda else []), torch.enable_grad():
        torch.manual_seed(0)
        first, second = nn.Linear(known.shape[1], _HIDDEN), nn.Linear(_HIDDEN, outlier_target + 1)
        network = nn.Sequential(nn.Dropout(0.2), first, nn.ReLU(), second).to(known.device)
        optimiser = torch.optim.AdamW(network.parameters(), lr=2e-3, weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
        for _ in range(steps):
            rows = torch.randint(len(known), (_BATCH,))
            batch = torch.cat([known[rows], outliers[torch.randint(len(outliers), (_BATCH,))]])
            optimiser.zero_grad()
            logits = network((batch - centre) / spread)
            F.cross_entropy(logits, F.pad(targets[rows], (0, _BATCH), value=outlier_target)).backward()
            optimiser.step()
            schedule.step()
    weight = first.weight.detach() / spread
    return [weight, first.bias.detach() - weight @ centre, second.weight.detach(), second.bias.detach()]


def class_log_odds(features: Tensor, layers: list[Tensor]) -> Tensor:
    """Return the log odds (E, K) of each class against "outlier"."""
    logits = F.linear(F.linear(features, *layers[:2]).relu(), *layers[2:])
    return logits[:, :-1] - logits[:, -1:]

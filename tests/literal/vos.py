"""VOS's synthesis as the reference does it."""

import torch


def gaussians(queues):
    """Return the means and the shared covariance of a list of (n, D) queues."""
    means = torch.stack([queue.mean(dim=0) for queue in queues])
    centred = torch.cat([queue - mean for queue, mean in zip(queues, means, strict=True)])
    return means, centred.T @ centred / len(centred) + 1e-4 * torch.eye(centred.shape[1], device=centred.device)


def outliers(means, covariance, draws):
    """Draw many samples for each class, and keep the least likely."""
    chosen = []
    for mean in means:
        distribution = torch.distributions.MultivariateNormal(mean, covariance_matrix=covariance)
        # One matrix product. `rsample` would make a slow one for each sample.
        samples = mean + torch.randn(draws, len(mean), device=mean.device).to(mean.dtype) @ distribution.scale_tril.T
        chosen.append(samples[distribution.log_prob(samples).argmin()])
    return torch.stack(chosen)

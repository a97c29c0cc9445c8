"""TIB, equation by equation, one branch and one image at a time. `noise` gives each ε."""

import torch
import torch.nn.functional as F


def encode(encoder, maps):
    return encoder.second(encoder.activation(encoder.first(maps)))


def kl(mean, log_sigma):
    """Eq. 5's KL against a standard normal, for each element."""
    posterior = torch.distributions.Normal(mean, log_sigma.exp())
    return torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0.0, 1.0))


def streams(neck, source, noise):
    """Return the instance map (Eq. 2), the OOD map (Eq. 6) and the instance map's KL."""
    mean, log_sigma, ood_mean, ood_log_sigma = (
        encode(neck.encoders[name], source) for name in ('mean', 'log_sigma', 'ood_mean', 'ood_log_sigma')
    )
    return (
        mean + noise(mean) * log_sigma.exp(),
        ood_mean + noise(mean) * ood_log_sigma.exp(),
        kl(mean, log_sigma),
    )


def branch(network, index, features):
    width = network.weight.shape[1]
    rows = slice(index * width, (index + 1) * width)
    hidden = F.relu(F.linear(features, network.first.weight[rows], network.first.bias[rows]))
    return F.linear(hidden, network.weight[index].T, network.bias[index, 0])


def mixture(module, features, noise):
    """Return E (Eqs. 3 and 4) for one image's RoIs, and each branch's KL."""
    codes, divergences = [], []
    for index in range(len(module.mean.weight)):
        mean, log_sigma = branch(module.mean, index, features), branch(module.log_sigma, index, features)
        codes.append(mean + noise(mean) * log_sigma.exp())
        divergences.append(kl(mean, log_sigma))
    affinities = [1.0 if module.mean_gate else features.mean(dim=0) @ code.mean(dim=0) for code in codes]
    aggregated = sum(affinity / sum(affinities) * code for affinity, code in zip(affinities, codes, strict=True))
    alpha = module.fixed_alpha if module.alpha is None else torch.sigmoid(module.alpha(features))
    return aggregated + alpha * features, torch.stack(divergences)


def discrepancy(logits, outlier_logits, num_known):
    """Eq. 8, averaged over RoIs."""
    p, q = logits.softmax(dim=1), outlier_logits.softmax(dim=1)
    return (sum((p[:, k] - q[:, k]).abs() for k in range(num_known)) / num_known).mean()

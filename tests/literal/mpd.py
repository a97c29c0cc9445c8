"""MPD, equation by equation, on the full complex spectrum."""

import torch
import torch.nn.functional as F


def amplitude_and_phase(maps):
    spectrum = torch.fft.fft2(maps)
    height, width = maps.shape[-2:]
    is_real = (2 * torch.arange(height) % height == 0)[:, None] & (2 * torch.arange(width) % width == 0)
    # Where a frequency is its own negative the spectrum is real, and a negative value has the phase +π.
    imaginary = torch.where(is_real.to(maps.device), 0.0, spectrum.imag)
    return spectrum.abs(), torch.atan2(imaginary, spectrum.real)


def ifft(phase, amplitude):
    return torch.fft.ifft2(torch.complex(amplitude * phase.cos(), amplitude * phase.sin())).real


def gaussian_average(phase, kernel_size, sigma):
    """Eq. 1."""
    radius = kernel_size // 2
    offsets = torch.arange(-radius, radius + 1, dtype=phase.dtype)
    kernel = torch.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * sigma**2))
    rows, columns = (torch.arange(-radius, side + radius) % side for side in phase.shape[-2:])
    channels = phase.shape[1]
    weight = (kernel / kernel.sum()).to(phase.device).expand(channels, 1, -1, -1)
    return F.conv2d(phase[:, :, rows][..., columns], weight, groups=channels)


def unet(net, maps, step):
    full = F.silu(net.stem(maps) + net.step_bias[step - 1].view(-1, 1, 1))
    half = F.silu(net.down1(full))
    quarter = F.silu(net.down2(half))
    half = half + F.interpolate(F.silu(net.up2(quarter)), size=half.shape[2:])
    full = full + F.interpolate(F.silu(net.up1(half)), size=full.shape[2:])
    return net.head(full)


def one_level(neck, source):
    """Return the maps and the unreduced loss terms of unpadded maps (N, C, H, W)."""
    steps = neck.steps
    amplitude, phase = amplitude_and_phase(source.detach())
    phases = [phase]
    for _ in range(steps):
        phases.append(gaussian_average(phases[-1], neck.kernel_size, neck.sigma))
    averaged = ifft(phases[steps], amplitude)
    maps = {'enhanced': source if neck.fuse is None else neck.fuse(torch.cat([source, source - averaged], dim=1))}
    terms = {}
    is_shared = 'shared' in neck.unets

    if 'ood' in neck.branches:
        current, errors = averaged, []
        for t in range(steps, 0, -1):
            _, predicted = amplitude_and_phase(unet(neck.unets['shared' if is_shared else 'ood'], current, t))
            current = ifft(predicted, amplitude)  # Eq. 2
            errors.append((phases[steps - t] - phases[steps - t + 1] - predicted) ** 2)  # Eq. 3
        q_outlier, q_source = current.softmax(dim=1), source.detach().softmax(dim=1)
        divergence = (q_outlier * (q_outlier / q_source).log()).sum(dim=1, keepdim=True)
        bounded = divergence.clamp(max=neck.loss_dis.max_divergence)
        maps['ood'] = current
        terms['loss_ood'] = torch.stack(errors).mean(dim=0)
        terms['loss_dis'] = -(bounded / source.shape[1]).expand_as(source)

    if 'aug' in neck.branches:
        current, recovered, errors = averaged, phases[steps], []
        for t in range(steps, 0, -1):
            prediction = unet(neck.unets['shared' if is_shared else 'aug'], current, t)
            if is_shared:
                prediction = neck.gamma.view(-1, 1, 1) * prediction + neck.beta.view(-1, 1, 1)  # Eq. 4
            _, predicted = amplitude_and_phase(prediction)
            recovered = recovered + predicted
            current = ifft(recovered, amplitude)  # Eq. 5
            errors.append((phases[t - 1] - phases[t] - predicted) ** 2)  # Eq. 6
        maps['aug'] = current
        terms['loss_aug'] = torch.stack(errors).mean(dim=0)
    return maps, terms


def neck_loss(neck, levels, extents):
    """Return maps[level][image][name], and the weighted losses (Eq. 9)."""
    results = [
        [one_level(neck, level[[image], :, :height, :width]) for image, (height, width) in enumerate(sizes)]
        for level, sizes in zip(levels, extents, strict=True)
    ]
    losses = reduce(neck, [terms for level in results for _, terms in level])
    return [[maps for maps, _ in level] for level in results], losses


def reduce(neck, all_terms):
    """Average each term over all elements, and weigh it."""
    totals = {name: sum(terms[name].sum() for terms in all_terms) for name in all_terms[0]}
    elements = sum(next(iter(terms.values())).numel() for terms in all_terms)
    return {name: getattr(neck, name).loss_weight * total / elements for name, total in totals.items()}


def consistency(logits, augmented_logits):
    """The last term of Eq. 7."""
    p, q = logits.softmax(dim=1), augmented_logits.softmax(dim=1)
    return (p * (p / q).log()).sum(dim=1).mean()


def uncertainty(known_logits, outlier_logits):
    """Eq. 8, on the known classes' logits."""
    known, outlier = (-logits.exp().sum(dim=1).log() for logits in (known_logits, outlier_logits))
    return (-((-known).exp() / (1 + (-known).exp())).log()).mean() + (-(1 / (1 + (-outlier).exp())).log()).mean()

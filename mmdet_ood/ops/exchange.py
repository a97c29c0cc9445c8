"""Virtual RoIs, made by exchanging parts of an object's map with those of a background's. Shapes: (R, C, P, P).

Each function returns the RoIs that are still the object, and the outliers. Like their sources, they are not negative.
"""

import torch
from torch import Tensor

from .spectra import from_polar, phase_of, to_maps, to_spectrum


def exchange_phases(objects: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
    """Return the objects' amplitude under the background's phase, and the background's under the objects' phase.

    Deep in a backbone the amplitude tells what is there, and the phase only where.
    """
    size = (objects.shape[2], objects.shape[3])
    first, second = to_spectrum(objects), to_spectrum(background)
    known, outliers = (
        to_maps(from_polar(torch.hypot(*what), phase_of(where, size)), size).relu()
        for what, where in ((first, second), (second, first))
    )
    return known, outliers


def exchange_channels(objects: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
    """Return what passes a bottleneck, and what it holds back, each filled up with the background.

    It passes the half of the channels in which an object most exceeds its background.
    """
    excess = (objects - background).mean(dim=(2, 3), keepdim=True)
    passes = excess > excess.median(dim=1, keepdim=True).values
    return objects.where(passes, background), background.where(passes, objects)

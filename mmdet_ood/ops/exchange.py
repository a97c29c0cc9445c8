"""Virtual outliers, each made from the map of an object's RoI and that of a background RoI. Shapes: (R, C, P, P)."""

import torch
from torch import Tensor

from .spectra import from_polar, phase_of, to_maps, to_spectrum


def exchange_amplitude(objects: Tensor, background: Tensor) -> Tensor:
    """Return the objects' phase under the background's amplitude, floored at zero as its sources are.

    Deep in a backbone the amplitude tells what is there, and the phase only where. So this has an object's layout,
    and is no object.
    """
    size = (objects.shape[2], objects.shape[3])
    return to_maps(from_polar(torch.hypot(*to_spectrum(background)), phase_of(to_spectrum(objects), size)), size).relu()


def exchange_channels(objects: Tensor, background: Tensor) -> Tensor:
    """Return the objects, but with the background in the half of the channels where they most exceed it."""
    excess = (objects - background).mean(dim=(2, 3), keepdim=True)
    return background.where(excess > excess.median(dim=1, keepdim=True).values, objects)

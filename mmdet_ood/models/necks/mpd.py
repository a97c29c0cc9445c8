"""Modulated phase diffusion (Wu and Deng). Equation numbers are the paper's.

Shapes are those of ``ops.spectra``.
"""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...errors import UserError
from ...ops import at_least_fp32, full_precision
from ...ops.phase_diffusion import Degradation, Diffused, add_phase_noise, average_phase, diffuse
from ...ops.phase_matrices import phase_averaged
from ...ops.spectra import Size, from_polar, phase_of, to_maps
from .base import Extents, Maps, MethodNeck, NeckOutput
from .extents import ExtentGroups, count_elements
from .phase_unet import PhaseUNet

_CHUNK_ELEMENTS = 2**21


class _Branch(NamedTuple):
    """The result of one reverse process."""

    maps: Tensor
    predicted_phases: list[Tensor]  # for t = T .. 1


@MODELS.register_module()
class MPDNeck(MethodNeck):
    """Enhances each level with its phase-averaged copy, and synthesises the maps 'ood' and 'aug'.

    All levels share the weights. Each image is transformed over its own extent.

    Args:
        channels: of every level.
        loss_ood: a ``PhaseLoss`` (Eq. 3).
        loss_aug: a ``PhaseLoss`` (Eq. 6).
        loss_dis: a ``MapDivergenceLoss``.
        steps: T.
        kernel_size: of the Gaussian average; odd.
        sigma: its standard deviation.
        unet_width: the channels inside the U-Net.
        ood: whether to synthesise the outlier map.
        aug: whether to synthesise the augmented map.
        enhance: whether to detect on Ψ([F0, F0 - F_T]) rather than on F0.
        separate_unet: give the augmented branch a U-Net of its own, in place of the modulation.
        noise_std: if set, each forward step adds noise of this many radians instead of averaging.
    """

    def __init__(
        self,
        channels: int,
        loss_ood: dict,
        loss_aug: dict,
        loss_dis: dict,
        steps: int = 4,
        kernel_size: int = 5,
        sigma: float = 0.8,
        unet_width: int = 32,
        ood: bool = True,
        aug: bool = True,
        enhance: bool = True,
        separate_unet: bool = False,
        noise_std: float | None = None,
    ) -> None:
        super().__init__()
        if steps < 1 or kernel_size < 1 or kernel_size % 2 == 0 or sigma <= 0:
            raise ValueError(f'steps and sigma must be positive and kernel_size odd: {steps, sigma, kernel_size}')
        self.steps, self.kernel_size, self.sigma, self.noise_std = steps, kernel_size, sigma, noise_std
        self.branches = [name for name, is_on in (('ood', ood), ('aug', aug)) if is_on]
        self.loss_ood, self.loss_aug, self.loss_dis = map(MODELS.build, (loss_ood, loss_aug, loss_dis))

        self.fuse = nn.Conv2d(2 * channels, channels, 1) if enhance else None
        if self.fuse is not None:
            # The identity on F0, so that a trained detector can be fine-tuned into MPD.
            nn.init.dirac_(self.fuse.weight)
            nn.init.zeros_(self.fuse.get_parameter('bias'))

        self._unet_of = {name: name if separate_unet else 'shared' for name in self.branches}
        self.unets = nn.ModuleDict(
            {key: PhaseUNet(channels, unet_width, steps) for key in dict.fromkeys(self._unet_of.values())}
        )
        self.is_modulated = aug and not separate_unet
        if self.is_modulated:
            self.gamma = nn.Parameter(torch.ones(channels))
            self.beta = nn.Parameter(torch.zeros(channels))

    def forward(self, maps: Maps, extents: Extents) -> Maps:
        if self.fuse is None:
            return maps
        enhanced = []
        for level, level_extents in zip(maps, extents, strict=True):
            groups = ExtentGroups(level, level_extents)
            averaged = [self._averaged(source) for source in groups.split(level.detach())]
            enhanced.append(self._enhance(level, groups, averaged))
        return enhanced

    def loss(self, maps: Maps, extents: Extents) -> NeckOutput:
        elements = count_elements(maps, extents)
        enhanced = []
        extra_maps: dict[str, list[Tensor]] = {name: [] for name in self.branches}
        terms = defaultdict(list)
        for level, level_extents in zip(maps, extents, strict=True):
            groups = ExtentGroups(level, level_extents)
            averaged, synthetic = [], defaultdict(list)
            for source in groups.split(level.detach()):
                diffused, spectrum, averaged_maps = self._diffuse(source, with_targets=True)
                averaged.append(averaged_maps)
                branches = self._reverse(diffused, spectrum, _size(source))
                for name, branch in branches.items():
                    synthetic[name].append(branch.maps.to(level.dtype))
                for name, term in self._branch_losses(source, diffused, branches, elements).items():
                    terms[name].append(term)
            enhanced.append(self._enhance(level, groups, averaged))
            for name in self.branches:
                extra_maps[name].append(groups.merge(synthetic[name]))
        losses = {name: torch.stack(parts).sum() for name, parts in terms.items()}
        return NeckOutput(enhanced, dict(extra_maps), losses)

    def traceable(self, level: Tensor) -> Tensor:
        if self.fuse is None:
            return level
        if self.noise_std is not None:
            raise UserError('MPD with noise_std cannot be exported.')
        averaged = phase_averaged(level, self.kernel_size, self.sigma, self.steps)
        return self.fuse(torch.cat([level, level - averaged], dim=1))

    def views(self, level: Tensor) -> dict[str, Tensor]:
        diffused, spectrum, _ = self._diffuse(level, with_targets=False)
        branches, titles = self._reverse(diffused, spectrum, _size(level)), {'aug': 'augmented', 'ood': 'OOD'}
        maps = {'source': level, 'enhanced': self([level], [[_size(level)]])[0]}
        maps |= {title: branches[name].maps for name, title in titles.items() if name in branches}
        phases = {
            f'{title} phase': torch.fft.fftshift(torch.fft.fft2(at_least_fp32(value)).angle(), dim=(2, 3))
            for title, value in maps.items()
        }
        return {f'{title} map': value for title, value in maps.items()} | phases

    def _diffuse(self, source: Tensor, with_targets: bool) -> tuple[Diffused, Tensor, Tensor]:
        """Return the forward process, the spectrum of F_T, and F_T."""
        degrade: Degradation = partial(average_phase, kernel_size=self.kernel_size, sigma=self.sigma)
        if self.noise_std is not None:
            degrade = partial(add_phase_noise, std=self.noise_std, seed=None if self.training else 0)
        with full_precision(source):
            diffused = diffuse(at_least_fp32(source), degrade, self.steps, with_targets)
        spectrum = from_polar(diffused.final_amplitude, diffused.final_phase)
        return diffused, spectrum, to_maps(spectrum, _size(source)).to(source.dtype)

    def _averaged(self, source: Tensor) -> Tensor:
        """Return F_T alone. Channels are independent, so a CPU takes as many at a time as stay in its cache."""
        channels = source.shape[1]
        if source.is_cpu and self.noise_std is None:  # The seeded noise would repeat in each chunk.
            channels = max(_CHUNK_ELEMENTS // source[:, 0].numel() // 16, 1) * 16
        averaged = torch.empty_like(source, memory_format=torch.channels_last)
        for part, result in zip(source.split(channels, dim=1), averaged.split(channels, dim=1), strict=True):
            result.copy_(self._diffuse(part, with_targets=False)[2])
        return averaged

    def _enhance(self, level: Tensor, groups: ExtentGroups, averaged: list[Tensor]) -> Tensor:
        if self.fuse is None:
            return level
        return self.fuse(torch.cat([level, level - groups.merge(averaged)], dim=1))

    def _reverse(self, diffused: Diffused, start: Tensor, size: Size) -> dict[str, _Branch]:
        """Run the reverse processes from the spectrum of F_T (Eqs. 2, 4 and 5)."""
        spectra = dict.fromkeys(self.branches, start)
        predicted: dict[str, list[Tensor]] = {name: [] for name in self.branches}
        recovered = diffused.final_phase
        for step in range(self.steps, 0, -1):
            for name, prediction in self._predict(spectra, size, step).items():
                phase = phase_of(prediction, size)
                predicted[name].append(phase)
                if name == 'ood':
                    spectra[name] = from_polar(diffused.amplitude, phase)
                else:
                    recovered = recovered + phase
                    spectra[name] = from_polar(diffused.final_amplitude, recovered)
        return {name: _Branch(to_maps(spectra[name], size), predicted[name]) for name in self.branches}

    def _predict(self, spectra: dict[str, Tensor], size: Size, step: int) -> dict[str, Tensor]:
        """Return the spectrum of each branch's U-Net output. Branches that share a U-Net share its pass."""
        predictions = {}
        for key, unet in self.unets.items():
            assert isinstance(unet, PhaseUNet)
            names = [name for name in self.branches if self._unet_of[name] == key]
            if step == self.steps:  # Every branch starts from F_T.
                hidden = [unet(unet.narrow(spectra[names[0]]), size, step)] * len(names)
            else:
                batch = torch.cat([unet.narrow(spectra[name]) for name in names], dim=1)
                hidden = unet(batch, size, step).chunk(len(names), dim=1)
            for name, narrow in zip(names, hidden, strict=True):
                modulation = (self.gamma, self.beta) if name == 'aug' and self.is_modulated else None
                predictions[name] = unet.widen(narrow, modulation)
        return predictions

    def _branch_losses(
        self, source: Tensor, diffused: Diffused, branches: dict[str, _Branch], elements: int
    ) -> dict[str, Tensor]:
        shared = dict(size=_size(source), unmatchable=diffused.unmatchable, avg_factor=elements)
        losses = {}
        if 'ood' in branches:
            # Eq. 3 meets the lost phases in the order they were lost, Eq. 6 in the order that undoes them.
            losses['loss_ood'] = self.loss_ood(branches['ood'].predicted_phases, diffused.lost_phases, **shared)
            losses['loss_dis'] = self.loss_dis(branches['ood'].maps, source, avg_factor=elements)
        if 'aug' in branches:
            targets = diffused.lost_phases[::-1]
            losses['loss_aug'] = self.loss_aug(branches['aug'].predicted_phases, targets, **shared)
        return losses


def _size(maps: Tensor) -> Size:
    return maps.shape[2], maps.shape[3]

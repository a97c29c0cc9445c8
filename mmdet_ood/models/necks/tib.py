"""The two streams of TIB. Equation numbers are the paper's."""

from functools import partial

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops.bottleneck import INITIAL_LOG_SIGMA, sample_gaussian, sample_with_kl
from ...ops.tiles import apply_around
from .base import Extents, Maps, MethodNeck, NeckOutput, Windows
from .extents import count_elements, own_cells


class _Encoder(nn.Module):
    """Two 3x3 convolutions with an activation between them. They start as the identity, a small log σ, or random."""

    reach = 2  # in cells

    def __init__(self, channels: int, name: str) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        # At a slope of 1 nothing is cut off, so that a trained detector can be fine-tuned into TIB.
        self.activation = nn.PReLU(init=1) if name == 'mean' else nn.ReLU(inplace=True)
        if name == 'mean':
            for layer in (self.first, self.second):
                nn.init.dirac_(layer.weight)
                nn.init.zeros_(layer.get_parameter('bias'))
        elif name.endswith('log_sigma'):
            nn.init.zeros_(self.second.weight)
            nn.init.constant_(self.second.get_parameter('bias'), INITIAL_LOG_SIGMA)

    def forward(self, level: Tensor, mask: Tensor | None) -> Tensor:
        """Both layers see zeros beyond an image's extent, as they would with the image alone."""
        hidden = self.activation(self.first(level if mask is None else level * mask))
        return self.second(hidden if mask is None else hidden * mask)


@MODELS.register_module()
class TIBNeck(MethodNeck):
    """Encodes each level into the instance map (Eq. 2), and in training into the 'ood' map (Eq. 6).

    All levels share the weights. Inference uses the instance map's mean alone.

    Args:
        channels: of every level.
        kl_weight: β, for the instance map's KL (Eq. 5).
        bottleneck: whether to detect on the instance map rather than on the FPN's.
        reverse: whether to synthesise the outlier map.
        variational_reverse: if not, the outlier map is its mean, a plain convolution.
    """

    def __init__(
        self,
        channels: int,
        kl_weight: float = 1e-4,
        bottleneck: bool = True,
        reverse: bool = True,
        variational_reverse: bool = True,
    ) -> None:
        super().__init__()
        if not (bottleneck or reverse):
            raise ValueError('With neither stream there is no TIB: set model.method_neck to None.')
        self.kl_weight = kl_weight
        is_used = dict(
            mean=bottleneck,
            log_sigma=bottleneck,
            ood_mean=reverse,
            ood_log_sigma=reverse and variational_reverse,
        )
        self.encoders = nn.ModuleDict({name: _Encoder(channels, name) for name, used in is_used.items() if used})

    def forward(self, maps: Maps, extents: Extents) -> Maps:
        if 'mean' not in self.encoders:
            return maps
        return [
            self.encoders['mean'](level, own_cells(level, sizes)) for level, sizes in zip(maps, extents, strict=True)
        ]

    def loss(self, maps: Maps, extents: Extents) -> NeckOutput:
        masks = [own_cells(level, sizes) for level, sizes in zip(maps, extents, strict=True)]
        output = NeckOutput(maps, {}, {})
        if 'ood_mean' in self.encoders:
            output.extra_maps['ood'] = partial(self._outlier_maps, maps, masks)
        if 'mean' not in self.encoders:
            return output
        instance, divergences = [], []
        for level, mask in zip(maps, masks, strict=True):
            mean, log_sigma = self.encoders['mean'](level, mask), self.encoders['log_sigma'](level, mask)
            sample, divergence = sample_with_kl(mean, log_sigma, dim=1)
            instance.append(sample)
            divergences.append((divergence if mask is None else divergence * mask).sum())
        kl = torch.stack(divergences).sum() * (self.kl_weight / count_elements(maps, extents))
        return NeckOutput(instance, output.extra_maps, dict(loss_map_kl=kl))

    def views(self, level: Tensor) -> dict[str, Tensor]:
        titles = {'mean': 'instance map', 'ood_mean': 'OOD map'}
        encoded = {title: self.encoders[name](level, None) for name, title in titles.items() if name in self.encoders}
        return {'source map': level} | encoded

    def _outlier_maps(self, maps: Maps, masks: list[Tensor | None], windows: Windows) -> Maps:
        """The reverse stream is read only under RoIs, and on the finest and costliest level those cover little."""
        if windows is None:
            return list(map(self._outliers, maps, masks))
        # The RoI head pools from fewer levels than there are.
        return [apply_around(self._outliers, _Encoder.reach, *each) for each in zip(maps, masks, windows, strict=False)]

    def _outliers(self, level: Tensor, mask: Tensor | None) -> Tensor:
        mean = self.encoders['ood_mean'](level, mask)
        if 'ood_log_sigma' not in self.encoders:
            return mean
        return sample_gaussian(mean, self.encoders['ood_log_sigma'](level, mask))

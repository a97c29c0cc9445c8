"""The two streams of TIB (Wu and Deng). Equation numbers are the paper's."""

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from torch import Tensor, nn

from ...ops.bottleneck import INITIAL_LOG_SIGMA, kl_to_standard_normal, sample_gaussian
from .base import Extents, Maps, MethodNeck, NeckOutput
from .extents import count_elements, own_cells


class _Encoder(nn.Module):
    """Two 3x3 convolutions with a ReLU between them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)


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
        self.encoders = nn.ModuleDict({name: _Encoder(channels) for name, used in is_used.items() if used})
        for name, encoder in self.encoders.items():
            if name == 'mean':  # It starts by passing the features on.
                for layer in (encoder.first, encoder.second):
                    nn.init.dirac_(layer.weight)
                    nn.init.zeros_(layer.bias)
            elif name.endswith('log_sigma'):
                nn.init.zeros_(encoder.second.weight)
                nn.init.constant_(encoder.second.bias, INITIAL_LOG_SIGMA)

    def forward(self, maps: Maps, extents: Extents) -> Maps:
        if 'mean' not in self.encoders:
            return maps
        return [
            self._encode(level, own_cells(level, sizes), ['mean'])['mean']
            for level, sizes in zip(maps, extents, strict=True)
        ]

    def loss(self, maps: Maps, extents: Extents) -> NeckOutput:
        instance, outlier, divergences = [], [], []
        for level, sizes in zip(maps, extents, strict=True):
            mask = own_cells(level, sizes)
            encoded = self._encode(level, mask, list(self.encoders))
            if 'mean' in encoded:
                instance.append(sample_gaussian(encoded['mean'], encoded['log_sigma']))
                divergence = kl_to_standard_normal(encoded['mean'], encoded['log_sigma']).sum(dim=1, keepdim=True)
                divergences.append((divergence if mask is None else divergence * mask).sum())
            if 'ood_log_sigma' in encoded:
                outlier.append(sample_gaussian(encoded['ood_mean'], encoded['ood_log_sigma']))
            elif 'ood_mean' in encoded:
                outlier.append(encoded['ood_mean'])
        scale = self.kl_weight / count_elements(maps, extents)
        losses = dict(loss_map_kl=torch.stack(divergences).sum() * scale) if divergences else {}
        return NeckOutput(instance or maps, dict(ood=outlier) if outlier else {}, losses)

    def views(self, level: Tensor) -> dict[str, Tensor]:
        titles = {'mean': 'instance map', 'ood_mean': 'OOD map'}
        encoded = self._encode(level, None, [name for name in titles if name in self.encoders])
        return {'source map': level} | {titles[name]: maps for name, maps in encoded.items()}

    def _encode(self, level: Tensor, mask: Tensor | None, names: list[str]) -> dict[str, Tensor]:
        """Run the named encoders. Each sees zeros beyond an image's extent, as it would with the image alone."""
        level = level if mask is None else level * mask
        encoded = {}
        for name in names:
            encoder = self.encoders[name]
            hidden = F.relu(encoder.first(level))
            encoded[name] = encoder.second(hidden if mask is None else hidden * mask)
        return encoded

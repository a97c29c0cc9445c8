"""The papers' pictures of feature maps and phases."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor


def plot_feature_maps(pixels: np.ndarray, views: Mapping[str, Tensor], extent: tuple[float, float]) -> Figure:
    """Show an image, each map's strongest channel, and under each map that channel's phase.

    Args:
        pixels: the image, BGR.
        views: maps (1, C, H, W) titled '<name> map', and optionally their phases, titled '<name> phase'.
        extent: the shares of a map's height and width that the image covers. The rest is padding.
    """
    names = [title.removesuffix(' map') for title in views if title.endswith(' map')]
    rows = 2 if any(title.endswith(' phase') for title in views) else 1
    panel_height = 3 * float(np.clip(pixels.shape[0] / pixels.shape[1], 0.4, 2))
    figure = Figure(figsize=(3 * (len(names) + 1), rows * (panel_height + 0.4)), dpi=120, layout='constrained')
    axes = figure.subplots(rows, len(names) + 1, squeeze=False)
    for each in axes.flat:
        each.set_axis_off()
    axes[0, 0].imshow(pixels[..., ::-1])
    axes[0, 0].set_title('image')
    for column, name in enumerate(names, 1):
        maps = views[f'{name} map'][0].float().cpu().numpy()
        height, width = (max(round(side * share), 1) for side, share in zip(maps.shape[1:], extent, strict=True))
        channel = int(maps[:, :height, :width].max(axis=(1, 2)).argmax())
        axes[0, column].imshow(maps[channel, :height, :width], cmap='viridis')
        axes[0, column].set_title(f'{name} map, channel {channel}')
        if (phase := views.get(f'{name} phase')) is not None:
            axes[1, column].imshow(phase[0, channel].cpu(), cmap='twilight', vmin=-np.pi, vmax=np.pi)
            axes[1, column].set_title(f'{name} phase')
    return figure

"""The report's plots, as PNG images."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.metrics import roc_curve

_KNOWN = '#0072dc'
_UNKNOWN = ('#e6192d', '#e07b00', '#8e44ad', '#7a5230', '#d6338a')


def plot_histograms(known: np.ndarray, unknown: Mapping[str, np.ndarray], threshold: float) -> Image.Image:
    """Plot each set's distribution of ``id_score``, with the threshold."""
    axes = _axes('id_score (higher is more familiar)', 'share of the detections')
    # A few extreme scores would squeeze all others into one bin, so the outer bins take them.
    low, high = np.quantile(np.concatenate([known, *unknown.values(), [threshold]]), [0.005, 0.995])
    edges = np.histogram_bin_edges([low, high, threshold], 40)
    for label, scores, colour in [('known', known, _KNOWN), *_unknown_series(unknown)]:
        if len(scores):
            shares = np.histogram(scores.clip(edges[0], edges[-1]), edges)[0] / len(scores)
            axes.stairs(shares, edges, fill=True, alpha=0.5, color=colour, label=f'{label} ({len(scores)})')
    axes.axvline(threshold, color='black', linestyle='--', label='threshold')
    return _render(axes)


def plot_roc(known: np.ndarray, unknown: Mapping[str, np.ndarray]) -> Image.Image:
    """Plot each OOD set's ROC curve."""
    axes = _axes('unknown detections accepted', 'known detections accepted')
    for label, scores, colour in _unknown_series(unknown):
        if len(scores) and len(known):
            false, true, _ = roc_curve(np.repeat([1, 0], [len(known), len(scores)]), np.concatenate([known, scores]))
            axes.plot(false, true, color=colour, label=label)
    axes.axhline(0.95, color='black', linestyle='--', linewidth=1, label='95%')
    axes.set(xlim=(0, 1), ylim=(0, 1.01))
    return _render(axes)


def _unknown_series(unknown: Mapping[str, np.ndarray]) -> list[tuple[str, np.ndarray, str]]:
    return [
        (f'OOD: {name}', scores, _UNKNOWN[number % len(_UNKNOWN)])
        for number, (name, scores) in enumerate(unknown.items())
    ]


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(5.2, 3.6), dpi=150, layout='constrained').add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[['top', 'right']].set_visible(False)
    return axes


def _render(axes: Axes) -> Image.Image:
    for text in axes.legend(frameon=False).get_texts():
        text.set_parse_math(False)  # Names are the user's, and a $ in one is text.
    canvas = FigureCanvasAgg(axes.figure)  # type: ignore[arg-type]
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert('RGB')

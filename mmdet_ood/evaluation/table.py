"""The metrics as text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any


def format_metrics(metrics: Mapping[str, Any]) -> str:
    """Return the table that ``test`` prints. Each FPR95 stands beside its cut and both detection counts."""
    known = format_table(
        ['mAP', 'mAP50', 'TPR', 'false flags / 100 images'],
        [
            [
                *(percent(metrics[f'id/{key}']) for key in ('mAP', 'mAP50', 'TPR')),
                number(metrics['id/false_flags']),
            ]
        ],
    )
    rows = [
        [
            name,
            *(percent(metrics[f'ood/{name}/{key}']) for key in ('FPR95', 'AUROC', 'AUPR')),
            number(metrics['run/cut'], 4),
            f'{metrics["id/detections"]} / {metrics[f"ood/{name}/detections"]}',
            number(metrics[f'ood/{name}/false_alarms']),
        ]
        for name in ood_set_names(metrics)
    ]
    header = [
        'OOD set',
        'FPR95',
        'AUROC',
        'AUPR',
        'cut',
        'known / OOD detections',
        'false alarms / 100 images',
    ]
    footer = f'Rates are in per cent. Scorer: {metrics["run/scorer"]}. Protocol: {metrics["run/protocol"]}.'
    return '\n\n'.join([known, *([format_table(header, rows)] if rows else []), footer])


def ood_set_names(metrics: Mapping[str, Any]) -> list[str]:
    """Return the names of the OOD sets that were tested."""
    return [key.removeprefix('ood/').removesuffix('/FPR95') for key in metrics if key.endswith('/FPR95')]


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Align text in columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ['-' * width for width in widths], *rows]
    return '\n'.join('  '.join(map(str.ljust, line, widths)).rstrip() for line in lines)


def number(value: float, decimals: int = 1) -> str:
    """Format a figure that may be undefined."""
    return 'n/a' if math.isnan(value) else f'{value:.{decimals}f}'


def percent(value: float) -> str:
    """Format a fraction that may be undefined."""
    return number(100 * value)

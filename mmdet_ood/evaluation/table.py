"""The metrics as text."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binom


class Table(NamedTuple):
    """Formatted cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def metric_tables(metrics: Mapping[str, Any], intervals: Mapping[str, tuple[float, float]]) -> list[Table]:
    """Return the tables of one test. Each FPR95 stands beside its cut and both detection counts."""

    def cell(key: str) -> str:
        show = number if key.endswith(('false_flags', 'false_alarms')) else percent
        return show(metrics[key]) + (' [{}, {}]'.format(*map(show, intervals[key])) if key in intervals else '')

    known = [cell(f'id/{key}') for key in ('mAP', 'mAP50', 'TPR', 'false_flags')]
    tables = [Table(['mAP', 'mAP50', 'TPR', 'false flags / 100 images'], [known])]
    rows = [
        [
            name,
            *(cell(f'ood/{name}/{key}') for key in ('FPR95', 'AUROC', 'AUPR')),
            number(metrics['run/cut'], 4),
            f'{metrics["id/detections"]} / {metrics[f"ood/{name}/detections"]}',
            cell(f'ood/{name}/false_alarms'),
        ]
        for name in _names_under('ood', metrics)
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
    tables.append(Table(header, rows))
    prefixes = [(name, f'proxy/{name}') for name in _names_under('proxy', metrics)]
    prefixes += [('(mean)', 'proxy')] * ('proxy/FPR95' in metrics)
    rows = [[name, cell(f'{prefix}/FPR95'), cell(f'{prefix}/AUROC')] for name, prefix in prefixes]
    tables.append(Table(['class left out', 'proxy FPR95', 'proxy AUROC'], rows))
    return [table for table in [*tables, *_open_set_tables(metrics), *_incremental_tables(metrics)] if table.rows]


def _open_set_tables(metrics: Mapping[str, Any]) -> list[Table]:
    if 'open_set/WI' not in metrics:
        return []
    keys = ('WI', 'AOSE', 'mAP_K', 'AP_U', 'recall_U', 'closed_mAP_K')
    row = [number(metrics[f'open_set/{key}'], 0 if key == 'AOSE' else 2) for key in keys]
    return [Table([*keys[:-1], 'mAP_K on the known images'], [row])]


def _incremental_tables(metrics: Mapping[str, Any]) -> list[Table]:
    if 'incremental/all_mAP50' not in metrics:
        return []
    classes = [match[1] for key in metrics if (match := re.fullmatch('incremental/AP50/(.+)', key, re.DOTALL))]
    rows = [[name, *(percent(metrics[f'incremental/AP{level}/{name}']) for level in (50, 75))] for name in classes]
    for group in ('old', 'new', 'all'):
        rows.append([f'({group} classes)', *(percent(metrics[f'incremental/{group}_mAP{at}']) for at in (50, 75))])
    rows.append(['(old classes, after the base phase)', percent(metrics['incremental/base_mAP50']), ''])
    return [Table(['class', '11-point AP50', 'AP75'], rows)]


def format_metrics(metrics: Mapping[str, Any]) -> str:
    """Return what ``test`` prints."""
    footer = f'Rates are in per cent. Scorer: {metrics["run/scorer"]}. Protocol: {metrics["run/protocol"]}.'
    return '\n\n'.join([*(format_table(*table) for table in metric_tables(metrics, {})), footer])


def format_acceptance(
    classes: Sequence[str], objects: np.ndarray, confident: np.ndarray, accepted: np.ndarray, tpr: float
) -> str:
    """Return each class's counts and acceptance, and mark those that fare worse than chance would explain."""
    # Few accepted, and too few to be bad luck; or none at all.
    is_low = (binom.cdf(accepted, confident, tpr) < 0.01) & (accepted < (tpr - 0.1) * confident)
    is_low |= (accepted == 0) & (confident > 0)
    rows = [
        [
            name,
            str(total),
            str(count),
            percent(kept / count if count else math.nan),
            'often rejected' * bool(low),
        ]
        for name, total, count, kept, low in zip(classes, objects, confident, accepted, is_low, strict=True)
    ]
    return format_table(['class', 'objects', 'confident detections', 'accepted %', ''], rows)


def format_comparison(metrics_by_scorer: Mapping[str, Mapping[str, Any]]) -> str:
    """Return one table for the scorers that use the detector alone, and one for those with an outside model."""
    return '\n\n'.join(format_table(*table) for table in comparison_tables(metrics_by_scorer))


def comparison_tables(metrics_by_scorer: Mapping[str, Mapping[str, Any]]) -> list[Table]:
    """Return the header and the rows of ``format_comparison``'s tables."""
    keys = dict.fromkeys(key for metrics in metrics_by_scorer.values() for key in metrics)
    rates = [key for key in keys if re.fullmatch(r'id/TPR|(ood/.+|proxy)/(FPR95|AUROC)', key)]
    header = [key.removeprefix('ood/').removeprefix('id/').replace('/', ' ') for key in rates]
    tables = []
    for title, is_outside in (('The detector alone', False), ('With an outside model', True)):
        rows = [
            [name, *(percent(metrics.get(key, math.nan)) for key in rates)]
            for name, metrics in metrics_by_scorer.items()
            if metrics['run/outside_model'] == is_outside
        ]
        if rows:
            tables.append(Table([title, *header], rows))
    return tables


def _names_under(prefix: str, metrics: Mapping[str, Any]) -> list[str]:
    return [match[1] for key in metrics if (match := re.fullmatch(f'{prefix}/(.+)/FPR95', key))]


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

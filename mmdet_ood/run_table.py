"""Mean and spread over seeds, from the ``metrics.json`` files of several runs. It needs no torch."""

import json
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import UserError

Runs = dict[Path, dict[str, Any]]
_RATES = ('mAP50', 'FPR95', 'AUROC', 'base_mAP50', 'old_mAP50', 'new_mAP50', 'all_mAP50')
_COLUMNS = (*_RATES, 'false_alarms', 'WI', 'AOSE', 'mAP_K', 'AP_U', 'recall_U')
_LATEX = {'\\': r'\textbackslash{}', '~': r'\textasciitilde{}', '^': r'\textasciicircum{}', '±': r'$\pm$'}
_LATEX |= {'<': r'\textless{}', '>': r'\textgreater{}', '|': r'\textbar{}', '[': '{[}'}
_LATEX |= {symbol: '\\' + symbol for symbol in '&%$#_{}'}


def read_runs(paths: Sequence[Path]) -> Runs:
    """Read each file, and every ``metrics.json`` within each folder. Refuse runs that do not compare."""
    runs: Runs = {}
    for path in paths:
        files = [path] if path.is_file() else sorted(path.rglob('metrics.json'))
        if not files:
            raise UserError(f'{path}: there is no metrics.json. Run `mmdet-ood test` with this --work-dir first.')
        runs |= {file.resolve(): _read(file) for file in files}
    first: dict[str, tuple[Path, Any]] = {}
    for file, run in runs.items():
        for key in (key for key in run if key == 'run/protocol' or key.startswith('run/images/')):
            other, value = first.setdefault(key, (file, run[key]))
            if value != run[key]:
                what = 'protocols' if key == 'run/protocol' else f'images ({key.removeprefix("run/images/")})'
                raise UserError(f'{other} and {file} were measured with different {what}. Make a table for each.')
    return runs


def tabulate(runs: Runs) -> list[list[str]]:
    """Return a header, and a row for each recipe and scorer. Those with an outside model come last."""
    groups: dict[tuple, Runs] = defaultdict(dict)
    for file, run in sorted(runs.items(), key=lambda pair: bool(pair[1].get('run/outside_model'))):
        group = groups[
            str(run.get('run/config', file.parent.name)), str(run.get('run/scorer')), str(run.get('run/recipe'))
        ]
        if twin := next((other for other, each in group.items() if each.get('run/seed') == run.get('run/seed')), None):
            raise UserError(f'{twin} and {file} are of one config and one seed, and would count twice. Leave one out.')
        group[file] = run
    found = sorted({key for run in runs.values() for key in run if _is_shown(key)})
    keys = sorted(found, key=lambda key: (key.rpartition('/')[0], _COLUMNS.index(key.rpartition('/')[2])))
    rows = [['config', 'scorer', 'seeds', *(' '.join(key.replace('false_', 'false ').split('/')[1:]) for key in keys)]]
    recipes = Counter(name[:2] for name in groups)
    for (config, scorer, _), group in groups.items():
        file, run = next(iter(group.items()))
        name = f'{config} ({file.parent.parent.name}/{file.parent.name})' if recipes[config, scorer] > 1 else config
        outside = ' (outside model)' * bool(run.get('run/outside_model'))
        rows.append([name, f'{scorer}{outside}', str(len(group)), *(_cell(key, group) for key in keys)])
    return rows


def to_markdown(rows: list[list[str]]) -> str:
    """Format a header and its rows. Names stay text."""
    # An underscore within a word is no markup.
    cells = [
        [re.sub(r'[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])', r'\\\g<0>', _line(each)) for each in row] for row in rows
    ]
    lines = [f'| {" | ".join(row)} |' for row in cells]
    return '\n'.join([lines[0], '|---' * len(rows[0]) + '|', *lines[1:]])


def to_latex(rows: list[list[str]]) -> str:
    """Format a header and its rows. Names stay text."""
    lines = [' & '.join(_line(each).translate(str.maketrans(_LATEX)) for each in row) + r' \\' for row in rows]
    begin = r'\begin{tabular}{ll' + 'r' * (len(rows[0]) - 2) + '}'
    return '\n'.join([begin, lines[0], r'\hline', *lines[1:], r'\end{tabular}'])


def _read(file: Path) -> dict[str, Any]:
    try:
        run = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f'{file}: the file is not valid JSON: {error}.') from error
    if not isinstance(run, dict) or 'run/protocol' not in run:
        raise UserError(f'{file}: it was not written by `mmdet-ood test`.')
    for key, value in run.items():
        if _is_shown(key) and not isinstance(value, int | float | None):
            raise UserError(f'{file}: {key} is {value!r:.40}, which is not a number.')
    return run


def _is_shown(key: str) -> bool:
    return bool(re.fullmatch(rf'(id|ood/.+|open_set|incremental)/({"|".join(_COLUMNS)})', key))


def _cell(key: str, group: Runs) -> str:
    values: list[Any] = [run.get(key) for run in group.values()]
    if any(value is None or not math.isfinite(value) for value in values):  # A mean of the others would flatter.
        return 'n/a'
    values = [value * (100 if key.endswith(_RATES) else 1) for value in values]
    decimals = 0 if key.endswith(('AOSE', 'false_alarms')) else 1
    spread = f' ± {statistics.stdev(values):.{decimals}f}' if len(values) > 1 else ''
    return f'{statistics.mean(values):.{decimals}f}{spread}'


def _line(text: str) -> str:
    return ' '.join(text.split())

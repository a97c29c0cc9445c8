"""Print the mean and the standard deviation over seeds of the runs in some work directories."""

import argparse
import sys
from pathlib import Path

from ..run_table import read_runs, tabulate, to_latex, to_markdown

_FORMATS = dict(markdown=to_markdown, latex=to_latex)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('work_dirs', nargs='+', type=Path, metavar='WORK_DIR', help='searched for metrics.json')
    parser.add_argument('--format', type=_formats, default=['markdown'], help='markdown, latex, or markdown,latex')


def run(args: argparse.Namespace) -> None:
    print_table(args.work_dirs, args.format)


def print_table(work_dirs: list[Path], formats: list[str]) -> None:
    """Print the table, and on the standard error its legend."""
    runs = read_runs(work_dirs)
    rows = tabulate(runs)
    print('\n\n'.join(_FORMATS[name](rows) for name in formats), flush=True)
    protocol = next(iter(runs.values()))['run/protocol']
    print(f'\nRates are in per cent, and false alarms per 100 images. Protocol: {protocol}.', file=sys.stderr)


def _formats(text: str) -> list[str]:
    if not set(text.split(',')) <= set(_FORMATS):
        raise argparse.ArgumentTypeError(f'{text!r} is not markdown, latex or markdown,latex')
    return text.split(',')

"""Print the speed table of docs/performance.md. Run it from the checkout: python -m benchmarks.table"""

import argparse
import json
import statistics
import subprocess
import sys
from typing import NamedTuple


class Side(NamedTuple):
    """What one process runs."""

    task: str
    code: str
    method: str = 'plain'
    amp: bool = False
    compiled: bool = False  # in the Python of --compiled-python
    by_table: bool | None = None  # our RoI pooling; by default the device's

    def __str__(self) -> str:
        notes = ['compiled mmcv'] * self.compiled + [f'by_table={self.by_table}'] * (self.by_table is not None)
        method = f'beside {self.method}' if self.code == 'stock' else self.method
        return ', '.join([self.code, *[method] * (self.code == 'ours' or self.method != 'plain'), *notes])


class Cost(NamedTuple):
    """The median, least and most seconds of the timed rounds, and the peak memory."""

    seconds: float
    least: float
    most: float
    gigabytes: float


# Task, method, the other side's code, and the goals in fp32 and under --amp.
ROWS = [
    ('inference', 'mpd', 'stock', 1.0, 2.0),
    ('inference', 'tib', 'stock', 0.9, 2.0),
    ('training', 'plain', 'stock', 1.25, 2.5),
    ('training', 'mpd', 'literal', 2.0, 3.0),
    ('training', 'tib', 'literal', 1.3, 2.5),
    ('training', 'mpd', 'stock', None, 1.0),
    ('training', 'tib', 'stock', None, 1.0),
    ('synthesis', 'vos', 'literal', 20.0, None),
]


def groups_of(task: str, args: argparse.Namespace) -> list[list[Side]]:
    """Return the sides that take turns with each other. All training sides at once would not fit in 24 GB."""
    if task == 'synthesis':
        return [[Side(task, code, 'vos') for code in ('literal', 'ours')]]
    plain, mpd, tib = ([Side(task, 'ours', method, amp) for amp in (False, True)] for method in ('plain', 'mpd', 'tib'))
    plain += [Side(task, 'ours', by_table=args.device != 'cpu')]
    others = [Side(task, 'stock'), Side(task, 'stock', amp=True), Side(task, 'torchvision')]
    if task == 'inference':
        # Not in training: with two threads, conda-forge's CPU build did not end one step in seven minutes.
        return [others + [Side(task, 'stock', compiled=True)] * bool(args.compiled_python) + plain + mpd + tib]
    methods = [[Side(task, code, ours[0].method) for code in ('stock', 'literal')] + ours for ours in (mpd, tib)]
    return [others + plain, *methods]


def measure(sides: list[Side], args: argparse.Namespace) -> dict[Side, Cost]:
    """Start every side, then let them take turns. The first round warms up."""
    processes = {}
    for side in sides:
        options = json.dumps(side._asdict() | dict(size=args.size, batch_size=args.batch_size, device=args.device))
        command = [args.compiled_python if side.compiled else sys.executable, '-m', 'benchmarks.side', options]
        processes[side] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    samples: dict[Side, list[list[float]]] = {side: [] for side in sides}
    try:
        for _ in range(1 + args.rounds):
            for side, process in processes.items():
                assert process.stdin and process.stdout
                process.stdin.write('\n')
                samples[side].append(json.loads(process.stdout.readline() or sys.exit(f'{side} failed.')))
    finally:
        for process in processes.values():
            process.kill()
    costs = {}
    for side, rounds in samples.items():
        seconds = [each[0] for each in rounds[1:]]
        costs[side] = Cost(statistics.median(seconds), min(seconds), max(seconds), rounds[-1][1] / 1e9)
    return costs


def print_tables(costs: dict[Side, Cost]) -> None:
    """Print the ratios, and the times that they come from."""
    print('| Ours | Against, in fp32 | Ours in fp32 (goal) | Ours under `--amp` (goal) |\n|---|---|---|---|')
    for task, method, other, *goals in ROWS:
        rivals = [
            Side(task, other, 'plain' if task == 'inference' else method, compiled=each) for each in (False, True)
        ]
        if rivals[0] not in costs:
            continue
        best = min(costs[rival].seconds for rival in rivals if rival in costs)
        cells = [
            verdict(best / costs[Side(task, 'ours', method, amp)].seconds, goal) if goal else ''
            for amp, goal in zip((False, True), goals, strict=True)
        ]
        print(f'| {method} {task} | {other} | {" | ".join(cells)} |')
    if (ours := Side('training', 'ours', 'mpd')) in costs:
        share = costs[ours].gigabytes / costs[ours._replace(code='literal')].gigabytes
        print(f'| mpd training, peak memory | literal | {share:.2f}× (≤ 0.5×){" **missed**" * (share > 0.5)} | |')
    print('\n| Task | Side | Precision | Seconds: median (range) | Peak GB |\n|---|---|---|---|---|')
    for side, cost in costs.items():
        times = f'{cost.seconds:.3f} ({cost.least:.3f}-{cost.most:.3f})'
        print(f'| {side.task} | {side} | {"autocast" if side.amp else "fp32"} | {times} | {cost.gigabytes:.1f} |')


def verdict(ratio: float, goal: float) -> str:
    """Format a speed-up beside its goal."""
    return f'{ratio:.2f}× (≥ {goal:g}×)' + ' **missed**' * (ratio < goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--device', default='cpu', choices=['cpu', 'cuda'])
    parser.add_argument('--size', type=int, nargs=2, metavar=('H', 'W'), help='608 800 on a CPU, 800 1333 on a GPU')
    parser.add_argument('--batch-size', type=int, help='1 on a CPU, 2 on a GPU')
    parser.add_argument('--rounds', type=int, default=5)
    parser.add_argument('--tasks', nargs='+', default=['inference', 'training', 'synthesis'])
    parser.add_argument('--compiled-python', help='a Python with compiled mmcv; the faster stock side then counts')
    args = parser.parse_args()
    args.size = args.size or ([608, 800] if args.device == 'cpu' else [800, 1333])
    args.batch_size = args.batch_size or (1 if args.device == 'cpu' else 2)
    costs: dict[Side, Cost] = {}
    for task in args.tasks:
        for sides in groups_of(task, args):
            costs |= measure(sides, args)
    print_tables(costs)


if __name__ == '__main__':
    main()

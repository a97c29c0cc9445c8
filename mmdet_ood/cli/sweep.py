"""Train and test configs over seeds, and print their table. Run it again to go on after an interruption."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from ..errors import UserError
from ..files import write_text
from .options import add_amp, add_runtime, parse_cfg_options, positive_int, runtime, seed_number
from .table import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('configs', nargs='+', metavar='CONFIG', help='files, or bare names of shipped ones')
    parser.add_argument('--seeds', nargs='+', type=seed_number, default=[0, 1, 2], metavar='N', help='by default 0 1 2')
    parser.add_argument('--work-dir', type=Path, default='work_dirs', help='gets <config name>/seed<N>/ for each run')
    parser.add_argument('--data', metavar='PATH', help='as in `train`')
    parser.add_argument('--ood', action='append', default=[], metavar='NAME=PATH', help='as in `test`')
    parser.add_argument('--max-iters', type=positive_int, metavar='N', help='as in `train`')
    parser.add_argument('--cfg-options', nargs='+', action='extend', default=[], metavar='KEY=VALUE', help='for all')
    add_amp(parser)
    add_runtime(parser)


def run(args: argparse.Namespace) -> None:
    with runtime(args):
        from ..engine.config import load_config, recipe_digest

        configs = [load_config(name, parse_cfg_options(args.cfg_options)) for name in args.configs]
        recipes = [recipe_digest(cfg.to_dict()) for cfg in configs]
    names = [Path(cfg.filename).stem for cfg in configs]
    if len(set(names)) < len(names):
        raise UserError('Two of the configs have the same name, and would share their folders.')
    shared = [*_flags('--data', [args.data]), *_flags('--device', [args.device]), *_flags('--import', args.imports)]
    shared += _flags('--cfg-options', args.cfg_options)
    training = [*_flags('--max-iters', [args.max_iters]), *['--amp'] * args.amp]
    testing = [*_flags('--ood', args.ood), *['--amp'] * args.amp]

    trained: dict[tuple[str, int], Path] = {}
    folders = []
    for seed in dict.fromkeys(args.seeds):  # Seed by seed, so that an unfinished sweep already compares all configs.
        for cfg, name, recipe in zip(configs, names, recipes, strict=True):
            folder = args.work_dir / name / f'seed{seed}'
            folders.append(folder)
            _claim(folder, [recipe, str(cfg.get('scorer')), args.data, args.ood, training])
            model = folder / 'model.pth'
            twin = trained.setdefault((recipe, seed), model)
            if not model.exists() and twin != model:  # The configs differ in their scorers alone.
                _run('calibrate', cfg.filename, twin, '--out', model, *shared)
            elif not model.exists():
                _run('train', cfg.filename, '--seed', seed, '--work-dir', folder, *training, *shared, '--resume')
            if not (folder / 'metrics.json').exists():
                _run('test', cfg.filename, model, '--work-dir', folder, *testing, *shared)
    print_table(folders, ['markdown'])


def _flags(option: str, values: list) -> list[str]:
    return [f'{option}={value}' for value in values if value is not None]


def _claim(folder: Path, settings: list) -> None:
    """Keep a run that was begun with other settings from passing for this one."""
    file, text = folder / 'sweep.json', json.dumps(settings)
    if file.exists() and file.read_text(encoding='utf-8') != text:
        raise UserError(f'{folder}: it holds a run with another config or other options. Use another --work-dir.')
    write_text(file, text)


def _run(*arguments: object) -> None:
    """In a process of its own, so that no run inherits another's memory or state."""
    command = [str(each) for each in arguments]
    print(f'\n$ mmdet-ood {" ".join(command)}', flush=True)
    if subprocess.run([sys.executable, '-m', 'mmdet_ood', *command], check=False).returncode:
        raise UserError(f'`{command[0]}` failed for {command[1]}. Finished runs are kept: run the sweep again.')

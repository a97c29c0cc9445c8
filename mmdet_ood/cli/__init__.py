"""The ``mmdet-ood`` command. Each module has ``add_arguments`` and ``run``, and imports torch only in ``run``."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from types import ModuleType

from .. import __version__
from ..errors import UserError

COMMANDS = (
    'demo',
    'train',
    'test',
    'calibrate',
    'detect',
    'export',
    'sweep',
    'table',
    'maps',
    'ood-set',
    'voc-coco',
    'minivoc',
    'publish',
    'zoo',
    'env',
)


def main(argv: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run ``mmdet-ood``, or one ``command`` as a program of its own. Return the exit status."""
    if command is None:
        parser = argparse.ArgumentParser('mmdet-ood', description='Detect objects, and flag the unknown ones.')
        parser.add_argument('--version', action='version', version=f'mmdet_ood {__version__}')
        commands = parser.add_subparsers(required=True, metavar='COMMAND')
        for name in COMMANDS:
            _set_up(commands.add_parser(name, help=_module(name).__doc__), name)
    else:
        parser = argparse.ArgumentParser()
        _set_up(parser, command)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A class or file name may not fit the console's encoding.
        sys.stdout.reconfigure(errors='backslashreplace')
    try:
        return args.run(args) or 0
    except UserError as error:
        # A data loader's worker puts its whole traceback before the message.
        message = str(error).rpartition(f'{UserError.__module__}.UserError: ')[2].strip()
    except OSError as error:
        if error.strerror is None:
            raise
        message = f'{error.filename}: {error.strerror}.' if error.filename else f'{error.strerror}.'
    except KeyboardInterrupt:
        print('Interrupted.', file=sys.stderr)
        return 130
    print(f'error: {message}', file=sys.stderr)
    return 1


def _module(command: str) -> ModuleType:
    return importlib.import_module(f'{__name__}.{command.replace("-", "_")}')


def _set_up(parser: argparse.ArgumentParser, command: str) -> None:
    module = _module(command)
    parser.description = module.__doc__
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)

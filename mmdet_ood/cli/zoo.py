"""List the shipped configs and their weights, or add a lab's published weights to this installation."""

import argparse
import tempfile
from pathlib import Path

from ..errors import UserError
from ..resources import mim_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--add', metavar='METAFILE', help='the path or URL of a metafile.yml from `publish`')


def run(args: argparse.Namespace) -> None:
    from ..zoo.index import PUBLISHED, add_entries, check_url, make_entry, read_metafile, zoo_models

    if args.add:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(args.add)
            if '://' in args.add:
                from ..zoo.weights import download

                check_url(args.add)
                download(args.add, path := Path(scratch, 'metafile.yml'))
            found = read_metafile(path)
        try:
            # Rebuilt, so that another's file cannot point mim at a config of its choosing.
            entries = [make_entry(each['Name'], each['Weights'], each['Metadata']['SHA256']) for each in found]
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f'{args.add}: an entry lacks its Weights or their SHA256.') from error
        add_entries(mim_root() / PUBLISHED, entries)
    for name, entry in zoo_models().items():
        print(f'{name:44}{entry.get("Weights", "(no weights)")}')

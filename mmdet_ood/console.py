"""Messages and progress bars, from the first process only."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from mmengine.dist import is_main_process
from tqdm import tqdm

T = TypeVar('T')


def say(message: str) -> None:
    """Print a message for the user."""
    if is_main_process():
        tqdm.write(message)
        sys.stdout.flush()


def progress(items: Iterable[T], description: str) -> Iterable[T]:
    """Iterate with a progress bar, which a log file gets only twice a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(items, desc=description, disable=not is_main_process(), mininterval=interval, maxinterval=60, delay=1)

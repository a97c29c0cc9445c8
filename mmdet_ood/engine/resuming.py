"""Finding where an interrupted training goes on."""

from collections.abc import Sequence
from pathlib import Path

from mmengine.config import Config

from ..console import say
from ..errors import UserError
from .checkpoint import Checkpoint


def find_resume_point(cfg: Config, classes: Sequence[str]) -> Checkpoint | None:
    """Return the checkpoint that ``cfg.resume`` asks for, without its weights; None to start afresh."""
    path = cfg.get('resume')
    if not path:
        return None
    if not isinstance(path, str):
        phases = (cfg.get('incremental') or {}).get('phases') or ['']
        folders = [Path(cfg.work_dir, name) for name in phases]
        # By name, because `last_checkpoint` holds an absolute path, which a moved folder outdates.
        saved = [
            (file.stat().st_mtime, number, int(step), file)
            for number, folder in enumerate(folders)
            for file in folder.glob('*_*.pth')
            if (step := file.stem.partition('_')[2]).isdigit()
        ]
        if not saved:
            say(f'There is no checkpoint in {cfg.work_dir} to resume from. Starting afresh.')
            return None
        for folder in {Path(cfg.work_dir), *folders}:
            for partial in folder.glob('.partial-*.pth'):  # what a kill during a save left
                partial.unlink(missing_ok=True)
        path = max(saved)[-1]
    checkpoint = Checkpoint.read(path)
    if 'optimizer' not in checkpoint.content or 'format_version' not in checkpoint.content:
        raise UserError(f'{checkpoint.path}: it has no training state. Resume from an iter_N.pth.')
    if checkpoint.classes != tuple(classes):
        raise UserError(f'{checkpoint.path}: it was trained on other classes: {", ".join(checkpoint.classes)}.')
    say(f'Resuming from {checkpoint.path}')
    return Checkpoint(checkpoint.path, dict(meta=checkpoint.meta))

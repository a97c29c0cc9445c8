"""Bringing a config, a checkpoint and the user's data together."""

import torch
from mmengine.config import Config

from ..datasets.classes import match_classes
from ..errors import UserError
from ..models.detectors import ScoredDetector
from .checkpoint import Checkpoint
from .config import get_num_classes
from .data import config_classes, use_data


def restore_model(
    cfg: Config,
    checkpoint: Checkpoint,
    device: torch.device,
    data: str | None = None,
    val_data: str | None = None,
    scorer: dict | None = None,
) -> ScoredDetector:
    """Point the config at the data, and build its model with the checkpoint's weights and classes."""
    configured = config_classes(cfg)
    classes = checkpoint.classes or configured
    if not classes:
        raise UserError(f'Neither {checkpoint.path} nor {cfg.filename} names the classes. Set them in `metainfo`.')
    labels = match_classes(configured, classes)
    if not data and [labels.get(name) for name in configured] != list(range(len(classes))):
        raise UserError(
            f'{checkpoint.path}: its classes ({", ".join(classes)}) are not those of {cfg.filename} '
            f'({", ".join(configured)}). If it was trained with --data, pass --data here too.'
        )
    outputs = len(classes) if checkpoint.trained_images is not None else get_num_classes(cfg.model) or len(classes)
    if outputs < len(classes):
        raise UserError(f'{checkpoint.path}: it names {len(classes)} classes, and {cfg.filename} predicts {outputs}.')
    # Fine-tunings often keep a head that is wider than their data.
    classes = (*classes, *(f'class {label}' for label in range(len(classes), outputs)))
    use_data(cfg, data, val_data, classes)
    return checkpoint.build(cfg, classes, scorer).to(device)

"""The checkpoint format, and the one strict loader. docs/checkpoints.md describes the entries."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine.config import Config, ConfigDict
from mmengine.dist import master_only
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope
from torch import Tensor, nn

from .. import __version__
from ..errors import NotCalibratedError, UserError
from ..files import replacing
from ..models.detectors import Calibration, ScoredDetector
from ..upstream.loading import load_plain, to_plain
from ..upstream.registry_guard import vetted, without_initial_weights
from .config import default_scorer, set_num_classes
from .data import inference_pipeline

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    """The content of a checkpoint file."""

    path: str
    content: dict[str, Any]

    @classmethod
    def read(cls, path: str | Path) -> 'Checkpoint':
        """Read a file, and run none of its code."""
        content = load_plain(path)
        if isinstance(content, dict) and content and all(isinstance(each, Tensor) for each in content.values()):
            content = dict(state_dict=content)
        if not isinstance(content, dict) or not isinstance(content.get('state_dict'), dict):
            raise UserError(f'{path}: this is no detector checkpoint: it has no state_dict.')
        version = content.get('format_version', FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise UserError(
                f'{path}: its format version is {version}, and this mmdet_ood reads {FORMAT_VERSION}. Upgrade it.'
            )
        return cls(str(path), content)

    @property
    def meta(self) -> dict[str, Any]:
        """mmengine's ``meta`` entry."""
        return self.content.get('meta') or {}

    @property
    def classes(self) -> tuple[str, ...]:
        """The known classes, if the file names them."""
        names = {str(key).lower(): value for key, value in (self.meta | (self.meta.get('dataset_meta') or {})).items()}
        classes = names.get('classes') or ()
        return (classes,) if isinstance(classes, str) else tuple(map(str, classes))

    @property
    def trained_images(self) -> Tensor | None:
        """The fingerprints of the training images, if the file has them."""
        return self.meta.get('trained_images')

    @property
    def history(self) -> dict[str, Any]:
        """What ``meta`` records of the training, which a new calibration does not change."""
        return {key: self.meta[key] for key in ('recipe', 'incremental') if key in self.meta}

    def require_calibration(self) -> None:
        """Refuse a checkpoint without thresholds, and name the command that adds them."""
        if 'calibration' not in self.content:
            raise NotCalibratedError(
                f'{self.path}: the model is not calibrated, so it cannot tell known from unknown. Run:\n'
                f'  mmdet-ood calibrate CONFIG {self.path} --out calibrated.pth'
            )

    def stored_config(self) -> Config:
        """Return the model, the test pipeline and the scorer of the stored config, checked to be safe to build."""
        if 'config_json' not in self.meta:
            raise UserError(f'{self.path}: it was not written by mmdet_ood, so it has no config and no thresholds.')
        try:
            stored = json.loads(self.meta['config_json'], object_hook=_restore_tuple)
            model, pipeline = (
                stored['model'],
                inference_pipeline(Config(dict(test_dataloader=stored['test_dataloader']))),
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise UserError(f'{self.path}: its stored config is damaged: {error!r}.') from error
        return Config(
            dict(
                model=vetted(model, self.path, 'model'),
                test_dataloader=dict(dataset=dict(pipeline=vetted(pipeline, self.path, 'the test pipeline'))),
                scorer=stored.get('scorer'),
            )
        )

    def load_into(self, module: nn.Module, state: Mapping[str, Tensor] | None = None) -> None:
        """Load the weights, or another state, all or nothing."""
        state = self.content['state_dict'] if state is None else state
        try:
            module.load_state_dict(state, strict=True)
        except RuntimeError as error:
            details = '\n'.join(line.strip()[:300] for line in str(error).splitlines()[1:4])
            raise UserError(f'{self.path}: the weights do not fit the config.\n{details}') from error

    def build(self, cfg: Config, classes: Sequence[str], scorer: dict | None = None) -> ScoredDetector:
        """Build the config's model with these weights.

        It has the stored scorer and thresholds, unless there are none or ``scorer`` asks for another.
        """
        init_default_scope('mmdet')
        model_config = ConfigDict(without_initial_weights(cfg.model))
        if self.trained_images is not None:  # `train` sized the model for its data.
            set_num_classes(model_config, classes)
        detector = revert_sync_batchnorm(build_model(model_config, getattr(cfg, 'filename', None) or self.path))
        self.load_into(detector)
        stored = None if scorer else self.content.get('calibration')
        if stored is None:
            return ScoredDetector(detector, classes, scorer or default_scorer(cfg))
        try:
            model = ScoredDetector(detector, classes, stored['scorer'])
            self.load_into(model.scorer, stored['scorer_state'])
            model.calibration = Calibration(**stored['thresholds'])
        except (KeyError, TypeError) as error:
            raise UserError(f'{self.path}: its calibration entry is damaged: {error!r}.') from error
        return model


def build_model(config: dict, source: str) -> nn.Module:
    """Build a detector, and blame the config if that fails."""
    try:
        return MODELS.build(config)
    except (TypeError, KeyError, ValueError, AssertionError) as error:
        raise UserError(f'{source}: cannot build the model: {error}') from error


def describe_run(cfg: Config, classes: Sequence[str], seed: int | None, trained: Tensor | None) -> dict[str, Any]:
    """Return the ``meta`` that all our checkpoints have."""
    return dict(
        mmdet_ood_version=__version__,
        config_json=json.dumps(
            _mark_tuples(cfg.to_dict()), default=lambda value: getattr(value, '__name__', repr(value))
        ),
        dataset_meta=dict(classes=tuple(classes)),
        seed=seed,
        trained_images=trained,
    )


def write_checkpoint(path: str | Path, content: dict[str, Any]) -> None:
    """Write plain data, atomically."""
    buffer = io.BytesIO()  # torch would turn a full disk into an error that hides the cause.
    torch.save(to_plain(content) | dict(format_version=FORMAT_VERSION), buffer)
    with replacing(path) as partial:
        partial.write_bytes(buffer.getbuffer())


@master_only
def save_model(path: str | Path, model: ScoredDetector, meta: dict[str, Any]) -> None:
    """Write all that ``detect`` needs."""
    content = dict(meta=meta, state_dict=model.detector.state_dict())
    if model.calibration is not None:
        content['calibration'] = dict(
            scorer=model.scorer.config,
            scorer_state=model.scorer.state_dict(),
            thresholds=asdict(model.calibration),
        )
    write_checkpoint(path, content)


# JSON has no tuples, and mmcv's transforms insist on them.
def _mark_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mark_tuples(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_mark_tuples(item) for item in value]
        return {'__tuple__': items} if isinstance(value, tuple) else items
    return value


def _restore_tuple(value: dict) -> Any:
    return tuple(value['__tuple__']) if '__tuple__' in value else value

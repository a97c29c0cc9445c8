"""The inferencer."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.apis import DetInferencer
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.structures import InstanceData
from PIL import Image, ImageOps

from .. import components  # noqa: F401
from ..datasets.images import check_size, list_images, read_image
from ..engine.checkpoint import Checkpoint
from ..engine.config import load_config
from ..engine.data import inference_pipeline
from ..errors import UserError
from ..files import write_text
from ..models.detectors import ScoredDetector
from ..upstream.distributed import pick_device
from ..visualization import PictureFolder, draw_detections
from ..zoo.weights import resolve_weights


class OODInferencer(DetInferencer):
    """A ``DetInferencer`` whose predictions have ``id_scores`` (higher is more familiar) and ``is_ood``.

    Inputs are image files, folders, or uint8 arrays in BGR order. Predictions include the unconfident
    detections, as mmdet's do; ``detect`` returns only those that the thresholds were set for.

    Args:
        model: a calibrated checkpoint or a zoo model's name. With ``weights``, a config to replace the stored one.
        weights: a calibrated checkpoint.
        device: by default a GPU if there is one.
        show_progress: whether a call shows a progress bar.
        amp: mixed precision, which is faster and may change a verdict near the threshold.
    """

    def __init__(
        self,
        model: str | os.PathLike | Config | None = None,
        weights: str | os.PathLike | None = None,
        device: str | None = None,
        show_progress: bool = True,
        amp: bool = False,
    ) -> None:
        if weights is None and isinstance(model, str | os.PathLike):
            model, weights = None, model
        if weights is None:
            raise UserError('OODInferencer needs weights: a model.pth from `train` or `calibrate`.')
        if isinstance(model, str | os.PathLike):
            model = load_config(os.fspath(model))
        super().__init__(model, os.fspath(weights), str(pick_device(device)), show_progress=show_progress)
        self.model.amp = amp

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the labels."""
        return self.model.classes

    def detect(self, image: Any) -> InstanceData:
        """Return one image's detections at or above the stored confidence cut. This is the fastest call."""
        sources = self._inputs_to_list([image])
        if len(sources) != 1:
            raise UserError(f'{image}: detect takes one image. For a folder, call the inferencer itself.')
        (sample,) = self.forward(self.collate_fn([self.pipeline(sources[0])]), confident_only=True)
        return sample.pred_instances[sample.pred_instances.scores >= sample.score_thr]

    @torch.no_grad()
    def forward(self, inputs: dict, confident_only: bool = False) -> list[DetDataSample]:
        """Predict on a collated batch."""
        return self.model.test_step(inputs, confident_only)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> dict:
        """Predict, with ``DetInferencer``'s arguments. Pictures show the detections above the stored cut."""
        inputs = self._inputs_to_list(inputs)
        if out_dir := kwargs.get('out_dir'):
            self._pictures = PictureFolder(Path(out_dir, 'vis'), (each for each in inputs if isinstance(each, str)))
            self._records = PictureFolder(Path(out_dir, 'preds'))
        return super().__call__(inputs, *args, **{'pred_score_thr': self.model.calibration.score_thr, **kwargs})

    def visualize(
        self,
        inputs: list,
        preds: list[DetDataSample],
        return_vis: bool = False,
        show: bool = False,
        draw_pred: bool = True,
        pred_score_thr: float = 0,
        no_save_vis: bool = False,
        img_out_dir: str = '',
        wait_time: float = 0,
    ) -> list[np.ndarray] | None:
        """Draw known boxes with their class and unknown ones in red. Return the RGB pictures if asked to."""
        is_saved = bool(img_out_dir) and not no_save_vis
        if not (is_saved or show or return_vis):
            return None
        pictures = []
        for source, sample in zip(inputs, preds, strict=True):
            detections = sample.pred_instances
            shown = detections[(detections.scores >= pred_score_thr) & draw_pred]
            is_file = isinstance(source, str)
            picture = draw_detections(read_image(source) if is_file else source, shown, self.classes)
            if is_saved:
                name = Path(source).name if is_file else f'{self.num_visualized_imgs:08}.jpg'
                self._pictures.save(picture, self._pictures.reserve(name))
            if show:
                picture.show()
            self.num_visualized_imgs += 1
            if return_vis:
                pictures.append(np.asarray(picture))
        return pictures

    def pred2dict(self, data_sample: DetDataSample, pred_out_dir: str = '') -> dict:
        """Return mmdet's dictionary of lists, with ``id_scores`` and ``is_ood``."""
        detections = data_sample.pred_instances
        result = super().pred2dict(data_sample)
        result |= dict(id_scores=detections.id_scores.tolist(), is_ood=detections.is_ood.tolist())
        if pred_out_dir:
            stem = Path(data_sample.get('img_path') or str(self.num_predicted_imgs)).stem
            write_text(self._records.reserve(stem, ('.json',)), json.dumps(result))
            self.num_predicted_imgs += 1
        return result

    def _init_model(self, cfg: Config, weights: str, device: str) -> ScoredDetector:
        checkpoint = Checkpoint.read(resolve_weights(weights))
        checkpoint.require_calibration()
        if not cfg:
            cfg.update(checkpoint.stored_config().to_dict())
        return checkpoint.build(cfg, checkpoint.classes).to(device)

    def _init_pipeline(self, cfg: Config) -> Callable[[str | np.ndarray], dict]:
        pipeline = Compose(inference_pipeline(cfg))
        return lambda source: pipeline(dict(img_path=source) if isinstance(source, str) else dict(img=source))

    def _init_collate(self, cfg: Config) -> Callable:
        return pseudo_collate

    def _init_visualizer(self, cfg: Config) -> None:
        return None

    def _inputs_to_list(self, inputs: Any) -> list[str | np.ndarray]:
        # DetInferencer's own listing skips .JPG.
        listed: list[str | np.ndarray] = []
        for source in inputs if isinstance(inputs, list | tuple) else [inputs]:
            if isinstance(source, str | os.PathLike):
                listed += map(str, list_images(Path(source)) if os.path.isdir(source) else [source])
            else:
                listed.append(_as_bgr(source))
        return listed


def _as_bgr(pixels: Any) -> np.ndarray:
    if isinstance(pixels, Image.Image):
        pixels = np.asarray(ImageOps.exif_transpose(pixels).convert('RGB'))[..., ::-1]
    if not isinstance(pixels, np.ndarray):
        raise UserError(f'An input must be a path, an array or a Pillow image, not {type(pixels).__name__}.')
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    channels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.dtype != np.uint8 or channels.ndim != 3 or channels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise UserError(
            f'An array must be uint8 or uint16, (H, W), BGR or BGRA, and this is {pixels.dtype} {pixels.shape}.'
        )
    check_size('The array', pixels.shape[1], pixels.shape[0])
    return np.ascontiguousarray(channels.repeat(3, axis=2) if channels.shape[2] == 1 else channels[..., :3])

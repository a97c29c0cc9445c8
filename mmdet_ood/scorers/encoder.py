"""The verifier's eye: a frozen timm model that embeds boxes. Shapes: D boxes, F features."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import UserError
from ..ops.crops import crop_boxes


class BoxEncoder(nn.Module):
    """Crops each box with some context, and embeds the crop."""

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any, size: int, context: float) -> None:
        super().__init__()
        self.model, self.size, self.context = model.requires_grad_(False).eval(), size, context
        for name in ('mean', 'std'):
            self.register_buffer(name, 255 * torch.tensor(model.pretrained_cfg[name])[:, None, None])

    @property
    def architecture(self) -> str:
        """The timm name that builds this model without its weights."""
        return self.model.pretrained_cfg['architecture']

    @property
    def width(self) -> int:
        """F."""
        return self.model.head_hidden_size

    @classmethod
    def pretrained(cls, source: str, size: int, context: float) -> 'BoxEncoder':
        """Load a timm model by its name, by its Hugging Face id, or from a folder with its config and weights."""
        name = (
            f'local-dir:{source}'
            if Path(source).is_dir()
            else f'hf-hub:{source}'
            if '/' in source
            else source
        )
        try:
            return cls(_create(name, size, pretrained=True), size, context)
        except Exception as error:  # timm and the hub raise errors of many kinds.
            raise UserError(
                f'Cannot load the encoder {source!r}: {str(error).strip().splitlines()[0]}\nWith no network, pass '
                '--encoder FOLDER, a copy of its Hugging Face repository (config.json and model.safetensors).'
            ) from error

    @classmethod
    def untrained(cls, architecture: str, size: int, context: float) -> 'BoxEncoder':
        """Build the model for stored weights. Nothing is downloaded or read."""
        import timm

        if not architecture.isidentifier() or not timm.is_model(architecture):
            raise UserError(f'timm {timm.__version__} has no architecture {architecture!r}.')
        return cls(_create(architecture, size, pretrained=False), size, context)

    def forward(self, image: Tensor, boxes: Tensor) -> Tensor:
        """Embed boxes (D, 4) of a uint8 BGR image (H, W, 3)."""
        margin = (boxes[:, 2:] - boxes[:, :2]) * self.context
        crops = crop_boxes(
            image.float(), torch.cat([boxes[:, :2] - margin, boxes[:, 2:] + margin], dim=1), self.size
        )
        return self.model((crops[:, [2, 1, 0]].clamp(0, 255) - self.mean) / self.std).float()


def _create(name: str, size: int, pretrained: bool) -> nn.Module:
    import timm  # Only here, because it takes a second.

    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=0, img_size=size)
    except TypeError:  # A convolutional network takes any size, and has no such argument.
        return timm.create_model(name, pretrained=pretrained, num_classes=0)

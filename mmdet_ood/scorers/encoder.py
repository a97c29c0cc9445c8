"""The verifier's eye: a frozen timm model that embeds boxes. Shapes: D boxes, F features."""

import copy
import math
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..errors import UserError
from ..ops.crops import crop_boxes
from ..upstream.precision import cpu_has_bf16


class BoxEncoder(nn.Module):
    """Crops each box with some context, and embeds the crop."""

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any, size: int, context: float) -> None:
        super().__init__()
        self.model, self.size, self.context = model.requires_grad_(False).eval(), size, context
        self._half_models: dict[torch.device, Any] = {}
        for name in ('mean', 'std'):
            self.register_buffer(name, 255 * torch.tensor(model.pretrained_cfg[name])[:, None, None])

    @property
    def architecture(self) -> str:
        """The timm name that builds this model without its weights."""
        return self.model.pretrained_cfg['architecture']

    @property
    def width(self) -> int:
        """F."""
        return 2 * self.model.num_features

    @classmethod
    def pretrained(cls, source: str, size: int, context: float) -> 'BoxEncoder':
        """Load a timm model by its name, by its Hugging Face id, or from a folder with its config and weights."""
        name = f'local-dir:{source}' if Path(source).is_dir() else f'hf-hub:{source}' if '/' in source else source
        try:
            return cls(*_create(name, size, pretrained=True), context)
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
        return cls(*_create(architecture, size, pretrained=False), context)

    def forward(self, image: Tensor, boxes: Tensor, amp: bool = False) -> Tensor:
        """Embed boxes (D, 4) of a BGR image (H, W, 3), as two unit vectors: of the whole crop, and of its middle."""
        margin = (boxes[:, 2:] - boxes[:, :2]) * self.context
        limit = torch._shape_as_tensor(image)[[1, 0]].to(boxes)
        corners = torch.cat([(boxes[:, :2] - margin).clamp(min=0), torch.minimum(boxes[:, 2:] + margin, limit)], dim=1)
        crops = (crop_boxes(image, corners, self.size)[:, [2, 1, 0]].clamp(0, 255) - self.mean) / self.std
        model = self._half_precision_model() if amp else self.model
        cells = model.forward_features(crops.to(next(model.parameters()).dtype)).float()

        whole = None
        if cells.dim() == 3:  # a transformer's tokens
            prefix = getattr(model, 'num_prefix_tokens', 0)
            whole, side = cells[:, 0] if prefix else None, math.isqrt(int(cells.shape[1]) - prefix)
            cells = cells[:, prefix:].reshape(-1, side, side, self.width // 2)
        elif getattr(model, 'output_fmt', 'NCHW') != 'NHWC':
            cells = cells.permute(0, 2, 3, 1)
        edge, side = int(cells.shape[1]) // 5, int(cells.shape[1])
        middle = cells[:, edge : side - edge, edge : side - edge].mean(dim=(1, 2))
        return torch.cat([F.normalize(cells.mean(dim=(1, 2)) if whole is None else whole), F.normalize(middle)], dim=1)

    def _half_precision_model(self) -> Any:
        """Return a converted copy. Autocast would convert the weights for every few crops."""
        device = self.mean.device
        if device not in self._half_models:
            dtype = torch.float16 if device.type == 'cuda' else torch.bfloat16
            is_faster = device.type == 'cuda' or (device.type == 'cpu' and cpu_has_bf16())
            self._half_models[device] = copy.deepcopy(self.model).to(dtype) if is_faster else self.model
        return self._half_models[device]


def _create(name: str, size: int, pretrained: bool) -> tuple[nn.Module, int]:
    """Return the model, and the size rounded up to whole patches."""
    import timm  # Only here, because it takes a second.

    try:
        model: Any = timm.create_model(name, pretrained=pretrained, num_classes=0, img_size=size)
    except TypeError:  # A convolutional network takes any size, and has no such argument.
        return timm.create_model(name, pretrained=pretrained, num_classes=0), size
    patch = getattr(getattr(model, 'patch_embed', None), 'patch_size', (1,))[0]
    return _create(name, size + -size % patch, pretrained) if size % patch else (model, size)

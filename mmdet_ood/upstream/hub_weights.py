"""``hf://owner/name`` as a source of initial weights, which mmengine does not know."""

from typing import Any

from mmengine.runner import CheckpointLoader
from torch import Tensor

from ..errors import UserError

_SCHEME = 'hf://'


@CheckpointLoader.register_scheme(prefixes=_SCHEME)
def load_hub_backbone(filename: str, map_location: Any = None) -> dict[str, Tensor]:
    """Return the weights of a ResNet on Hugging Face, without its classifier."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        path = hf_hub_download(filename.removeprefix(_SCHEME), 'model.safetensors')
    except OSError as error:
        raise UserError(
            f'Cannot fetch the initial weights {filename}: {error}\nWith no network, name a local file: '
            '--cfg-options model.backbone.init_cfg.checkpoint=FILE'
        ) from error
    return {key: value for key, value in load_file(path).items() if not key.startswith('fc.')}

"""Out-of-distribution object detection for MMDetection."""

from typing import TYPE_CHECKING, Any

from .upstream.mmcv_ext import provide_mmcv_ext
from .upstream.opencv import require_opencv

if TYPE_CHECKING:
    from .apis import OODInferencer

__version__ = '0.2.0'
__all__ = ['OODInferencer', '__version__']

provide_mmcv_ext()


def __getattr__(name: str) -> Any:
    # Lazy, so that `mmdet-ood --help` does not wait for torch.
    if name == 'OODInferencer':
        require_opencv()
        from .apis import OODInferencer

        return OODInferencer
    raise AttributeError(f'module {__name__!r} has no attribute {name!r}')

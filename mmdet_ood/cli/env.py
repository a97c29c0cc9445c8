"""Print what a bug report needs."""

import argparse
import os
import platform
from importlib import metadata

from .. import __version__
from ..upstream.mmcv_ext import is_compiled
from ..upstream.opencv import require_opencv

_PACKAGES = (
    *(
        'torch',
        'torchvision',
        'mmdet',
        'mmengine',
        'mmcv',
        'mmcv-lite',
        'onedl-mmdetection',
        'openmim',
        'numpy',
    ),
    *('opencv-python', 'opencv-python-headless', 'pillow', 'pycocotools', 'timm', 'onnx', 'setuptools'),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    # What needs no import comes first, since a report is often about an import that fails.
    print(f'mmdet_ood: {__version__}\nPython: {platform.python_version()}\nPlatform: {platform.platform()}')
    for name in _PACKAGES:
        for distribution in metadata.distributions(name=name):
            print(f'{name}: {distribution.version}')
    print(f'mmcv ops: {"compiled" if is_compiled() else "from torchvision"}', flush=True)
    require_opencv()
    import torch

    from ..upstream.precision import cpu_has_bf16

    print(f'CPU: {os.cpu_count()} cores, {torch.get_num_threads()} threads, bf16 instructions: {cpu_has_bf16()}')
    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    print(f'GPUs: {", ".join(gpus) or "none"} (torch was built for CUDA {torch.version.cuda})')

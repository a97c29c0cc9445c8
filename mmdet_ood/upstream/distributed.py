"""Process groups without a GPU: mmengine's ``init_dist`` calls CUDA whatever the backend."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed
from mmengine.dist import broadcast, init_dist

from ..errors import UserError


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device, by default a GPU if there is one."""
    try:
        device = torch.device(name or ('cuda' if torch.cuda.is_available() else 'cpu'))
        if device.type != 'cuda':
            torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f'Cannot use the device {name!r}: {str(error).splitlines()[0]}') from error
    if device.type == 'cuda' and (device.index or 0) >= torch.cuda.device_count():
        raise UserError(f'Cannot use the device {name!r}: torch sees {torch.cuda.device_count()} GPUs.')
    return device


def broadcast_buffers(model: torch.nn.Module) -> None:
    """Give every process the first one's norm statistics, which are those that a checkpoint keeps."""
    for buffer in model.buffers():
        broadcast(buffer)


@contextmanager
def process_group(launcher: str, device: torch.device) -> Iterator[None]:
    """Join the launcher's processes, with NCCL on GPUs and gloo elsewhere."""
    if launcher == 'none':
        if device.type == 'cuda' and device.index is not None:
            torch.cuda.set_device(device)
        yield
        return
    if launcher == 'pytorch' and 'RANK' not in os.environ:
        raise UserError('--launcher pytorch needs torchrun: use tools/dist_train.sh or tools/dist_test.sh.')
    if launcher == 'slurm' and 'SLURM_PROCID' not in os.environ:
        raise UserError('--launcher slurm needs srun: use tools/slurm_train.sh or tools/slurm_test.sh.')
    if device.type == 'cuda':
        init_dist(launcher, backend='nccl')
    elif launcher == 'pytorch':
        torch.distributed.init_process_group('gloo')
    elif launcher == 'slurm':
        hosts = subprocess.check_output(['scontrol', 'show', 'hostnames', os.environ['SLURM_NODELIST']], text=True)
        os.environ.setdefault('MASTER_ADDR', hosts.split()[0])
        os.environ.setdefault('MASTER_PORT', '29500')
        rank, size = (int(os.environ[name]) for name in ('SLURM_PROCID', 'SLURM_NTASKS'))
        torch.distributed.init_process_group('gloo', rank=rank, world_size=size)
    else:
        raise UserError(f'--launcher {launcher} needs GPUs. On CPUs, use --launcher pytorch.')
    yield
    torch.distributed.destroy_process_group()

"""Whether our faster forward passes, which do not call mmdet's modules, would skip anyone's hook."""

from torch import nn


def has_forward_hooks(model: nn.Module) -> bool:
    """Look at the model and all its parts."""
    return any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())

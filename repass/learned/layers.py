"""The layers that learned metrics put after their encoders, and the files that hold them."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from repass.errors import RepassError, some
from repass.models.pretrained.hub import explained
from repass.models.pretrained.loading import require_safe_torch

_ACTIVATIONS = ("Identity", "Tanh", "Sigmoid", "ReLU", "GELU", "Softplus", "Softsign", "Mish")

POOLS: Mapping[str, Callable[[Tensor, Tensor], Tensor]] = {  # of states and their mask
    "cls": lambda states, mask: states[:, 0],
    "mean": lambda states, mask: (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True),
    "max": lambda states, mask: states.masked_fill(mask[..., None] == 0, -torch.inf).amax(1),
    "lasttoken": lambda states, mask: states[torch.arange(len(mask)), mask.sum(1) - 1],
}


def activation(name: str, model: str) -> nn.Module:
    if name not in _ACTIVATIONS:
        raise RepassError(f"has the activation {name}, not one of {some(_ACTIVATIONS, 9)}.", model)
    layer: nn.Module = getattr(nn, name)()
    return layer


class _Unknown:
    """Stands for every class or function that a checkpoint names, such as Lightning's own."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def read_checkpoint(file: Path, model: str) -> Any:
    """Its tensors and plain values. Nothing that it names is imported or called."""
    pickled = file.suffix != ".safetensors"
    if pickled:
        require_safe_torch(model)
    with explained(model, f"its {file.name} cannot be read"):
        if not pickled:
            return load_file(file)
        named = torch.serialization.get_unsafe_globals_in_checkpoint(file)
        stand_ins = [(type("Unknown", (_Unknown,), {}), name) for name in named]
        with torch.serialization.safe_globals([*stand_ins]):
            return torch.load(file, map_location="cpu", weights_only=True, mmap=True)

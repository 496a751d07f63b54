"""Networks in model files."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from repass.models.modelfile import Arrays, ModelFile
from repass.models.neural.device import best_device, seeded

Network = TypeVar("Network", bound=nn.Module)

WEIGHTS = "network."


def to_arrays(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, NDArray[Any]]:
    return {prefix + name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: Arrays, prefix: str) -> dict[str, Tensor]:
    """Copies of the arrays whose names start with the prefix, named without it."""
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): torch.from_numpy(arrays[name].copy()) for name in names}


def restore_network(stored: ModelFile, build: Callable[[], Network]) -> Network:
    """Within `opening`, the network that `build` makes, with the file's weights, ready to score."""
    try:
        with seeded(0):
            network = build()
        network.load_state_dict(to_tensors(stored.arrays, WEIGHTS))
    except RuntimeError as error:  # how torch refuses a wrong name or shape
        raise ValueError from error
    return network.to(best_device()).eval().requires_grad_(False)

"""Where networks run, and how their randomness is fixed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from repass.data.arrays import Floats
from repass.errors import RepassError, some
from repass.models.hardware import wanted_device

_generators = threading.RLock()


def best_device() -> torch.device:
    """The one that the user names; or else CUDA when present."""
    if (name := wanted_device()) is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    gpus = torch.cuda.device_count() if name != "cpu" else 0
    known = ["cpu", *["cuda"] * bool(gpus), *(f"cuda:{number}" for number in range(gpus))]
    if name not in known:
        raise RepassError(f"this machine has no device '{name}'. Choose from: {some(known)}.")
    return torch.device(name)


def indices(values: ArrayLike, network: nn.Module) -> Tensor:
    """Whole numbers as a tensor on the network's device."""
    return torch.from_numpy(np.array(values, np.int64)).to(next(network.parameters()).device)


def gather(table: Tensor, places: ArrayLike) -> Tensor:
    """`table[places]` for flat places, with a gradient that is several times quicker."""
    return table.index_select(0, torch.from_numpy(np.asarray(places, np.int64)).to(table.device))


def to_floats(values: Tensor) -> Floats:
    return values.detach().cpu().numpy().astype(np.float64)


def reseed(seed: int) -> None:
    """`torch.manual_seed` for the devices in use; the general one is too slow for every step."""
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_available():
        torch.cuda.manual_seed_all(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Borrow torch's generators, which all threads share, and put their state back afterwards."""
    gpus = [device.index or 0] if (device := best_device()).type == "cuda" else []
    with _generators, torch.random.fork_rng(gpus):
        reseed(seed)
        yield

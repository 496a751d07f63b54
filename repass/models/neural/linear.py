"""The linear layer of the networks that repass trains.

On a CPU, large products go to oneDNN, which spends a millisecond compiling for each new shape. So
rows are padded to a few sizes. Training multiplies in bfloat16 where the CPU has it, while the
weights themselves stay in float32. Scoring always uses float32.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from repass.data.arrays import Ints
from repass.models.hardware import cpu_has_bfloat16
from repass.models.neural.products import product

_SMALL = 1 << 19  # multiplications; torch's own routine is as quick for fewer


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight) + self.bias


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight.T`, of the type `product_type(weight)`."""
    rows, kind = len(inputs), product_type(weight)
    inputs, weight = inputs.to(kind), weight.to(kind)
    if not _is_for_onednn(inputs, weight) or rows == padded_size(rows):
        return multiply(inputs, weight)
    return multiply(functional.pad(inputs, (0, 0, 0, padded_size(rows) - rows)), weight)[:rows]


def multiply(inputs: Tensor, weight: Tensor) -> Tensor:
    """The same for two matrices of one type, where the caller has padded the inputs."""
    has_gradient = is_training(inputs) or is_training(weight)
    if weight.dtype == torch.float32 and not has_gradient and _is_for_onednn(inputs, weight):
        return product(inputs, weight)
    return inputs @ weight.T


def product_type(weight: Tensor) -> torch.dtype:
    is_half = is_training(weight) and weight.is_cpu and cpu_has_bfloat16()
    return torch.bfloat16 if is_half else torch.float32


def is_training(weight: Tensor) -> bool:
    return torch.is_grad_enabled() and weight.requires_grad


def padded_size(rows: int) -> int:
    """Rounded up to one of eight sizes between two powers of two."""
    return rows + -rows % max(8, 1 << rows.bit_length() >> 4)


def padded(places: Ints) -> Ints:
    """Places to gather, followed by zeros, so that `linear` need not pad what is gathered."""
    return np.append(places, np.zeros(padded_size(len(places)) - len(places), np.int64))


def _is_for_onednn(inputs: Tensor, weight: Tensor) -> bool:
    return inputs.is_cpu and len(inputs) * weight.numel() >= _SMALL

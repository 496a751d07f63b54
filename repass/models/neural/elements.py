"""What the networks' kernels share: reading tensors, and functions that can be vectorised."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from repass.compiled import kernel, lean_kernel, vector_kernel

Values = NDArray[np.float32 | np.uint16]  # NumPy has no bfloat16, so those are given as their bits

ONE, TWO = np.float32(1), np.float32(2)  # a plain number would make the arithmetic double

_HALF, _LIMIT, _LOG2_E = np.float32(0.5), np.float32(100), np.float32(np.log2(np.e))
_P0, _P1, _P2, _P3, _P4, _P5 = (  # a polynomial for 2 ** x, from -1/2 to 1/2
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, [-0.5, 0.5])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


def has_kernels(values: Tensor) -> bool:
    """Whether kernels can read the tensor. Otherwise torch's operations do their work."""
    return values.is_cpu


def as_array(values: Tensor) -> Values:
    values = values.detach().contiguous()
    return (values.view(torch.uint16) if values.dtype == torch.bfloat16 else values).numpy()


@lean_kernel
def load(values: Values, at: int) -> np.float32:
    if isinstance(values[at], np.uint16):
        return np.uint32(np.uint32(values[at]) << 16).view(np.float32)
    return np.float32(values[at])


@lean_kernel
def store(values: Values, at: int, value: np.float32) -> None:
    if isinstance(values[at], np.uint16):
        values[at] = (np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> 16
    else:
        values[at] = value


@vector_kernel
def exp(value: np.float32) -> np.float32:
    """To six digits, within 2 ** ±100. The C library's cannot use vector instructions."""
    power = min(max(value * _LOG2_E, -_LIMIT), _LIMIT)
    whole = np.floor(power + _HALF)
    x = power - whole
    scale: np.float32 = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return scale * np.float32(_P0 + x * (_P1 + x * (_P2 + x * (_P3 + x * (_P4 + x * _P5)))))


@kernel
def sigmoid(value: np.float32) -> np.float32:
    return ONE / (ONE + exp(-value))


@kernel
def tanh(value: np.float32) -> np.float32:
    return TWO * sigmoid(TWO * value) - ONE

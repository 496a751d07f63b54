"""Sets of small numbers as bits, for kernels. A table has a set in each row."""

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel

Bits = NDArray[np.uint64]

ONE = np.uint64(1)
HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # odd, and mixes well; stored word biases depend on it


@kernel
def has_bit(table: Bits, row: int, at: int) -> bool:
    return bool((table[row, at >> 6] >> np.uint64(at & 63)) & ONE)


@kernel
def set_bit(table: Bits, row: int, at: int) -> None:
    table[row, at >> 6] |= ONE << np.uint64(at & 63)


@kernel
def count_bits(bits: np.uint64) -> int:
    """The compiler knows this loop, and makes it one instruction."""
    count = 0
    while bits:
        bits &= bits - ONE
        count += 1
    return count

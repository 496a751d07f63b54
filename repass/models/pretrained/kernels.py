"""A transformer's hot loops on a CPU, other than its matrix products."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from repass.compiled import vector_kernel
from repass.data.arrays import Ints, Singles
from repass.models.neural.elements import exp

LANES, _ROWS = 32, 4  # the columns and rows of a tile, whose sums are kept in registers
_LOWEST = np.float32(-3e38)


@vector_kernel
def log_sum_exp(logits: Singles) -> Singles:
    """Of each column. A sum in float32 would lose the many small terms of a vocabulary."""
    top, total = logits[0].copy(), np.zeros(logits.shape[1], np.float64)
    for row in range(len(logits)):
        for at in range(len(top)):
            top[at] = max(top[at], logits[row, at])
    for row in range(len(logits)):
        for at in range(len(top)):
            total[at] += exp(logits[row, at] - top[at])
    sums: Singles = (top + np.log(total)).astype(np.float32)
    return sums


@cast("Callable[[Any], Callable[..., None]]", intrinsic)
def _multiply(_: Any, output: Any, left: Any, right: Any, count: Any) -> Any:
    """`output[:_ROWS, :LANES] = left[:_ROWS, :count] @ right[:count, :LANES]`, summed in order.

    Each row must be contiguous. It is written in LLVM's vectors, since numba would keep the sums
    in memory.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        vector, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)

        def address(argument: int, row: Any, column: Any = 0, kind: Any = vector) -> Any:
            own = signature.args[argument]
            array = context.make_array(own)(context, builder, given[argument])
            at = [cgutils.intp_t(n) if isinstance(n, int) else n for n in (row, column)]
            pointer = cgutils.get_item_pointer(context, builder, own, array, at)
            return builder.bitcast(pointer, kind.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_ROWS)]
        with cgutils.for_range(builder, given[3]) as loop:
            terms = builder.load(address(2, loop.index), align=4)
            for row, total in enumerate(sums):
                factor = builder.load(address(1, row, loop.index, ir.FloatType()))
                factor = builder.insert_element(vector(None), factor, index(0))
                factors = builder.shuffle_vector(factor, factor, ir.VectorType(index, LANES)(None))
                builder.store(
                    builder.fadd(builder.load(total), builder.fmul(factors, terms)), total
                )
        for row, total in enumerate(sums):
            builder.store(builder.load(total), address(0, row), align=4)

    return types.void(output, left, right, types.intp), generate


@vector_kernel
def attend(
    queries: Singles,
    keys: Singles,
    values: Singles,
    positions: Ints,
    kept_keys: Singles,  # [head, block of positions, dimension, position in the block]
    kept_values: Singles,  # [head, block of dimensions, position, dimension in the block]
    scale: np.float32,
) -> Singles:
    """Each token's key and value are kept at its position, and it attends up to there.

    The first three are [token, head, dimension], and so is the result. Several heads of queries
    may share one of keys.
    """
    tokens, heads, width = queries.shape
    group, (parts, longest) = heads // keys.shape[1], kept_values.shape[1:3]
    output = np.empty((tokens, heads, values.shape[2]), np.float32)
    tile, weights = np.zeros((_ROWS, width), np.float32), np.zeros((_ROWS, longest), np.float32)
    mixed = np.zeros((_ROWS, parts * LANES), np.float32)
    for shared in range(keys.shape[1]):
        start = 0
        for token in range(tokens):
            at = positions[token]
            for d in range(width):
                kept_keys[shared, at // LANES, d, at % LANES] = keys[token, shared, d] * scale
            for d in range(values.shape[2]):
                kept_values[shared, d // LANES, at, d % LANES] = values[token, shared, d]
            if token + 1 < tokens and positions[token + 1] == at + 1:
                continue
            # A branch ends here. Its tokens' queries all read the keys that are now kept.
            for first in range(start * group, (token + 1) * group, _ROWS):
                rows = min(_ROWS, (token + 1) * group - first)
                length = positions[(first + rows - 1) // group] + 1
                for row in range(rows):
                    own, head = divmod(first + row, group)
                    for d in range(width):
                        tile[row, d] = queries[own, shared * group + head, d]
                for block in range(-(-length // LANES)):
                    _multiply(weights[:, block * LANES :], tile, kept_keys[shared, block], width)
                for row in range(rows):
                    _softmax(weights, row, positions[(first + row) // group] + 1, length)
                for part in range(parts):
                    _multiply(mixed[:, part * LANES :], weights, kept_values[shared, part], length)
                for row in range(rows):
                    own, head = divmod(first + row, group)
                    for d in range(values.shape[2]):
                        output[own, shared * group + head, d] = mixed[row, d]
            start = token + 1
    return output


@vector_kernel
def _softmax(values: Singles, row: int, count: int, length: int) -> None:
    """Of a row's first `count`, in place, followed by zeros up to `length`.

    The loops cover whole blocks, and so need no scalar end.
    """
    top, total, end = _LOWEST, np.float32(0), -(-count // LANES) * LANES
    for at in range(end):
        top = max(top, values[row, at] if at < count else _LOWEST)
    for at in range(end):
        values[row, at] = exp(values[row, at] - top) if at < count else np.float32(0)
        total += values[row, at]
    for at in range(end):
        values[row, at] *= np.float32(1) / total
    for at in range(end, length):
        values[row, at] = 0

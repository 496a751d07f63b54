"""A softmax of which only some entries are wanted, without writing out the others."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from repass.compiled import kernel, vector_kernel
from repass.data.arrays import Ints, Singles
from repass.models.neural.elements import Values, as_array, exp, has_kernels, load, store

_SAFE = 40.0  # nats


def pick(products: Tensor, bias: Tensor, rows: Ints, columns: Ints) -> Tensor:
    """For each wanted entry of `products + bias`: its value, and its row's log normaliser.

    The backward pass overwrites `products`.
    """
    if has_kernels(products):
        picked: Tensor = _Pick.apply(products, bias, rows, columns)  # type: ignore[no-untyped-call]
        return picked
    logits = products + bias
    normalizers = logits[:, 0] - logits.log_softmax(1)[:, 0]  # faster than logsumexp
    return torch.stack([logits[rows, columns], normalizers[rows]], 1)


class _Pick(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, products: Tensor, bias: Tensor, rows: Ints, columns: Ints) -> Tensor:
        normalizers, picked = np.empty(len(products), np.float32), torch.empty(len(rows), 2)
        kept = as_array(products), bias.detach().numpy(), rows, columns, normalizers
        context.kept, context.kind = kept, products.dtype
        _pick(*kept, picked.numpy())
        return picked

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        values, bias, rows, columns, normalizers = context.kept
        of_picked, of_bias = gradient.contiguous().numpy(), torch.zeros(len(bias))
        _pick_back(values, bias, rows, columns, normalizers, of_picked, of_bias.numpy())
        return torch.from_numpy(values).view(context.kind), of_bias, None, None


@kernel
def _pick(
    values: Values, bias: Singles, rows: Ints, columns: Ints, normalizers: Singles, picked: Singles
) -> None:
    """Finding a row's maximum is slow, so it is subtracted only where `exp` needs that."""
    for row in range(len(values)):
        own = values[row]
        normalizers[row] = _log_sum(own, bias, np.float32(0))
        if abs(normalizers[row]) > _SAFE:
            top = load(own, 0) + bias[0]
            for column in range(len(bias)):
                top = max(top, load(own, column) + bias[column])
            normalizers[row] = _log_sum(own, bias, top)
    for at in range(len(rows)):
        picked[at, 0] = load(values[rows[at]], columns[at]) + bias[columns[at]]
        picked[at, 1] = normalizers[rows[at]]


@vector_kernel
def _log_sum(values: Values, bias: Singles, shift: np.float32) -> np.float32:
    total = np.float32(0)
    for column in range(len(bias)):
        total += exp(load(values, column) + bias[column] - shift)
    return np.float32(shift + np.log(total))


@kernel
def _pick_back(
    values: Values,
    bias: Singles,
    rows: Ints,
    columns: Ints,
    normalizers: Singles,
    of_picked: Singles,
    of_bias: Singles,
) -> None:
    """The values are overwritten with their gradient."""
    weights = np.zeros(len(values), np.float32)
    for at in range(len(rows)):
        weights[rows[at]] += of_picked[at, 1]
    for row in range(len(values)):
        own, weight, normalizer = values[row], weights[row], normalizers[row]
        for column in range(len(bias)):
            share = weight * exp(load(own, column) + bias[column] - normalizer)
            store(own, column, share)
            of_bias[column] += share
    for at in range(len(rows)):
        own, column = values[rows[at]], columns[at]
        store(own, column, load(own, column) + of_picked[at, 0])
        of_bias[column] += of_picked[at, 0]

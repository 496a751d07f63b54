"""Attention over a token's ancestors alone, for a CPU.

With a mask, each token is compared with its whole row, and sums are rounded differently in each
layout. This kernel does only the needed work, in one order. So a row may be of any length, and a
text gets the same score in every batch, also in bfloat16, where one changed bit would spread.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

from repass.compiled import vector_kernel
from repass.data.arrays import Ints

_NAME = "ancestors"
Singles = NDArray[np.float32]


def enable(network: Any) -> None:
    """The network then takes `as_mask(parents)` for a mask, and still takes any other mask."""
    AttentionInterface.register(_NAME, _attention)
    AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
    network.set_attn_implementation(_NAME)


def as_mask(parents: Ints) -> Tensor:
    """From the place of each token's parent, or -1. The library hands a 4-D mask on as it is."""
    return torch.from_numpy(parents)[None, None, :, None]


def _attention(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, *more: Any, **options: Any
) -> Any:
    if mask is None or mask.dtype != torch.int64:
        return AttentionInterface()["sdpa"](layer, query, key, value, mask, *more, **options)
    queries, keys, values = (x[0].transpose(0, 1).contiguous().numpy() for x in (query, key, value))
    scale = np.float32(options.get("scaling") or query.shape[-1] ** -0.5)
    return torch.from_numpy(attend(queries, keys, values, mask.flatten().numpy(), scale))[
        None
    ], None


@vector_kernel
def attend(
    queries: Singles, keys: Singles, values: Singles, parents: Ints, scale: np.float32
) -> Singles:
    """Each array is [token, head, dimension]. Several heads of queries may share one of keys."""
    tokens, heads, width = queries.shape
    group = heads // keys.shape[1]
    output = np.zeros((tokens, heads, values.shape[2]), np.float32)
    path, weights = np.empty(tokens, np.int64), np.empty(tokens, np.float32)
    for token in range(tokens):
        depth, at = 0, token
        while at >= 0:
            path[depth], at = at, parents[at]
            depth += 1
        for head in range(heads):
            shared, top, total = head // group, np.float32(-3e38), np.float32(0)
            for step in range(depth):
                dot, seen = np.float32(0), path[step]
                for d in range(width):
                    dot += queries[token, head, d] * keys[seen, shared, d]
                weights[step] = dot * scale
                top = max(top, weights[step])
            for step in range(depth):
                weights[step] = np.exp(weights[step] - top)
                total += weights[step]
            for step in range(depth):
                share, seen = weights[step] / total, path[step]
                for d in range(values.shape[2]):
                    output[token, head, d] += share * values[seen, shared, d]
    return output

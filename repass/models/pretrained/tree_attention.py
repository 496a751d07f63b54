"""Attention over a token's ancestors alone, for a CPU.

With a mask, each token is compared with its whole row, and sums are rounded differently in each
layout. This does only the needed work, in one order. So a row may be of any length, and a text
gets the same score in every batch, also in bfloat16, where one changed bit would spread.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

from repass.data.arrays import Ints, Singles
from repass.models.pretrained.kernels import LANES, attend

_NAME = "ancestors"


def enable(network: Any) -> None:
    """The network then takes `Path.inputs`, and still takes any mask without them."""
    AttentionInterface.register(_NAME, _attention)
    AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
    network.set_attn_implementation(_NAME)


class Path:
    """Each layer's keys and values at each position, from the root to the last token read.

    Tokens come in depth-first order, so a token's ancestors are the last ones read at each earlier
    position. They may have been read in an earlier call of the network.
    """

    def __init__(self, length: int) -> None:
        self._blocks, self._layers = -(-length // LANES), list[tuple[Singles, Singles]]()

    def inputs(self, positions: Ints) -> dict[str, Any]:
        """The network's arguments for the next tokens. Given a 4-D mask, it builds none itself."""
        self._positions, self._layer = positions, 0
        return {"tree_path": self, "attention_mask": torch.zeros(1, 1, 1, 1, dtype=torch.int64)}

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """For the next layer."""
        queries, keys, values = (
            x[0].transpose(0, 1).contiguous().numpy() for x in (query, key, value)
        )
        if self._layer == len(self._layers):  # torch aligns memory for vectors; NumPy does not
            heads, parts = keys.shape[1], -(-values.shape[2] // LANES)
            kept_keys = torch.zeros(heads, self._blocks, keys.shape[2], LANES)
            kept_values = torch.zeros(heads, parts, self._blocks * LANES, LANES)
            self._layers.append((kept_keys.numpy(), kept_values.numpy()))
        kept, self._layer = self._layers[self._layer], self._layer + 1
        output = attend(queries, keys, values, self._positions, *kept, np.float32(scale))
        return torch.from_numpy(output)[None]


def _attention(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, *more: Any, **options: Any
) -> Any:
    if (path := options.get("tree_path")) is None:
        return AttentionInterface()["sdpa"](layer, query, key, value, mask, *more, **options)
    return path.attend(query, key, value, options.get("scaling") or query.shape[-1] ** -0.5), None

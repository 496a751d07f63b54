"""Whisper's attention to the audio, with one set of keys and values for all hypotheses.

The library computes them anew for each beam and each call, and copies them at each step.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


@contextmanager
def attending_to(network: Any, states: Tensor) -> Iterator[None]:
    """Within the block, every row of the decoder attends to these states of one piece."""
    layers = [layer.encoder_attn for layer in network.get_decoder().layers]
    try:
        for layer in layers:
            keys, values = (
                _by_head(layer, layer.k_proj(states)),
                _by_head(layer, layer.v_proj(states)),
            )
            layer.forward = partial(_attend, layer, keys.contiguous(), values.contiguous())
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)


def _attend(
    layer: Any, keys: Tensor, values: Tensor, hidden_states: Tensor, **_: Any
) -> tuple[Tensor, None]:
    queries = _by_head(layer, layer.q_proj(hidden_states))
    mixed = scaled_dot_product_attention(queries, keys, values)
    return layer.out_proj(mixed.transpose(1, 2).reshape(hidden_states.shape)), None


def _by_head(layer: Any, projected: Tensor) -> Tensor:
    """From [rows, positions, width] to [1, heads, the positions of all rows, a head's width]."""
    return projected.reshape(1, -1, layer.num_heads, layer.head_dim).transpose(1, 2)

"""When Whisper's tokens were spoken: dynamic time warping over its cross-attention."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from scipy.ndimage import median_filter

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints

FRAME = 0.02  # seconds for each of the encoder's states
_SMOOTHING = 7  # frames


class TokenTimes:
    """For one piece of audio. It reads the heads that the model names as following the speech.

    Fused attention gives no weights, so they are computed from the queries of a forward pass.
    """

    def __init__(self, network: Any, states: torch.Tensor, seconds: float) -> None:
        layers = [layer.encoder_attn for layer in network.get_decoder().layers]
        count = network.config.decoder_attention_heads
        named = getattr(network.generation_config, "alignment_heads", None) or []
        # A distilled model may have kept its teacher's list. The upper layers then stand in.
        if not named or any(layer >= len(layers) for layer, _ in named):
            named = [(n, h) for n in range(len(layers) // 2, len(layers)) for h in range(count)]
        heard = states[0, : max(1, round(seconds / FRAME))]
        self._heads = {layers[n]: [h for own, h in named if own == n] for n, _ in named}
        self._keys = {layer: self._split(layer, layer.k_proj(heard)) for layer in self._heads}
        self._queries: dict[Any, torch.Tensor] = {}

    def _split(self, layer: Any, projected: torch.Tensor) -> torch.Tensor:
        """From [positions, width] to [heads, positions, a head's width]."""
        return torch.unflatten(projected, 1, (layer.num_heads, -1)).movedim(1, 0)[
            self._heads[layer]
        ]

    @contextmanager
    def watching(self) -> Iterator[None]:
        def keep(projection: Any, inputs: Any, output: torch.Tensor) -> None:
            self._queries[projection] = output

        with ExitStack() as hooks:
            for layer in self._heads:
                hooks.enter_context(layer.q_proj.register_forward_hook(keep))
            yield

    def starts(self, positions: slice) -> Floats:
        """In seconds, of the tokens that the last pass predicted at these positions."""
        each = []
        for layer, keys in self._keys.items():
            queries = self._split(layer, self._queries[layer.q_proj][0, positions])
            each.append((queries @ keys.mT / layer.head_dim**0.5).softmax(-1))
        spread, mean = torch.std_mean(weights := torch.cat(each), 1, correction=0, keepdim=True)
        fit = ((weights - mean) / spread.clamp(1e-10)).mean(0).cpu().double().numpy()
        return FRAME * first_frames(median_filter(fit, (1, _SMOOTHING)))


@kernel
def first_frames(fit: Floats) -> Ints:
    """Where each token starts, on the path through [tokens, frames] with the greatest sum."""
    tokens, frames = fit.shape
    best = np.full((tokens + 1, frames + 1), -np.inf)
    best[0, 0] = 0
    for i in range(tokens):
        for j in range(frames):
            best[i + 1, j + 1] = fit[i, j] + max(best[i, j], best[i, j + 1], best[i + 1, j])
    firsts, i, j = np.zeros(tokens, np.int64), tokens - 1, frames - 1
    while i > 0:
        firsts[i] = j
        both, up, left = best[i, j], best[i, j + 1], best[i + 1, j]
        if left > max(both, up):
            j -= 1
        else:
            i, j = i - 1, j - (both >= up)
    return firsts

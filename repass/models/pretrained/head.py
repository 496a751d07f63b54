"""The output layer, which in a small model costs as much as all the others together."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from repass.data.arrays import Floats, Ints
from repass.errors import RepassError
from repass.models.hardware import Precision
from repass.models.neural.device import to_floats
from repass.models.neural.products import product, stored
from repass.models.pretrained.batches import Span, pad
from repass.models.pretrained.kernels import log_sum_exp
from repass.models.pretrained.loading import Pretrained

Inputs = Mapping[str, Any]

_CPU_BLOCK, _GPU_BLOCK = 1 << 20, 1 << 26  # logits held at once; the first stays in the cache
_WHOLE = 1 << 26  # the same, for a network that must compute all its logits itself
_COMMON = 1024  # a vocabulary starts with frequent tokens, of which one is nearly always likely


class Head:
    """Log probabilities at chosen places of a batch, with no work done for the others.

    The network is stopped before its projection to the vocabulary, which is then made here a
    block at a time. A network that goes on to scale or cap its logits gives another answer on
    the probe that way, and is left to compute them itself, in smaller batches.
    """

    def __init__(self, model: Pretrained, probe: Inputs) -> None:
        self._model = model
        self._layer = model.network.get_output_embeddings()
        self._stored: torch.Tensor | None = None  # the layer's matrix, at the precision in use
        states: list[torch.Tensor] = []
        with ExitStack() as hooks:
            if isinstance(self._layer, torch.nn.Linear):
                keep = self._layer.register_forward_pre_hook(lambda _, given: states.extend(given))
                hooks.enter_context(keep)
            self.probe_logits = model.network(**probe).logits
        logits = self.probe_logits.flatten(0, 1)
        expected = self._checked(logits.amin(1) - logits.logsumexp(1))
        places = model.tensor(range(len(logits)))
        self.direct = bool(states) and agree(
            to_floats(self._project(states[0].flatten(0, -2), places, logits.argmin(1))), expected
        )
        small = min(model.batch_tokens, _WHOLE // logits.shape[1])
        self.batch_tokens = model.batch_tokens if self.direct else small

    def speed_up(self, precision: Precision) -> None:
        """The whole network, after all checks: those need float32."""
        self._model.speed_up(precision)
        if self.direct:
            self._stored = stored(self._layer.weight, precision)

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Within the model's `scoring` block: the network is to be called only through here."""
        with ExitStack() as hooks:
            if self.direct:
                hooks.enter_context(self._layer.register_forward_pre_hook(_stop))
            yield

    def __call__(self, inputs: Inputs, places: Ints, targets: Ints) -> Floats:
        """The log probability of each target at its place, counted along the flattened batch."""
        distinct, owners = map(self._model.tensor, np.unique(places, return_inverse=True))
        words = self._model.tensor(targets)
        outputs, projected = self._run(inputs)
        if not len(places):  # nothing but context, whose keys and values are now kept
            return np.zeros(0)
        outputs = outputs.flatten(0, -2)[distinct]
        if projected:
            return self._checked(outputs[owners, words] - outputs.logsumexp(1)[owners])
        return self._checked(self._project(outputs, owners, words))

    def _checked(self, values: torch.Tensor) -> Floats:
        if not values.isfinite().all():
            raise RepassError("gives scores that are not finite. Is it damaged?", self._model.name)
        return to_floats(values)

    def next_tokens(self, inputs: Inputs, spans: Sequence[Span]) -> Floats:
        """Each span's score, where the inputs hold the spans without their last tokens."""
        targets = pad([span.tokens[1:] for span in spans], filler=-1)
        given = np.array([[span.given] for span in spans])
        scored = (targets >= 0) & (np.arange(targets.shape[1]) >= given - 1)
        values = np.zeros(targets.shape)
        values[scored] = self(inputs, np.flatnonzero(scored), targets[scored])
        return np.asarray(values.sum(1))

    def among(self, inputs: Inputs, places: Ints, tokens: Ints) -> torch.Tensor:
        """The logits of some tokens at each place, for training."""
        outputs, projected = self._run(inputs)
        outputs = outputs.flatten(0, -2)[self._model.tensor(places)]
        chosen, (weight, bias) = self._model.tensor(tokens), self._weights()
        if projected:
            return outputs[:, chosen]
        logits = torch.nn.functional.linear(outputs, weight[chosen])
        return logits if bias is None else logits + bias[chosen]

    def _weights(self) -> tuple[torch.Tensor, torch.Tensor | None]:
        weight, bias = self._layer.weight, self._layer.bias
        if (last := getattr(self._model.network, "final_logits_bias", None)) is not None:
            bias = last[0] if bias is None else bias + last[0]  # BART and Marian keep it apart
        return weight, bias

    def _run(self, inputs: Inputs) -> tuple[torch.Tensor, bool]:
        """The last states if the network can be stopped at them, or else its logits."""
        try:
            return self._model.network(**inputs).logits, True
        except _Stopped as stopped:
            return stopped.args[0], False

    def _project(
        self, states: torch.Tensor, owners: torch.Tensor, words: torch.Tensor
    ) -> torch.Tensor:
        weight, bias = self._weights()
        step = max(1, (_GPU_BLOCK if states.is_cuda else _CPU_BLOCK) // len(states))
        weight = weight if self._stored is None else self._stored
        states = states.to(weight.dtype)
        # bfloat16 rounds a logit in proportion to its size, so the high ones are brought near 0.
        shift = product(weight[:_COMMON], states).amax(0)
        sums = []
        for start in range(0, len(weight), step):
            logits = product(weight[start : start + step], states, -shift)  # [word, state]
            if bias is not None:
                logits += bias[start : start + step, None]
            sums.append(_log_sum_exp(logits))
        chosen: torch.Tensor = (states[owners].float() * weight[words].float()).sum(1)
        if bias is not None:
            chosen += bias[words]
        return chosen - shift[owners] - torch.stack(sums).logsumexp(0)[owners]


def _log_sum_exp(logits: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(log_sum_exp(logits.numpy())) if logits.is_cpu else logits.logsumexp(0)


def agree(found: Floats, expected: Floats) -> bool:
    """Whether log probabilities differ by no more than rounding in float32 explains."""
    return bool(np.allclose(found, expected, rtol=1e-5, atol=5e-4))


class _Stopped(Exception):
    """Carries the last states out of the network."""


def _stop(layer: torch.nn.Module, arguments: tuple[torch.Tensor, ...]) -> None:
    raise _Stopped(arguments[0])

"""The length of each hypothesis, which offsets a language model's bias towards short text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from repass.data.arrays import Ints
from repass.data.nbest import NBest


@dataclass(frozen=True, kw_only=True)
class Length:
    """The length of each hypothesis, which offsets a language model's bias to short text.

    Args:
        unit: What is counted.
    """

    unit: Literal["words", "characters"] = "words"

    def score(self, nbest: NBest) -> Mapping[str, list[int]]:
        return {"length": self.encode(nbest.texts)}

    def encode(self, texts: Sequence[str]) -> list[int]:
        if self.unit == "words":
            return [len(text.split()) for text in texts]
        return [sum(map(len, text.split())) for text in texts]

    def start(self, nbest: NBest) -> Ints:
        return np.zeros(len(nbest), np.int64)

    def step(self, states: Ints, lengths: Ints) -> tuple[Ints, Ints]:
        return lengths, states

    def end(self, states: Ints) -> Ints:
        return np.zeros_like(states)

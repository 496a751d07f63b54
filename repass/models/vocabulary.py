"""The words that a network or an aligner knows, and their numbers.

An n-gram model keeps its own, in `ngram/vocabulary.py`: compiled code searches it in the file.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from repass.data.arrays import Ids
from repass.data.tokens import Tokens

BOUNDARY = 0  # stands before and after every sentence; to an aligner it is no word at all
UNKNOWN = 1
_RESERVED = 2


@dataclass(frozen=True)
class Vocabulary:
    """`words[i]` has the id i + 2.

    The unknown word stands for the training words that were left out, and for one more: any
    word never seen. They share its probability equally, so a rare word is not a cheap one.
    """

    words: Sequence[str]
    left_out: int = 0

    @classmethod
    def build(cls, tokens: Tokens, size: int, min_count: int) -> "Vocabulary":
        """The `size` commonest words seen `min_count` times. `<unk>` is the unknown word."""
        counts = np.bincount(tokens.ids, minlength=len(tokens.words))
        order = np.argsort(-counts, kind="stable")
        ranked = [i for i in order if counts[i] and tokens.words[i] != "<unk>"]
        words = [tokens.words[i] for i in ranked[:size] if counts[i] >= min_count]
        return cls(words, len(ranked) - len(words))

    @classmethod
    def from_header(cls, stored: Mapping[str, Any]) -> "Vocabulary":
        return cls(list(stored["words"]), int(stored["left_out"]))

    def header(self) -> dict[str, Any]:
        return {"words": list(self.words), "left_out": self.left_out}

    def __len__(self) -> int:
        """The number of ids, the boundary and the unknown word included."""
        return len(self.words) + _RESERVED

    @cached_property
    def spellings(self) -> list[str]:
        """A word for each id."""
        return ["</s>", "<unk>", *self.words]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, _RESERVED)}

    def encode(self, tokens: Tokens) -> Ids:
        """`tokens.ids` in this vocabulary's numbering; `tokens.offsets` still divides them."""
        return np.array([self._index.get(w, UNKNOWN) for w in tokens.words], np.int32)[tokens.ids]

    @property
    def unknown_share(self) -> float:
        """What to add to the unknown word's log probability to get that of one such word."""
        return -math.log(self.left_out + 1)

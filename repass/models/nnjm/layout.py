"""Which words a joint model predicts, and from which others."""

from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from repass.data.alignment import Links
from repass.data.arrays import Ids, Ints, group_of, offsets_of
from repass.data.tokens import Tokens
from repass.errors import RepassError
from repass.models.nnjm.affiliation import Affiliation, affiliate
from repass.models.parallel import ParallelText
from repass.models.vocabulary import BOUNDARY, Vocabulary

Direction = Literal["source-to-target", "target-to-source"]
Context = Literal["bidirectional", "left"]

T = TypeVar("T")


@dataclass(frozen=True)
class Layout:
    """The defaults give the I²R paper's P(t0 | t-2, t-1, t+1, t+2, s-5, ..., s+5).

    For the other direction, the paper misprints s-1 and s+1 as t-1 and t+1.
    """

    direction: Direction = "source-to-target"
    context: Context = "bidirectional"
    affiliation: Affiliation = "interpolated"
    order: int = 5  # the predicted word and its neighbours
    window: int = 11  # words of the given side

    def __post_init__(self) -> None:
        if self.window < 1 or self.window % 2 == 0:
            raise RepassError(f"window is {self.window}. Give an odd number, such as 11.")
        if self.order < 2:
            raise RepassError(f"order is {self.order}. Give 2 or more: a word and its neighbours.")
        if self.context == "bidirectional" and self.order % 2 == 0:
            cause = f"order is {self.order}, but a bidirectional context has two equal halves."
            raise RepassError(f"{cause} Give an odd number, such as 5.")

    def roles(self, source: T, target: T) -> tuple[T, T]:
        """The two sides as (predicted, given)."""
        return (target, source) if self.direction == "source-to-target" else (source, target)

    def windows(
        self, text: ParallelText, source: Vocabulary, target: Vocabulary
    ) -> tuple[Ids, Ids, Ints]:
        """For each predicted word and end marker: its context, its id and its pair.

        A context is the neighbours from left to right, then the given side's window. Boundary
        ids fill whatever falls outside a sentence.
        """
        links = text.links
        assert links is not None
        predicted, given = self.roles(text.source, text.target)
        predicted_words, given_words = self.roles(source, target)
        oriented = Links(links.offsets, links.pairs[:, self.roles(0, 1)[::-1]])
        centers = affiliate(oriented, given.lengths, predicted.lengths, self.affiliation)
        offsets = offsets_of(predicted.lengths + 1)
        pairs = group_of(offsets)
        left = self.order - 1 if self.context == "left" else self.order // 2
        positions = np.arange(len(pairs)) - offsets[pairs]
        ngrams = _spans(predicted, predicted_words, pairs, positions - left, self.order)
        windows = _spans(given, given_words, pairs, centers - self.window // 2, self.window)
        contexts = np.hstack([ngrams[:, :left], ngrams[:, left + 1 :], windows])
        return contexts, ngrams[:, left].copy(), pairs


def _spans(tokens: Tokens, vocabulary: Vocabulary, texts: Ints, starts: Ints, width: int) -> Ids:
    """Row i has `width` ids of text `texts[i]` from `starts[i]`, which may lie just outside it."""
    margins = width * np.arange(1, len(tokens) + 1)  # the padding before each text
    padded = np.full(len(tokens.ids) + width * (len(tokens) + 1), BOUNDARY, np.int32)
    padded[np.arange(len(tokens.ids)) + margins.repeat(tokens.lengths)] = vocabulary.encode(tokens)
    spans = np.lib.stride_tricks.sliding_window_view(padded, width)
    return spans[(tokens.offsets[:-1] + margins)[texts] + starts]

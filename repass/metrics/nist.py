"""The NIST score (Doddington, 2002), as mteval-v13a computes it."""

from copy import copy
from typing import Self

import numpy as np

from repass.data.arrays import Floats, Ints, group_of
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.tokens import Tokens
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.inputs import flatten_references, sign
from repass.metrics.ngrams import ngram_totals
from repass.metrics.splitting import tokenize
from repass.metrics.tokenized import TokenizedMetric

_BETA = np.log(2) / np.log(1.5) ** 2  # two thirds of the references' length halves the score


class Nist(TokenizedMetric):
    """The NIST score, in bits.

    Counts are the information matched and the n-grams of each order, and the reference length. An
    n-gram's information comes from all the references of the set, so counts from different calls
    add only if those had the same references, or after `for_set`.

    mteval-v13a ignores case unless given `-c`. It also takes the word `0` for no word when it
    weighs a bigram. That bug is not copied, so the third decimal can differ.

    Args:
        order: The longest n-gram.
    """

    name = "nist"
    bounds = (0, np.inf)

    def __init__(
        self,
        tokenize: str | None = None,
        lowercase: bool = False,
        order: int = 5,
        language: str | None = None,
    ) -> None:
        if order < 1:
            raise RepassError(f"NIST's order must be 1 or more, not {order}.")
        super().__init__(tokenize, lowercase, language)
        self.order = order
        self._whole_set: list[str] = []

    def signature(self, references: References) -> str:
        tok = self._tokenizer_signature(references)
        return sign(self.name, references, self.lowercase, tok=tok, order=self.order)

    @property
    def needs_whole_set(self) -> bool:
        return True

    def for_set(self, references: References) -> Self:
        """The metric for any part of this set, with the whole set's information weights."""
        if self._whole_set:  # a part of a part
            return self
        bound = super().for_set(references)
        bound._whole_set = [text for group in references for text in group]
        return bound

    def counts(self, nbest: NBest, references: References) -> Floats:
        flat, bounds = flatten_references(nbest, references)
        rows, own = len(nbest.texts), len(nbest.texts) + len(flat)
        texts = [*nbest.in_words().texts, *flat, *self._whole_set]
        tokens = tokenize(texts, self._tokenizer(references, nbest), self.lowercase)
        segment_of = np.r_[nbest.segment_of, group_of(bounds)]
        matched = _information(
            tokens, self.order, rows, segment_of, own if self._whole_set else rows
        )
        lengths = np.bincount(segment_of[rows:], tokens.lengths[rows:own]) / np.diff(bounds)
        totals = ngram_totals(tokens, self.order)[:, :rows]
        return np.ascontiguousarray(np.vstack([matched, totals, lengths[nbest.segment_of]]).T)

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        fixed = copy(self)
        fixed.tokenize = self._consensus_tokenizer(nbest)
        return Metric.expected_score(fixed, nbest, posterior)

    def score(self, totals: Floats) -> Floats:
        information, ngrams = totals[..., : self.order], totals[..., self.order : -1]
        ratio = np.clip(ngrams[..., 0] / np.maximum(totals[..., -1], 1e-9), 1e-9, 1)
        brevity = np.exp(-_BETA * np.log(ratio) ** 2)
        return np.asarray((information / np.maximum(ngrams, 1)).sum(axis=-1) * brevity)


def _information(tokens: Tokens, order: int, rows: int, segment_of: Ints, corpus: int) -> Floats:
    """Shape [order, rows]: the bits of each hypothesis's clipped matches.

    The texts are `rows` hypotheses and then references, as far as `segment_of` goes. N-grams'
    frequencies are taken from the texts from number `corpus` on.
    """
    matched = np.zeros((order, rows))
    # The n-grams that can still match: the text of each, its last token's position, its prefix.
    text, last = group_of(tokens.offsets), np.arange(len(tokens.ids))
    prefix = np.zeros(len(last), np.int64)
    prefix_counts = np.array([np.count_nonzero(text >= corpus)])
    width = len(tokens.words)
    for n in range(order):
        keys = prefix * width + tokens.ids[last]
        known, counts = np.unique(keys[text >= corpus], return_counts=True)
        if not len(known):
            break
        bits = np.log2(prefix_counts[known // width] / counts)
        gram = _find(known, keys)
        text, last, gram = text[gram >= 0], last[gram >= 0], gram[gram >= 0]
        own = text < len(segment_of)
        row, used, times = _clipped(text[own], gram[own], len(known), rows, segment_of)
        matched[n] = np.bincount(row, times * bits[used], rows)
        longer = last + 1 < tokens.offsets[text + 1]
        text, last, prefix, prefix_counts = text[longer], last[longer] + 1, gram[longer], counts
    return matched


def _clipped(
    text: Ints, gram: Ints, grams: int, rows: int, segment_of: Ints
) -> tuple[Ints, Ints, Ints]:
    """Each hypothesis's distinct n-grams, counted at most as often as one reference has them."""
    keys, times = np.unique(text * grams + gram, return_counts=True)
    text, gram = np.divmod(keys, grams)
    in_segment, tried = segment_of[text] * grams + gram, text < rows
    wanted, place = np.unique(in_segment[~tried], return_inverse=True)
    allowed = np.zeros(len(wanted) + 1, np.int64)  # the last is for those that no reference has
    np.maximum.at(allowed, place, times[~tried])
    limits = allowed[_find(wanted, in_segment[tried])]
    return text[tried], gram[tried], np.minimum(times[tried], limits)


def _find(ordered: Ints, keys: Ints) -> Ints:
    """Each key's position, or -1."""
    places = np.searchsorted(ordered, keys)
    return np.where(np.append(ordered, -1)[places] == keys, places, -1)

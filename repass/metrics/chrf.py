"""chrF and chrF++ (Popović, 2015 and 2017), as sacrebleu computes them."""

import math
import string
from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.tokens import Tokens
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.inputs import check_consensus_depth, flatten_references, sign
from repass.metrics.ngrams import clipped_matches, ngram_totals, pairwise_matches
from repass.metrics.splitting import split_by_word


class Chrf(Metric):
    """chrF, equal to sacrebleu's.

    Counts are the matches, the hypothesis's n-grams and the reference's, each for every order.
    Character orders come before word orders. Each hypothesis takes its best reference.

    Args:
        char_order: The longest character n-gram.
        word_order: The longest word n-gram: 2 gives chrF++.
        beta: The weight of recall.
        lowercase: Ignore case.
    """

    name = "chrf"
    bounds = (0, 100)

    def __init__(
        self, char_order: int = 6, word_order: int = 0, beta: float = 2, lowercase: bool = False
    ) -> None:
        if char_order < 1 or word_order < 0 or not 0 <= beta < math.inf:
            raise RepassError(
                "chrF needs a char_order of 1 or more, and a word_order and beta of 0 or more, "
                f"not {char_order}, {word_order} and {beta}."
            )
        self.char_order, self.word_order = char_order, word_order
        self.beta, self.lowercase = beta, lowercase

    def signature(self, references: References) -> str:
        orders = {"nc": self.char_order, "nw": self.word_order}
        usual = sign(self.name, references, self.lowercase, eff=True, **orders, space=False)
        return usual if self.beta == 2 else f"{usual}|beta:{self.beta:g}"

    def counts(self, nbest: NBest, references: References) -> Floats:
        flat, bounds = flatten_references(nbest, references)
        rows = len(nbest.texts)
        levels = self._levels([*nbest.in_words().texts, *flat])
        totals = np.vstack([ngram_totals(*level) for level in levels])

        def against(rank: int) -> Floats:
            chosen = rows + np.minimum(bounds[:-1] + rank, bounds[1:] - 1)
            matches = [clipped_matches(*lv, nbest.offsets, chosen, chosen + 1) for lv in levels]
            wanted = totals[:, chosen[nbest.segment_of]]
            # An order that is longer than the reference does not count against the hypothesis.
            given = totals[:, :rows] * (wanted > 0)
            return np.ascontiguousarray(np.vstack([*matches, given, wanted]).T)

        best = against(0)
        for rank in range(1, int(np.diff(bounds).max(initial=0))):
            other = against(rank)
            better = self.score(other) > self.score(best)
            best[better] = other[better]
        return best

    def score(self, totals: Floats) -> Floats:
        columns = np.moveaxis(totals, -1, 0)
        order = self.char_order + self.word_order
        return self._f_score(columns[:order], columns[order:-order], columns[-order:])

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        check_consensus_depth(self.name, nbest)
        levels = self._levels(nbest.in_words().texts)
        totals = np.vstack([ngram_totals(*level) for level in levels])
        expected = np.empty(len(nbest.texts))
        for rows, rivals, matches in pairwise_matches(levels, nbest.offsets):
            scores = self._f_score(matches, totals[:, rows, None], totals[:, None, rivals])
            expected[rows] = scores @ posterior[rivals]
        return expected

    def _levels(self, texts: Sequence[str]) -> list[tuple[Tokens, int]]:
        if self.lowercase:
            texts = [text.lower() for text in texts]
        levels = [(split_by_word(texts, _characters), self.char_order)]
        if self.word_order:
            levels.append((split_by_word(texts, _words), self.word_order))
        return levels

    def _f_score(self, matches: Floats, given: Floats, wanted: Floats) -> Floats:
        """Orders are on the first axis. One that either side lacks fades out between 1 and 0.

        The operations come in sacrebleu's order, so that references tie exactly when they do there.
        """
        precision = recall = orders = np.zeros(())
        for matched, own, other in zip(matches, given, wanted, strict=True):
            precision = precision + matched / np.maximum(own, 1)
            recall = recall + matched / np.maximum(other, 1)
            orders = orders + np.minimum(np.minimum(own, 1), other)
        orders = np.maximum(orders, 1)
        precision, recall = np.maximum(precision, 0) / orders, np.maximum(recall, 0) / orders
        factor = self.beta**2
        mean = (1 + factor) * precision * recall / np.maximum(factor * precision + recall, 1e-300)
        return np.asarray(100 * mean)


def _characters(text: str) -> str:
    return "".join(text.split())


def _words(text: str) -> list[str]:
    """One punctuation mark comes off each word: its last character, or else its first."""
    words = []
    for word in text.split():
        if len(word) > 1 and word[-1] in string.punctuation:
            words += [word[:-1], word[-1]]
        elif len(word) > 1 and word[0] in string.punctuation:
            words += [word[0], word[1:]]
        else:
            words.append(word)
    return words

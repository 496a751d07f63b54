"""Normalised cross entropy: how well word confidences tell right words from wrong ones."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ints
from repass.data.language import pattern, split_unspaced
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.word_details import CONFIDENCES, by_character, word_numbers
from repass.errors import log
from repass.metrics.base import WordDetailMetric
from repass.metrics.inputs import against_best_reference, sign
from repass.metrics.wer import LONGEST

_GAP, _SUBSTITUTION = 3, 4  # sclite's costs
_LEAST = 1e-7  # sclite keeps confidences this far from 0 and 1
_STRETCH = 1000  # words; the longest run of matches in each is taken to be on the best path
_LONGEST_UNANCHORED = 20_000  # words; the aligner keeps a byte for each pair
_EDGE_MARKS = r"^[^\P{P}'%<\[-]+|[^\P{P}'%>\]-]+$"


class Nce(WordDetailMetric):
    """Normalised cross entropy of word confidences: 100 is perfect, and 0 is uninformative.

    Counts are the right words, all words, and the log likelihood of their confidences. Words are
    compared without case and surrounding marks, and those with no confidence are left out. sclite
    also splits an STM reference at its turns' times, which can change the third digit.
    """

    name = "nce"
    bounds = (-np.inf, 100)

    def signature(self, references: References) -> str:
        return sign(self.name, references, True, normalize="none")

    def counts(self, nbest: NBest, references: References) -> Floats:
        language, nbest = self._language(references, nbest), nbest.in_words()
        numbers: dict[str, int] = {}

        @cache
        def units(word: str) -> list[int]:
            parts = split_unspaced(language.lower(self.rewrite(word)))
            bare = filter(None, (pattern(_EDGE_MARKS).sub("", part) for part in parts))
            return [numbers.setdefault(part, len(numbers)) for part in bare]

        def prepare(text: str) -> list[int]:
            return [unit for word in split_unspaced(text) for unit in units(word)]

        def count(row: int, reference: list[int]) -> Sequence[float]:
            text, details = nbest.texts[row], nbest.details[row] if nbest.details else {}
            sizes = [len(units(word)) for word in split_unspaced(text)]
            sure = np.repeat(
                word_numbers(by_character(text, details), CONFIDENCES, len(sizes)), sizes
            )
            if not (given := ~np.isnan(sure)).any():
                return 0, 0, 0
            right = correct_words(prepare(text), reference)[given]
            sure = np.clip(sure[given], _LEAST, 1 - _LEAST)
            return right.sum(), len(right), np.log2(np.where(right, sure, 1 - sure)).sum()

        counts = against_best_reference(nbest, references, prepare, count, lambda c: c[:, 0])
        if not counts.any():
            log.warning("A system has no word confidences, so its NCE is 0.")
        return counts

    def score(self, totals: Floats) -> Floats:
        """0 if the words are all right or all wrong, as there is then nothing to tell apart."""
        right, words, likelihood = np.moveaxis(totals, -1, 0)
        shares = (
            n * np.log2(np.maximum(n, 1e-9) / np.maximum(words, 1e-9))
            for n in (right, words - right)
        )
        chance = np.asarray(sum(shares))
        return np.where(chance < -1e-6, 100 * (1 - likelihood / np.minimum(chance, -1e-6)), 0.0)


def correct_words(hypothesis: Sequence[int], reference: Sequence[int]) -> Bools:
    """Which of the hypothesis's words sclite's alignment finds right.

    That alignment is quadratic, so it runs only between the anchors of a quick one.
    """
    check_lengths([len(hypothesis), len(reference)], LONGEST, "words", "NCE")
    blocks = Levenshtein.editops(hypothesis, reference).as_matching_blocks()
    longest = {a // _STRETCH: (a, b, size) for a, b, size in sorted(blocks, key=lambda b: b.size)}
    middles = sorted(
        (a + n // 2, b + n // 2) for a, b, n in longest.values() if n and a >= _STRETCH
    )
    cuts = np.array([(0, 0), *middles, (len(hypothesis), len(reference))])
    check_lengths(np.diff(cuts, axis=0).flat, _LONGEST_UNANCHORED, "unmatched words", "NCE")
    sides = (
        np.split(np.array(s, np.int64), cuts[1:-1, n])
        for n, s in enumerate([hypothesis, reference])
    )
    return np.concatenate(list(map(_align, *sides)))


@kernel
def _align(ours: Ints, theirs: Ints) -> Bools:
    """Ties go as in sclite: from the end, to a pair of words, then to an insertion."""
    moves = np.zeros((len(ours) + 1, len(theirs) + 1), np.int8)
    costs = np.arange(len(theirs) + 1) * _GAP
    for i in range(1, len(ours) + 1):
        diagonal, costs[0] = costs[0], i * _GAP
        for j in range(1, len(theirs) + 1):
            paired = diagonal + _SUBSTITUTION * (ours[i - 1] != theirs[j - 1])
            diagonal = costs[j]
            costs[j] = min(paired, diagonal + _GAP, costs[j - 1] + _GAP)
            moves[i, j] = 0 if costs[j] == paired else 1 if costs[j] == diagonal + _GAP else 2
    right, i, j = np.zeros(len(ours), np.bool_), len(ours), len(theirs)
    while i and j:
        move = moves[i, j]
        right[i - 1] = move == 0 and ours[i - 1] == theirs[j - 1]
        i, j = i - (move != 2), j - (move != 1)
    return right

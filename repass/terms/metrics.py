"""Metrics of terms: B-WER and U-WER (Le et al., 2021), recall, precision."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import numpy as np

from repass.compiled import kernel
from repass.data.anchors import edit_operations
from repass.data.arrays import Floats, Ints
from repass.data.language import Language
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import RepassError
from repass.metrics.base import Metric, WordDetailMetric
from repass.metrics.inputs import check_references, sign
from repass.metrics.normalized import Normalized
from repass.metrics.wer import LONGEST
from repass.terms import TERMS, Terms, has_terms
from repass.terms.files import checked_terms, read_terms
from repass.terms.phrases import Key, Phrases, key_of, occurrences, phrases_of

_PLAIN = re.compile(r"[a-zA-Z' ]*")  # its apostrophes are no quotation marks
_LONG = 2000  # words; a longer text is aligned in pieces
_RUN = 4  # it is cut inside each run of so many right words


class _TermMetric(WordDetailMetric):
    """A metric of terms. Words are compared without case and marks.

    Args:
        terms: A term list. Each segment's own terms also count.
        language: The text's language. By default, it is guessed.
    """

    _part: ClassVar[int]  # which pair of `_count`'s numbers

    def __init__(self, terms: Path | None = None, language: str | None = None) -> None:
        super().__init__(language)
        self.terms = read_terms(terms, None, language) if terms else None

    def signature(self, references: References) -> str:
        return sign(self.name, references, True, punct=False, normalize="none")

    def counts(self, nbest: NBest, references: References) -> Floats:
        check_references(nbest, references)
        if self.terms is None and not has_terms(nbest):
            raise RepassError(f"{self.name} needs terms. Give --terms, or its option terms=FILE.")
        language, texts = self._language(references, nbest), nbest.in_words().texts
        shared, counts = self._phrases(self.terms or (), language), []
        for at, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
            given = nbest.context and nbest.context[at].get(TERMS)
            own = self._phrases(checked_terms(given, f"segment '{nbest.ids[at]}'"), language)
            targets = [self._words(text, language) for text in references[at]]
            for words in (self._words(text, language) for text in texts[start:end]):
                check_lengths(map(len, [words, *targets]), LONGEST, "words", self.name.upper())
                each = [_count(target, words, [shared, own]) for target in targets]
                counts.append(min(each, key=lambda pairs: pairs[0][0] + pairs[1][0])[self._part])
        return np.array(counts, np.float64).reshape(-1, 2)

    def score(self, totals: Floats) -> Floats:
        return np.asarray(100 * totals[..., 0] / np.maximum(totals[..., 1], 1))

    def _phrases(self, terms: Terms, language: Language) -> Phrases:
        return Phrases(self._words(phrase, language) for phrase in phrases_of(terms))

    def _words(self, text: str, language: Language) -> Key:
        text = self.rewrite(text)
        plain = _PLAIN.fullmatch(text)
        return tuple(language.lower(text).split()) if plain else key_of(text, language)


class BiasedWer(_TermMetric):
    """The error rate over the words of the reference's terms."""

    name, _part, higher_is_better, bounds = "b-wer", 0, False, (0, np.inf)


class UnbiasedWer(_TermMetric):
    """The error rate over the words that are in no term."""

    name, _part, higher_is_better, bounds = "u-wer", 1, False, (0, np.inf)


class TermRecall(_TermMetric):
    """The share of the reference's terms that the output has, whole and in their place."""

    name, _part, bounds = "term-recall", 2, (0, 100)


class TermPrecision(_TermMetric):
    """The share of the output's terms that the reference has, whole and in their place."""

    name, _part, bounds = "term-precision", 3, (0, 100)


def with_term_metrics(metrics: Sequence[Metric], terms: Terms) -> list[Metric]:
    """Each with these terms. One that was not named follows, with the first one's normaliser."""
    kinds = {kind.name: kind for kind in (BiasedWer, UnbiasedWer, TermRecall, TermPrecision)}

    def made(name: str, like: Metric) -> Metric:
        metric = kinds[name]()
        metric.terms = terms
        return like.around(metric) if isinstance(like, Normalized) else metric

    named = [made(each.name, each) if each.name in kinds else each for each in metrics]
    return named + [made(name, metrics[0]) for name in kinds if all(m.name != name for m in named)]


def _count(reference: Key, words: Key, lists: Sequence[Phrases]) -> list[tuple[int, int]]:
    """Errors and words inside terms, and outside; hits and terms in the reference, and the output.

    As in the paper's script, an inserted term is an error inside only if the reference has it.
    """
    numbers: dict[str, int] = {}
    one, other = ([numbers.setdefault(w, len(numbers)) for w in own] for own in (reference, words))
    partners = _partners(one, other)
    right = np.append(other, -1)[partners] == one
    wanted, given = (list(occurrences(own, *lists)) for own in (reference, words))
    inside, inserted = np.zeros(len(one), bool), np.ones(len(other), bool)
    inserted[partners[partners >= 0]] = False
    for start, end in wanted:
        inside[start:end] = True
    said = {reference[start:end] for start, end in wanted}
    extra = inserted[list({at for a, b in given if words[a:b] in said for at in range(a, b)})].sum()
    hits = {(partners[a], partners[b - 1] + 1) for a, b in wanted if right[a:b].all()} & set(given)
    return [
        ((inside & ~right).sum() + extra, inside.sum()),
        ((~inside & ~right).sum() + inserted.sum() - extra, (~inside).sum()),
        (len(hits), len(wanted)),
        (len(hits), len(given)),
    ]


def _partners(reference: list[int], words: list[int]) -> Ints:
    """For each word of the reference, the place of the output's word that it faces, or -1."""
    cuts = [(0, 0), (len(reference), len(words))]
    if len(reference) * len(words) > _LONG**2:
        runs = edit_operations(reference, words).as_matching_blocks()
        cuts[1:1] = [(a + size // 2, b + size // 2) for a, b, size in runs if size >= _RUN]
    one, other, found = np.array(reference, np.int64), np.array(words, np.int64), []
    for (a, c), (b, d) in pairwise(cuts):
        check_lengths([min(b - a, d - c)], 20_000, "wrong words in a row", "a metric of terms")
        own = _align(one[a:b], other[c:d])
        found.append(np.where(own < 0, -1, own + c))
    return np.concatenate(found)


@kernel
def _align(reference: Ints, words: Ints) -> Ints:
    """With sclite's costs. Of equal paths, a substitution goes before an insertion."""
    moves = np.zeros((len(reference) + 1, len(words) + 1), np.int8)
    costs = 3 * np.arange(len(words) + 1)
    for i in range(1, len(reference) + 1):
        diagonal, costs[0] = costs[0], 3 * i
        for j in range(1, len(words) + 1):
            best = diagonal + 4 * (reference[i - 1] != words[j - 1])
            if costs[j - 1] + 3 < best:
                best, moves[i, j] = costs[j - 1] + 3, 1
            if costs[j] + 3 < best:
                best, moves[i, j] = costs[j] + 3, 2
            diagonal, costs[j] = costs[j], best
    partners, i, j = np.full(len(reference), -1), len(reference), len(words)
    while i and j:
        move = moves[i, j]
        if move == 0:
            partners[i - 1] = j - 1
        i, j = i - (move != 1), j - (move != 2)
    return partners

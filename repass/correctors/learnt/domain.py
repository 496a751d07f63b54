"""Telling text like the training lists from other text, where a corrector would do harm."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from repass.correctors.learnt.examples import Example
from repass.correctors.sentences import Edit, Keys

_EVIDENCE = 2.0  # the log odds for the training domain that a text must reach
_RARER = (8, 2)  # how many times rarer known bigrams and words are taken to be in another domain

_Ratios = tuple[float, float, float]  # for a known bigram, a known word and a new word


@dataclass(frozen=True)
class Domain:
    """A likelihood ratio test on how many of a text's bigrams and words the training lists have."""

    ngrams: list[str]  # the words and bigrams of the references and first hypotheses
    log_ratios: tuple[_Ratios, _Ratios]  # away from edits, and at them

    @classmethod
    def of(
        cls, examples: Sequence[Example], held: Sequence[Example], edits: Sequence[Sequence[Edit]]
    ) -> "Domain":
        texts = {(keys, e.fold) for e in examples for keys in (e.reference, e.hypotheses[0].keys)}
        pairs = {(ngram, fold) for keys, fold in texts for own in _ngrams(keys) for ngram in own}
        folds, counts = Counter(ngram for ngram, _ in pairs), np.ones((2, 3))
        elsewhere = {ngram for ngram, count in folds.items() if count > 1}
        for example, own in zip(held, edits, strict=True):
            for cell in _cells(example.hypotheses[0].keys, own, elsewhere):
                counts[cell] += 1
        here = counts / counts.sum(axis=1, keepdims=True)
        other = np.diff(here.cumsum(axis=1) / (*_RARER, 1), prepend=0)
        away, at = map(tuple, np.log(here / other).tolist())
        return cls(sorted(folds), (away, at))

    def holds(self, keys: Keys, edits: Sequence[Edit]) -> bool:
        cells = _cells(keys, edits, self.known)
        evidence = sum(self.log_ratios[edited][level] for edited, level in cells)
        return evidence > _EVIDENCE and self.may_hold(keys)

    def may_hold(self, keys: Keys) -> bool:
        """Before the edits are known, each place counts half as one that is edited."""
        levels = [level for _, level in _cells(keys, (), self.known)]
        return sum(ratios[level] for ratios in self.log_ratios for level in levels) > 0

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset(self.ngrams)


def _ngrams(keys: Keys) -> list[tuple[str, str]]:
    return [(f"{last} {key}", key) for last, key in pairwise(("", *keys, ""))]


def _cells(keys: Keys, edits: Sequence[Edit], known: Container[str]) -> Iterator[tuple[int, int]]:
    """For each bigram, its indices in `log_ratios`."""
    for at, (bigram, word) in enumerate(_ngrams(keys)):
        edited = any(edit.start <= at <= edit.end for edit in edits)
        yield int(edited), 0 if bigram in known else 1 if word in known else 2

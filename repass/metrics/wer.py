"""Word and character error rates, as jiwer counts them by default."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from repass.data.arrays import Floats
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import Marked, References
from repass.metrics import choices
from repass.metrics.base import Metric
from repass.metrics.inputs import check_consensus_depth, check_references, sign

_SPACES = re.compile(r"\s\s+")


class _ErrorRate(Metric):
    """Counts are the edits and the length of the first reference with the fewest edits."""

    higher_is_better = False
    bounds = (0, np.inf)
    _longest: tuple[int, str]  # how many units a segment may have

    def __init__(self, lowercase: bool = False) -> None:
        self.lowercase = lowercase

    @abstractmethod
    def _split(self, text: str) -> Sequence[str]:
        """The units that are edited."""

    def _units(self, texts: Sequence[str]) -> list[Sequence[str]]:
        units = [self._split(text.lower() if self.lowercase else text) for text in texts]
        check_lengths(map(len, units), *self._longest, self.name.upper())
        return units

    def signature(self, references: References) -> str:
        return sign(self.name, references, self.lowercase, normalize="none")

    def counts(self, nbest: NBest, references: References) -> Floats:
        check_references(nbest, references)
        texts = nbest.in_words().texts
        counts = np.empty((len(texts), 2))
        for segment, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
            counts[start:end] = self._closest(self._units(texts[start:end]), references[segment])
        return counts

    def _closest(self, units: Sequence[Sequence[str]], references: Sequence[str]) -> Floats:
        targets = self._units(references)
        edits = cdist(targets, units, scorer=Levenshtein.distance)
        lengths = np.array([len(target) for target in targets])
        return np.array([edits.min(axis=0), lengths[edits.argmin(axis=0)]], np.float64).T

    def score(self, totals: Floats) -> Floats:
        """With no reference words at all, each insertion is 100%, as in jiwer."""
        return np.asarray(100 * totals[..., 0] / np.maximum(totals[..., 1], 1))

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        """Expected edits, in percent of the segment's expected length.

        Unlike a mean of sentence rates, this ranks rows by the edits that the corpus rate adds up.
        An empty rival costs an edit a word, and does not outweigh the others by being short.
        """
        texts = nbest.in_words().texts
        check_consensus_depth(self.name, nbest)
        counts = np.empty((len(texts), 2))
        for start, end in pairwise(nbest.offsets.tolist()):
            units, weights = self._units(texts[start:end]), posterior[start:end]
            counts[start:end, 0] = cdist(units, units, scorer=Levenshtein.distance) @ weights
            counts[start:end, 1] = weights @ [len(rival) for rival in units]
        return self.score(counts)


class Wer(_ErrorRate):
    """Word error rate. As in jiwer, a lone tab or no-break space does not part two words."""

    name = "wer"
    _longest = (200_000, "words")

    def signature(self, references: References) -> str:
        marked = any(isinstance(own, Marked) for own in references)
        return super().signature(references) + "|alternatives:yes" * marked

    def _closest(self, units: Sequence[Sequence[str]], references: Sequence[str]) -> Floats:
        if not isinstance(references, Marked):
            return super()._closest(units, references)

        def split(text: str) -> Sequence[str]:
            return self._units([text])[0]

        sizes = [*map(len, units), *(choices.count_words(p, split) for p in references.parts)]
        check_lengths(sizes, choices.LONGEST, "words", "WER with alternatives")
        each = np.array([choices.closest_reading(p, units, split) for p in references.parts], float)
        return np.asarray(each[each[:, 0].argmin(axis=0), :, np.arange(len(units))])

    def _split(self, text: str) -> Sequence[str]:
        if text.isprintable():  # then its only white space is the plain space
            return text.split()
        return [word for word in _SPACES.sub(" ", text).strip().split(" ") if word]


class Cer(_ErrorRate):
    """Character error rate. Spaces count, except at the ends of a text."""

    name = "cer"
    _longest = (500_000, "characters")

    def _split(self, text: str) -> Sequence[str]:
        return text.strip()

"""Word, character and mixed error rates. On spaced text they equal jiwer's."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from repass.data.arrays import Floats
from repass.data.language import Language
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import Marked, References, has_choices
from repass.metrics import choices
from repass.metrics.base import LanguageMetric
from repass.metrics.inputs import check_consensus_depth, check_references, sign
from repass.metrics.tokenizers import Splitter, check_tokenizer, splitter, tokenizer_signature

Units = Callable[[Sequence[str]], list[Sequence[str]]]

LONGEST = 200_000  # words in a segment
_SPACES = re.compile(r"\s\s+")


class _ErrorRate(LanguageMetric):
    """Counts are the edits and the length of the first reference with the fewest edits.

    Args:
        lowercase: Ignore case.
    """

    higher_is_better = False
    bounds = (0, np.inf)
    for_speech = True
    _longest: tuple[int, str]  # how many units a segment may have

    def __init__(self, lowercase: bool = False, language: str | None = None) -> None:
        super().__init__(language)
        self.lowercase = lowercase

    @abstractmethod
    def _splitter(self, language: Language) -> tuple[Splitter, dict[str, str | bool]]:
        """The function from a text to the units that are edited, and how to sign that."""

    def _units(self, language: Language) -> Units:
        split, _ = self._splitter(language)

        def units(texts: Sequence[str]) -> list[Sequence[str]]:
            found = list(map(split, map(language.lower, texts) if self.lowercase else texts))
            check_lengths(map(len, found), *self._longest, self.name.upper())
            return found

        return units

    def signature(self, references: References) -> str:
        _, settings = self._splitter(self._language(references))
        return sign(self.name, references, self.lowercase, **settings, normalize="none")

    def counts(self, nbest: NBest, references: References) -> Floats:
        check_references(nbest, references)
        texts, units = nbest.in_words().texts, self._units(self._language(references, nbest))
        counts = np.empty((len(texts), 2))
        for segment, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
            counts[start:end] = self._closest(texts[start:end], references[segment], units)
        return counts

    def _closest(self, texts: Sequence[str], references: Sequence[str], units: Units) -> Floats:
        targets = units(references)
        edits = cdist(targets, units(texts), scorer=Levenshtein.distance)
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
        texts, split = nbest.in_words().texts, self._units(self.language or nbest.language)
        check_consensus_depth(self.name, nbest)
        counts = np.empty((len(texts), 2))
        for start, end in pairwise(nbest.offsets.tolist()):
            units, weights = split(texts[start:end]), posterior[start:end]
            counts[start:end, 0] = cdist(units, units, scorer=Levenshtein.distance) @ weights
            counts[start:end, 1] = weights @ [len(rival) for rival in units]
        return self.score(counts)


class Wer(_ErrorRate):
    """Word error rate. In a language without spaces, each character is a word.

    Args:
        tokenize: The tokeniser. By default, the language's.
    """

    name = "wer"
    splits_at_spaces = True
    _longest = (LONGEST, "words")

    def __init__(
        self, lowercase: bool = False, tokenize: str | None = None, language: str | None = None
    ) -> None:
        super().__init__(lowercase, language)
        check_tokenizer(tokenize)
        self.tokenize = tokenize

    def _splitter(self, language: Language) -> tuple[Splitter, dict[str, str | bool]]:
        name = self.tokenize or ("none" if language.spaced else "mixed")
        if name == "none":
            return _split_at_spaces, {}
        return splitter(name), {"tok": tokenizer_signature(name)}

    def signature(self, references: References) -> str:
        marked = any(isinstance(own, Marked) and has_choices(own.parts) for own in references)
        return super().signature(references) + "|alternatives:yes" * marked

    def _closest(self, texts: Sequence[str], references: Sequence[str], units: Units) -> Floats:
        if not (isinstance(references, Marked) and has_choices(references.parts)):
            return super()._closest(texts, references, units)

        def split(text: str) -> Sequence[str]:
            return units([text])[0]

        words = units(texts)
        sizes = [*map(len, words), *(choices.count_words(p, split) for p in references.parts)]
        check_lengths(sizes, choices.LONGEST, "words", "WER with alternatives")
        each = np.array([choices.closest_reading(p, words, split) for p in references.parts], float)
        return np.asarray(each[each[:, 0].argmin(axis=0), :, np.arange(len(words))])


class Mer(Wer):
    """Mixed error rate, over Han characters and other words. It is not jiwer's MER."""

    name = "mer"

    def __init__(self, lowercase: bool = False, language: str | None = None) -> None:
        super().__init__(lowercase, "mixed", language)


class Cer(_ErrorRate):
    """Character error rate.

    Args:
        spaces: Count spaces. By default, only in languages that use them.
    """

    name = "cer"
    _longest = (500_000, "characters")

    def __init__(
        self, lowercase: bool = False, spaces: bool | None = None, language: str | None = None
    ) -> None:
        super().__init__(lowercase, language)
        self.spaces = spaces

    def _splitter(self, language: Language) -> tuple[Splitter, dict[str, str | bool]]:
        if language.spaced if self.spaces is None else self.spaces:
            return str.strip, {}
        return lambda text: "".join(text.replace("\u200b", "").split()), {"space": False}


def _split_at_spaces(text: str) -> list[str]:
    """As in jiwer, a lone tab or no-break space does not separate two words."""
    if text.isprintable():  # then its only white space is the plain space
        return text.split()
    return [word for word in _SPACES.sub(" ", text).strip().split(" ") if word]

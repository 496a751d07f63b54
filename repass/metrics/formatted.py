"""Scores of a transcript as it is read: with its case, its marks and its numbers as written."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.data.arrays import Floats
from repass.data.language import Language, split_unspaced
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References
from repass.metrics.base import LanguageMetric
from repass.metrics.inputs import against_best_reference, may_be_english, sign
from repass.metrics.normalized import NORMALIZERS
from repass.metrics.tokenizers import Splitter
from repass.metrics.wer import LONGEST, Wer

_UNSCORED = "!;:…！；："  # writers disagree too much on these
_TAG = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")  # such as <inaudible>
_FILLERS = ("uh", "um")
_TOKEN_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def scored_marks(language: Language) -> str:
    return ".,?。，？、" + language.full_stop + language.comma + language.question_mark


def formatted_tokens(text: str, language: Language, fillers: bool = False) -> list[str]:
    """Words as written, each followed by its last trailing full stop, comma or question mark.

    Trailing `!`, `;`, `:` and `…` are dropped.
    Tags are left out with their marks. So are English fillers and fragments, unless `fillers`.
    """
    words = text.split() if language.spaced else split_unspaced(text)
    split = partial(_split_word, scored_marks(language), not fillers and may_be_english(language))
    return list(chain.from_iterable(map(split, words)))


@lru_cache(1 << 16)
def _split_word(marks: str, fluent: bool, word: str) -> tuple[str, ...]:
    bare = word.rstrip(marks + _UNSCORED)
    if _TAG.fullmatch(bare) or (fluent and (bare.lower() in _FILLERS or bare.endswith("-"))):
        return ()
    trailing = [mark for mark in word[len(bare) :] if mark in marks]
    return (*filter(None, [bare]), *trailing[-1:])


class FormattedErrorRate(Wer):
    """Error rate over words as written, full stops, commas and question marks.

    Args:
        fillers: Count the English "uh", "um" and word fragments.
    """

    name = "formatted"

    def __init__(self, fillers: bool = False, language: str | None = None) -> None:
        super().__init__(language=language)
        self.fillers = fillers

    def _splitter(self, language: Language) -> tuple[Splitter, dict[str, str | bool]]:
        kept = self.fillers or not may_be_english(language)
        return partial(formatted_tokens, language=language, fillers=kept), {"fillers": kept}


class PunctuationF1(LanguageMetric):
    """F1 of full stops, commas and question marks.

    Counts are the marks that are right, those of the hypothesis and those of the reference.
    """

    name = "punctuation"
    bounds = (0, 100)
    for_speech = True

    def signature(self, references: References) -> str:
        return sign(self.name, references, True, normalize="none")

    def counts(self, nbest: NBest, references: References) -> Floats:
        language = self._language(references, nbest)
        marks = set(scored_marks(language))

        def split(text: str) -> tuple[list[str], list[str]]:
            """All marks are alike to the aligner, so that a wrong one still meets its place."""
            tokens = formatted_tokens(language.lower(text), language)
            check_lengths([len(tokens)], LONGEST, "words", "punctuation F1")
            return tokens, ["." if token in marks else token for token in tokens]

        def count(row: int, reference: tuple[list[str], list[str]]) -> Sequence[float]:
            (ours, our_keys), (theirs, their_keys) = split(texts[row]), reference
            right = sum(
                ours[a + at] in marks and ours[a + at] == theirs[b + at]
                for a, b, size in Levenshtein.editops(our_keys, their_keys).as_matching_blocks()
                for at in range(size)
            )
            return right, our_keys.count("."), their_keys.count(".")

        texts = nbest.in_words().texts
        return against_best_reference(nbest, references, split, count, self.gain)

    def score(self, totals: Floats) -> Floats:
        return np.asarray(200 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1))


class FigureRecall(LanguageMetric):
    """The share of the reference's numbers that the output has too.

    Counts are the figures found anywhere in the hypothesis, and all of the reference's. A figure is
    a token with a digit after Whisper's normaliser, so "twenty" matches "20". A bare 1 does not
    count, as "one" is seldom a number.
    """

    name = "figures"
    bounds = (0, 100)
    for_speech = True

    def signature(self, references: References) -> str:
        english = may_be_english(self._language(references))
        return sign(self.name, references, True, digits="whisper" if english else "as-written")

    def counts(self, nbest: NBest, references: References) -> Floats:
        language = self._language(references, nbest)

        def figures(text: str) -> Counter[str]:
            if may_be_english(language):
                found = _TOKEN_WITH_DIGIT.findall(NORMALIZERS["whisper"](text, language))
            else:
                found = _NUMBER.findall(text)
            return Counter(figure for figure in found if figure != "1")

        def count(row: int, theirs: Counter[str]) -> Sequence[float]:
            return (figures(texts[row]) & theirs).total(), theirs.total()

        texts = nbest.in_words().texts
        return against_best_reference(nbest, references, figures, count, self.gain)

    def score(self, totals: Floats) -> Floats:
        return np.asarray(100 * totals[..., 0] / np.maximum(totals[..., 1], 1))

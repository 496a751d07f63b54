"""A segment's first hypothesis as words that may be replaced, and what the others have instead."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from repass.correctors.sentences import Sentence, Unit
from repass.correctors.terms.lexicon import Lexicon
from repass.data.anchors import edit_operations
from repass.data.language import split_unspaced
from repass.data.nbest import SCORE, NBest
from repass.data.protected import protected_spans
from repass.data.word_details import CONFIDENCES, SPEAKERS, by_character, word_numbers
from repass.terms.phrases import Key

JOINED, PAUSE, BARRIER = range(3)  # what stands before a word: no term reaches over a barrier

_GAPS = dict.fromkeys(["", "-", "‐", "‑", "'", "’", "·", "・"], JOINED)
_GAPS |= dict.fromkeys([",", "."], PAUSE)
_NOTE = re.compile(r"\[[^][]{1,30}\]")
_CODE = re.compile(  # an identifier, a path or a file's name
    r"\b\w+_\w+|(?<![\w/<])[~.]*(?:/[\w.-]+)+|\b[\w-]{2,}\.[a-z]{2,4}\b", re.ASCII
)
_HINT = re.compile(r"[\[_/]|\.[a-z]")  # which most lines lack
_WIDEST = 8  # words; where hypotheses differ for longer, they say nothing about a term


class Line:
    def __init__(
        self, shares: Mapping[str, float], details: Mapping[str, Any], lexicon: Lexicon
    ) -> None:
        """`shares` has the probability of each distinct hypothesis, in the list's order."""
        self.text, self.lexicon, self._details = next(iter(shares)), lexicon, details
        self._others = list(shares.items())[1:]
        found = list(lexicon.find_words(_hidden(self.text)))
        self.places = [word.span() for word in found]
        self.words = tuple(lexicon.word_key(word[0]) for word in found)

    def written(self, start: int, end: int) -> str:
        return self.text[self.places[start][0] : self.places[end - 1][1]]

    def before(self, at: int) -> str:
        """What stands between a word and the one before it."""
        return self.text[self.places[at - 1][1] if at else 0 : self.places[at][0]]

    @cached_property
    def sentence(self) -> Sentence:
        places = enumerate(self.words)
        units = [Unit(self.before(at), self.written(at, at + 1), key) for at, key in places]
        return Sentence(units, self.text[self.places[-1][1] if units else 0 :])

    def follows_stop(self, at: int) -> bool:
        return not at or any(map(self.lexicon.language.ends_sentence, self.before(at).strip()))

    @cached_property
    def gaps(self) -> list[int]:
        befores = map(self.before, range(len(self.words)))
        gaps = [_GAPS.get(own.strip(" \u00a0"), BARRIER) for own in befores]
        if (speakers := self._per_word(SPEAKERS)) is not None:
            for at, (one, other) in enumerate(pairwise(speakers), 1):
                gaps[at] = gaps[at] if one == other else BARRIER
        return gaps

    @cached_property
    def confidences(self) -> list[float]:
        """NaN where the engine gave none."""
        given, size = self._per_word(CONFIDENCES), len(self.words)
        numbers = word_numbers({CONFIDENCES: given}, CONFIDENCES, size)
        return [number if 0 <= number <= 1 else math.nan for number in numbers]

    def _per_word(self, key: str) -> list[Any] | None:
        if key not in self._details:
            return None
        values, chunks = by_character(self.text, self._details)[key], split_unspaced(self.text)
        if not isinstance(values, list | tuple) or len(values) != len(chunks):
            return None
        starts = [0]
        for chunk in chunks:
            starts.append(self.text.index(chunk, starts[-1]) + len(chunk))
        return [values[bisect_right(starts, start) - 1] for start, _ in self.places]

    def spans(self, longest: int) -> Iterator[tuple[int, int, str]]:
        """Each run of words with no barrier inside, and the classes of its sounds."""
        sounds, gaps = [self.lexicon.sound(word).classes for word in self.words], self.gaps
        for start in range(len(sounds)):
            sound = ""
            for at in range(start, min(start + longest, len(sounds))):
                if at > start and gaps[at] == BARRIER:
                    break
                yield start, at + 1, (sound := sound + sounds[at])

    @cached_property
    def alternatives(self) -> dict[tuple[int, int, Key], float]:
        """The words that other hypotheses have for a span, with those hypotheses' share."""
        numbers, alternatives = dict[str, int](), dict[tuple[int, int, Key], float]()
        ours = [numbers.setdefault(word, len(numbers)) for word in self.words]
        for text, share in self._others:
            words = self.lexicon.key(_hidden(text))
            theirs = [numbers.setdefault(word, len(numbers)) for word in words]
            a = c = 0
            for b, d, size in edit_operations(ours, theirs).as_matching_blocks() if words else ():
                if a < b and max(b - a, d - c) <= _WIDEST:
                    alternatives[a, b, words[c:d]] = alternatives.get((a, b, words[c:d]), 0) + share
                a, c = b + size, d + size
        return alternatives

    @cached_property
    def doubts(self) -> list[float]:
        """For each word, the share of the hypotheses that lack it."""
        steps = [0.0] * (len(self.words) + 1)
        for (start, end, _), share in self.alternatives.items():
            steps[start] += share
            steps[end] -= share
        return list(accumulate(steps))

    @property
    def depth(self) -> int:
        return len(self._others) + 1


def lines_of(nbest: NBest, lexicon: Lexicon, even: bool) -> list[Line]:
    """Hypotheses count alike if `even`. Engines' scores have no common scale, so they are measured
    in the usual lead of a first hypothesis. Without scores, the ranks count."""
    behind = np.log1p(nbest.ranks) * (not even)
    if not even and (scores := nbest.features.get(SCORE)) is not None:
        gaps = np.nan_to_num(scores[nbest.offsets[nbest.segment_of]] - scores)
        leads = gaps[nbest.ranks == 1]
        if (leads > 0).any() and (leads >= 0).all():
            behind = (gaps / np.median(leads[leads > 0])).clip(0, 15)
    weights, lines = np.exp(-behind).tolist(), []
    for start, end in pairwise(nbest.offsets.tolist()):
        shares, total = dict[str, float](), sum(weights[start:end])
        for text, weight in zip(nbest.texts[start:end], weights[start:end], strict=True):
            shares[text] = shares.get(text, 0) + weight / total
        lines.append(Line(shares, nbest.details[start] if nbest.details else {}, lexicon))
    return lines


def _hidden(text: str) -> str:
    """Addresses, placeholders, tags, code and notes such as [music] are no words."""
    for start, end, _ in protected_spans(text):
        text = text[:start] + "\0" * (end - start) + text[end:]
    for pattern in (_NOTE, _CODE) if _HINT.search(text) else ():
        text = pattern.sub(lambda found: "\0" * len(found[0]), text)
    return text

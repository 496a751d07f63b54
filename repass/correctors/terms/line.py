"""A segment's first hypothesis as words that may be replaced, and what the others have instead."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from repass.correctors.terms.lexicon import Lexicon
from repass.data.anchors import edit_operations
from repass.data.language import split_unspaced
from repass.data.protected import protected_spans
from repass.data.word_details import CONFIDENCES, SPEAKERS, by_character, word_numbers
from repass.terms.phrases import Key

JOINED, PAUSE, BARRIER = range(3)  # what stands before a word: no term reaches over a barrier

_GAPS = dict.fromkeys(["", "-", "‐", "‑", "'", "’", "·", "・"], JOINED)
_GAPS |= dict.fromkeys([",", "."], PAUSE)
_NOTE = re.compile(r"\[[^][]{1,30}\]")
_WIDEST = 8  # words; where hypotheses differ for longer, they say nothing about a term


class Line:
    def __init__(
        self, texts: Sequence[str], details: Mapping[str, Any], lexicon: Lexicon, even: bool = False
    ) -> None:
        """The texts come best first. They count alike if `even`, and else by their rank alone,
        since engines' scores have no common scale."""
        self.text, self.lexicon, self._details = texts[0], lexicon, details
        self._others = list(texts[1:] if even else dict.fromkeys(texts))[1 - even :]
        self._even = even
        found = list(lexicon.find_words(_hidden(self.text)))
        self.places = [word.span() for word in found]
        self.words = tuple(lexicon.word_key(word[0]) for word in found)

    def written(self, start: int, end: int) -> str:
        return self.text[self.places[start][0] : self.places[end - 1][1]]

    def before(self, at: int) -> str:
        """What stands between a word and the one before it."""
        return self.text[self.places[at - 1][1] if at else 0 : self.places[at][0]]

    def opens_sentence(self, at: int) -> bool:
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
    def rivals(self) -> dict[tuple[int, int, Key], float]:
        """The words that other hypotheses have for a span, with those hypotheses' share."""
        shares = [1 if self._even else 1 / (rank + 1) for rank in range(len(self._others) + 1)]
        numbers, rivals = dict[str, int](), dict[tuple[int, int, Key], float]()
        ours, total = [numbers.setdefault(word, len(numbers)) for word in self.words], sum(shares)
        for text, share in zip(self._others, shares[1:], strict=True):
            words = self.lexicon.key(_hidden(text))
            theirs = [numbers.setdefault(word, len(numbers)) for word in words]
            a = c = 0
            for b, d, size in edit_operations(ours, theirs).as_matching_blocks() if words else ():
                if a < b and max(b - a, d - c) <= _WIDEST:
                    rivals[a, b, words[c:d]] = rivals.get((a, b, words[c:d]), 0) + share / total
                a, c = b + size, d + size
        return rivals

    @cached_property
    def doubts(self) -> list[float]:
        """For each word, the share of the hypotheses that lack it."""
        steps = [0.0] * (len(self.words) + 1)
        for (start, end, _), share in self.rivals.items():
            steps[start] += share
            steps[end] -= share
        return list(accumulate(steps))

    @property
    def depth(self) -> int:
        return len(self._others) + 1


def _hidden(text: str) -> str:
    """Addresses, placeholders, tags and notes such as [music] are no words."""
    for start, end, _ in protected_spans(text):
        text = text[:start] + "\0" * (end - start) + text[end:]
    return _NOTE.sub(lambda note: "\0" * len(note[0]), text) if "[" in text else text

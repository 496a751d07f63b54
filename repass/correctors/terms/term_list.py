"""A list of terms, and a search for those that a phrase sounds like."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from repass.correctors.terms.lexicon import Lexicon, Sound
from repass.data.form import detect_case
from repass.terms.phrases import Key, Phrases, spoken, written

_LONGEST = 12  # words in a term that can replace others
_RARE = 11.5  # the cost from which a word of a name is looked for alone
_CELLS = 1 << 22  # pairs that are compared at once


class Entry(NamedTuple):
    text: str  # as it is written
    key: Key
    said: Key  # one of its spoken forms, or the key again
    sound: Sound  # of that
    whole: Key  # the key of the listed term, of which this may be one word

    @property
    def is_part(self) -> bool:
        return self.key != self.whole


class TermList:
    def __init__(self, terms: Iterable[str], lexicon: Lexicon) -> None:
        entries: dict[tuple[Key, Key], Entry] = {}
        parts: list[Entry] = []
        for term in terms:
            key = lexicon.key(text := written(term))
            for said in (key, *map(lexicon.key, spoken(term))) if key else ():
                entries.setdefault((key, said), Entry(text, key, said, lexicon.sound_of(said), key))
            if 1 < len(key) <= 4 and lexicon.language.spaced:
                parts += _rare_words(text, key, lexicon)
        self.exact = {key: entry for (key, _), entry in reversed(entries.items())}
        self.size, self.phrases = len(self.exact), Phrases(self.exact)
        texts = [entry.text for entry in self.exact.values()]
        case = detect_case(" ".join(texts).split())
        abbreviations = case == "upper" and 2 * sum(len(text) > 5 for text in texts) < len(texts)
        self.shows_case = case not in ("lower", "upper") or abbreviations
        for part in parts:
            if self.exact.setdefault(part.key, part) is part:
                entries[part.key, part.key] = part
        usable = (e for e in entries.values() if len(e.said) <= _LONGEST and e.sound.classes)
        self.entries = sorted(usable, key=lambda entry: len(entry.sound.classes))
        self.longest = max((len(entry.said) for entry in self.entries), default=0)
        self._classes = [entry.sound.classes for entry in self.entries]
        # The more terms, the nearer one must be: some always come close by chance.
        self.least = 0.56 + 0.025 * math.log(max(self.size, 1))

    def nearest(self, sounds: Iterable[str]) -> dict[str, list[tuple[Entry, float]]]:
        """For those strings of classes that come near any: their best entries, with likenesses."""
        found: dict[str, list[tuple[Entry, float]]] = {}
        queries = sorted(set(sounds), key=lambda sound: (len(sound), sound))
        ratio, few = 2 / self.least - 1, len(queries) * len(self.entries) < _CELLS // 16
        for _, group in groupby(queries, lambda sound: few or len(sound)):
            own = list(group)
            first = bisect_left(self._classes, len(own[0]) / ratio, key=len)
            last = bisect_right(self._classes, len(own[-1]) * ratio, key=len)
            step = max(1, _CELLS // max(1, last - first))
            for at in range(0, len(own) if first < last else 0, step):
                self._compare(own[at : at + step], first, last, found)
        return found

    def _compare(
        self,
        sounds: Sequence[str],
        first: int,
        last: int,
        found: dict[str, list[tuple[Entry, float]]],
    ) -> None:
        scores = cdist(sounds, self._classes[first:last], scorer=Indel.normalized_similarity)
        floors = np.maximum(scores.max(axis=1, keepdims=True) - 0.1, self.least)
        rows, columns = np.divmod(np.flatnonzero(scores >= floors), last - first)
        likeness = scores[rows, columns]
        for at in np.lexsort((-likeness, rows)).tolist():
            if len(own := found.setdefault(sounds[rows[at]], [])) < 4:
                own.append((self.entries[first + columns[at]], float(likeness[at])))


def _rare_words(text: str, key: Key, lexicon: Lexicon) -> Iterable[Entry]:
    """People are mostly called by one of their names."""
    for word, own in zip(lexicon.find_words(text), key, strict=True):
        if len(own) > 2 and own.replace("'", "").isalpha() and lexicon.word_cost(own) >= _RARE:
            yield Entry(word[0], (own,), (own,), lexicon.sound(own), key)

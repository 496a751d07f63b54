"""Whether a new text has its segment's tags and placeholders, whole and in an attested order."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Bools, Floats, Ints
from repass.data.protected import (
    closed_tags,
    is_word_in_brackets,
    nests,
    protected_spans,
    split_protected,
    tag_side,
)
from repass.data.units import PROTECTED, fold
from repass.data.words import Words

_LONG = 500  # rows; a longer text is a recording, and its {breath} no placeholder

Markup = tuple[str, ...]  # the keys of a text's tags and placeholders


class MarkupCheck:
    """A hypothesis is `nested` if its tags nest. It is `sound` if it also has the source's tags and
    placeholders, or, failing that, those of most hypotheses. A new text must match a sound one.

    A bare tag that nothing closes, such as <unk> or [noise], is an ordinary word.
    """

    def __init__(
        self, words: Words, segments: Ints, weights: Floats, source: Sequence[str] | None = None
    ) -> None:
        """`segments` are offsets into the texts, and `weights` are the texts' votes."""
        self.nested, self.sound = np.ones(len(words), bool), np.ones(len(words), bool)
        self._counted: dict[int, set[str]] = {}
        self._allowed: dict[int, set[Markup]] = {}
        found = _protected_keys(words)
        for segment in np.unique(np.searchsorted(segments, list(found), "right") - 1).tolist():
            texts = range(segments[segment], segments[segment + 1])
            long = np.diff(words.offsets[texts.start : texts.stop + 1]).max() > _LONG
            if counted := _markup_among({key for text in texts for key in found[text]}, long):
                own = [tuple(key for key in found[text] if key in counted) for text in texts]
                spans = split_protected(source[segment])[1::2] if source else []
                keys = (fold(span, words.language) for span in spans)
                wanted = tuple(sorted(key for key in keys if key in counted))
                self.nested[texts] = nested = _find_nested(own, weights[texts])
                self.sound[texts] = sound = _find_sound(own, nested, weights[texts], wanted)
                self._counted[segment] = counted
                self._allowed[segment] = {own[at] for at in np.flatnonzero(sound).tolist()}

    def broken(self, new: Words, segment_of: Ints) -> Bools:
        """Which of some new texts fail. `segment_of` has each one's segment."""
        broken = np.zeros(len(new), bool)
        found = _protected_keys(new) if self._allowed else {}
        for text in np.flatnonzero(np.isin(segment_of, list(self._allowed))).tolist():
            segment = int(segment_of[text])
            own = tuple(key for key in found[text] if key in self._counted[segment])
            broken[text] = own not in self._allowed[segment]
        return broken


def _protected_keys(words: Words) -> dict[int, list[str]]:
    found = defaultdict(list)
    rows = np.flatnonzero(words.flags & PROTECTED)
    for text, key in zip(words.text_of[rows].tolist(), words.keys[rows].tolist(), strict=True):
        found[text].append(words.key_names[key])
    return found


def _markup_among(keys: set[str], long: bool) -> set[str]:
    closed, kinds = closed_tags(keys), ("tag",) if long else ("tag", "placeholder")
    marked = (key for key in keys if tag_side(key) or _kind(key) in kinds)
    return {key for key in marked if not is_word_in_brackets(key, closed)}


def _kind(key: str) -> str:
    return next((span.kind for span in protected_spans(key)), "")


def _find_nested(markups: Sequence[Markup], weights: Floats) -> Bools:
    """At least one hypothesis passes."""
    closed = closed_tags(key for own in markups for key in own)
    nested = np.array([nests(own, closed) for own in markups])
    if not any(markups[at] for at in np.flatnonzero(nested).tolist()):
        # Half a pair that most hypotheses have is the source's: it closes in another segment.
        shares = np.array([weights[[own == other for other in markups]].sum() for own in markups])
        nested |= (2 * shares > weights.sum()) | ~nested.any()
    return nested


def _find_sound(markups: Sequence[Markup], nested: Bools, weights: Floats, source: Markup) -> Bools:
    bags = [tuple(sorted(own)) for own in markups]
    votes: dict[Markup, float] = defaultdict(float)
    for at in np.flatnonzero(nested).tolist():
        votes[bags[at]] += weights[at]
    # Hypotheses that broke their tags still show that there should be some. So does a tie.
    bonus = weights[~nested].sum() + 1e-6 * weights.sum()
    best = max(votes, key=lambda bag: (bool(bag) and bag == source, votes[bag] + bonus * bool(bag)))
    return np.asarray(nested & [bag == best for bag in bags])

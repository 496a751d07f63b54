"""Inputs that lack punctuation, or are cut into words, brought into the style of the others.

The search takes marks and spaces along with the words, so such a system would vote on them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from repass.combine.formatting import find_unformatted, segmenting_spaces
from repass.combine.long_segments import project
from repass.combine.writer import Writer
from repass.data.arrays import Bools, Ints, offsets_of
from repass.data.language import HAN, KANA, pattern
from repass.data.protected import split_protected
from repass.data.units import CASED, MARK, SEPARATOR
from repass.data.words import NO_SPACE, Words

_SCRIPT_GAP = rf"(?<=[{HAN}{KANA}]) ?(?=[A-Za-z0-9])|(?<=[A-Za-z0-9]) ?(?=[{HAN}{KANA}])"


def in_common_style(words: Words, segments: Ints, system: Ints) -> Sequence[str] | None:
    """All the texts, or None if none changes. `system` numbers each text's system."""
    stray, markless = segmenting_spaces(words, system), find_unformatted(words, system).markless
    if not stray.any() and not markless.any():
        return None
    words = replace(words, spaces=np.where(stray, NO_SPACE, words.spaces))
    texts, bare = words.texts(), np.bincount(words.text_of, markless, len(words)) > 0
    changed, rows = [], []
    for first, end in pairwise(segments.tolist()):
        donors = [t for t in range(first, end) if not bare[t] and texts[t].strip()]
        for turn, text in enumerate(t for t in range(first, end) if bare[t] and donors):
            changed.append(text)
            rows.append(_with_marks_of(words, text, donors[turn % len(donors)], markless))
    if changed:
        uncased = replace(words, flags=words.flags & ~CASED)  # so that no word gets a capital
        written = Writer(uncased).write(np.concatenate(rows), offsets_of(list(map(len, rows))))
        for text, own in zip(changed, written, strict=True):
            texts[text] = own
    return texts


def evenly_spaced(text: str) -> str:
    """Some systems put spaces around Latin words and digits in Chinese or Japanese, and some do
    not. A text that mixes the two habits gets the one that it has more often."""
    if text.isascii() or not pattern(_SCRIPT_GAP).search(text):
        return text
    parts = split_protected(text)
    gaps = [gap for part in parts[::2] for gap in pattern(_SCRIPT_GAP).findall(part)]
    space = " " * (2 * gaps.count(" ") > len(gaps))
    parts[::2] = [pattern(_SCRIPT_GAP).sub(space, part) for part in parts[::2]]
    return "".join(parts)


def _with_marks_of(words: Words, text: int, donor: int, markless: Bools) -> Ints:
    """A text's rows, with the donor's commas and full stops after its `markless` words."""
    own, theirs = (np.arange(*words.offsets[at : at + 2]) for at in (text, donor))
    is_unit = words.flags[theirs] & MARK == 0
    positions, _ = project(words.keys[theirs[is_unit]].tolist(), words.keys[own].tolist())
    marks = words.flags[theirs] & SEPARATOR > 0
    places = positions[np.cumsum(is_unit)[marks]]
    wanted = (places > 0) & markless[own[places - 1]]
    return np.asarray(np.insert(own, places[wanted], theirs[marks][wanted]))

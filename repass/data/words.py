"""Texts as rows of units and marks, which compare by key and join back byte for byte."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, pairwise
from zlib import crc32

import numpy as np

from repass.data.arrays import Bools, Floats, Ids, Ints, group_of, offsets_of, take_groups
from repass.data.figures.english import OPTIONAL
from repass.data.figures.finding import find_figures, is_number, is_part
from repass.data.form import Form
from repass.data.language import Language, detect_language
from repass.data.marks import find_partners, flag_abbreviations, flag_quotes
from repass.data.protected import protected_spans
from repass.data.units import (
    CASED,
    FIGURE,
    IN_WORD,
    SEPARATOR,
    TRADITIONAL,
    UNSPACED,
    cut_chunk,
    fold,
)

NO_SPACE, ONE_SPACE = 0, 1  # the first two of `space_names`

_SPACED_TAG = re.compile(r"<!--|<[^<>]*\s")
_COLUMNS = ("spellings", "keys", "flags", "spaces", "starts", "ends", "confidences", "speakers")


@dataclass(frozen=True, eq=False)
class Words:
    """Text i has the rows from `offsets[i]` to `offsets[i + 1]`.

    A row is a unit (a word, a figure or a protected span), or a mark in the gap between two units.
    Columns of strings hold numbers into their `..._names`.
    """

    offsets: Ints
    spellings: Ids  # as written
    keys: Ids  # what is compared: see `units.fold`; for a figure, its value and unit
    flags: Ids  # the kind, and more: see units.py
    spaces: Ids  # the white space before the row
    tails: Ids  # for each text, the white space after its last row
    spelling_names: Sequence[str]
    key_names: Sequence[str]
    space_names: Sequence[str]
    language: Language
    # These come from `word_columns.with_details`. Each is empty if no row has a value.
    starts: Floats = field(default_factory=lambda: np.zeros(0))  # in seconds, or NaN
    ends: Floats = field(default_factory=lambda: np.zeros(0))
    confidences: Floats = field(default_factory=lambda: np.zeros(0))
    speakers: Ids = field(default_factory=lambda: np.zeros(0, np.int32))  # or -1
    speaker_names: Sequence[str] = ()

    def __len__(self) -> int:
        """The number of texts."""
        return len(self.offsets) - 1

    @cached_property
    def text_of(self) -> Ints:
        """Each row's text."""
        return group_of(self.offsets)

    @cached_property
    def partners(self) -> Ints:
        """For a quote, bracket or tag, the row of its other half; else -1."""
        return find_partners(self.flags, self.keys, self.key_names, self.offsets)

    @cached_property
    def follows(self) -> Bools:
        """Which rows are not the first of their text."""
        follows = np.ones(len(self.keys) + 1, bool)
        follows[self.offsets] = False
        return follows[:-1]

    @property
    def formatted(self) -> bool:
        """Whether any text has a capital, a comma or a stop."""
        return bool((self.flags & (SEPARATOR | CASED)).any())

    @property
    def touching(self) -> Bools:
        """Which rows follow another with no space between."""
        return np.asarray(self.follows & (self.spaces == NO_SPACE))

    def texts(self) -> list[str]:
        spaces = np.array(self.space_names, object)
        pieces = np.empty(2 * len(self.keys), object)
        pieces[::2] = spaces[self.spaces]
        pieces[1::2] = np.array(self.spelling_names, object)[self.spellings]
        listed, spans = pieces.tolist(), pairwise((2 * self.offsets).tolist())
        tails = spaces[self.tails].tolist()
        return ["".join(listed[a:b]) + tail for (a, b), tail in zip(spans, tails, strict=True)]

    def take(self, texts: Ints) -> "Words":
        """Some texts. All names keep their numbers."""
        return replace(self.of_rows(*take_groups(self.offsets, texts)), tails=self.tails[texts])

    def of_rows(self, rows: Ints, offsets: Ints) -> "Words":
        """New texts from any of these rows, each with the space before it, and no tails."""
        columns = {name: own[rows] for name in _COLUMNS if len(own := getattr(self, name))}
        return replace(self, offsets=offsets, tails=np.zeros(len(offsets) - 1, np.int32), **columns)


def split_words(
    texts: Sequence[str], form: Form | None = None, segments: Ints | None = None
) -> Words:
    """Cut texts into rows. An unspaced script has a row for each grapheme; see `join_graphemes`.

    The language is the form's, or else that of the texts' script. `segments` are offsets into the
    texts, for hypotheses that are to be combined: see `join_figures`.
    """
    return join_figures(split_tokens(texts, form), segments)


def split_tokens(texts: Sequence[str], form: Form | None = None) -> Words:
    """As `split_words`, but the words of a figure are still apart."""
    form = form or Form()
    language = Language.of(form.language) if form.language else detect_language(texts)
    distinct, space_names = _numbering(), _numbering(["", " "])
    which = np.array([distinct[text] for text in texts], np.int64)
    chunk_names, chunks, chunk_spaces, chunk_offsets, tails = _chunks(distinct, space_names)

    tokenized = form.punctuation in ("split", "none")
    cuts = [cut_chunk(chunk, tokenized, language) for chunk in chunk_names]
    names, key_names = _numbering(), _numbering()
    places, firsts = take_groups(offsets_of([len(tokens) for tokens, _ in cuts]), chunks)
    spellings = np.array([names[token] for own, _ in cuts for token in own], np.int32)[places]
    flags = np.array([flag for _, own in cuts for flag in own], np.int32)[places]
    keys = np.array([key_names[fold(name, language)] for name in names], np.int32)[spellings]
    spaces, offsets = np.zeros(len(keys), np.int32), firsts[chunk_offsets]
    spaces[firsts[:-1]] = chunk_spaces
    cased = np.array([text != text.lower() for text in distinct], bool)
    flags[cased[group_of(offsets)]] |= CASED

    all_names = list(names), list(key_names), list(space_names)
    words = Words(offsets, spellings, keys, flags, spaces, tails, *all_names, language)
    flag_abbreviations(flags, spellings, all_names[0], offsets)
    flag_quotes(flags, keys, all_names[1], spellings, all_names[0], words.touching, offsets)
    return words if len(distinct) == len(texts) else words.take(which)


def _numbering(names: Iterable[str] = ()) -> defaultdict[str, int]:
    """Looking up a new name gives it the next number."""
    known = {name: number for number, name in enumerate(names)}
    return defaultdict(count(len(known)).__next__, known)


def _chunks(
    texts: Iterable[str], space_names: defaultdict[str, int]
) -> tuple[list[str], Ints, Ids, Ints, Ids]:
    """Cut at white space: the distinct chunks; each chunk's number and the space before it; the
    texts' offsets and tails."""
    names = _numbering()
    chunks: list[int] = []
    odd_spaces: dict[int, int] = {}
    offsets, tails = [0], []
    for text in texts:
        own, tail = text.split(), NO_SPACE
        if " ".join(own) != text or "{" in text or ("<" in text and _SPACED_TAG.search(text)):
            own, spaces = _cut_at_spaces(text)
            *before, tail = map(space_names.__getitem__, spaces)
            odd_spaces.update(enumerate(before, len(chunks)))
        chunks += map(names.__getitem__, own)
        offsets.append(len(chunks))
        tails.append(tail)
    before_each = np.full(len(chunks) + 1, ONE_SPACE, np.int32)
    before_each[offsets] = NO_SPACE
    before_each[list(odd_spaces)] = list(odd_spaces.values())
    numbers, bounds = np.array(chunks, np.int64), np.array(offsets, np.int64)
    return list(names), numbers, before_each[:-1], bounds, np.array(tails, np.int32)


def _cut_at_spaces(text: str) -> tuple[list[str], list[str]]:
    """The chunks, and the spaces before each and after the last. Protected spans are not cut."""
    hidden = list(text)
    for start, end, _ in protected_spans(text):
        hidden[start:end] = "x" * (end - start)
    cuts = [at for found in re.finditer(r"\S+", "".join(hidden)) for at in found.span()]
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    return pieces[1::2], pieces[::2]


def join_figures(words: Words, segments: Ints | None = None, joined: Bools | None = None) -> Words:
    """Make each figure one row, in all texts or in those that `joined` names.

    With `segments`, figures in words stay apart in a segment whose texts have no digits and spell
    each value alike. Voting word by word can then repair a long figure that every text got wrong.
    """
    starts, ends, keys = _find_figures(words)
    if segments is not None and len(starts):
        joined = _differ_in_notation(words, starts, ends, keys, segments)
    if joined is not None:
        kept = np.flatnonzero(joined[words.text_of[starts]])
        starts, ends, keys = starts[kept], ends[kept], [keys[at] for at in kept.tolist()]
    return join_rows(words, starts, ends, keys, FIGURE)


def join_graphemes(words: Words) -> Words:
    """Make each word of an unspaced script one row. A figure of several characters stays a row."""
    single = np.array([len(name) == 1 for name in words.spelling_names], bool)[words.spellings]
    plain = (words.flags & FIGURE == 0) | single  # as is the 一 of 一起
    inner = np.r_[(words.flags & IN_WORD > 0) & plain & np.roll(plain, 1), False]
    starts = np.flatnonzero(~inner[:-1] & inner[1:])
    ends = np.flatnonzero(inner[:-1] & ~inner[1:]) + 1
    names = np.array(words.key_names, object)[words.keys].tolist()
    keys = ["".join(names[a:b]) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    return join_rows(words, starts, ends, keys, 0)


def _find_figures(words: Words) -> tuple[Ints, Ints, list[str]]:
    """Only runs of likely rows are parsed. Gives each figure's first row, its end and its key."""
    numbers = np.array([is_number(name) for name in words.key_names], bool)[words.keys]
    likely = numbers | np.array([is_part(name) for name in words.key_names], bool)[words.keys]
    inner = np.r_[False, likely[1:] & likely[:-1], False][: len(likely) + 1]
    inner[words.offsets] = False
    firsts, lasts = np.flatnonzero(likely & ~inner[:-1]), np.flatnonzero(likely & ~inner[1:]) + 1
    seen = offsets_of(numbers)
    kept = seen[lasts] > seen[firsts]
    rows = np.flatnonzero(likely)
    tokens = tuple(np.array(words.key_names, object)[words.keys[rows]].tolist())
    spaced = tuple((~words.touching[rows]).tolist())
    starts, ends, keys = [], [], []
    runs = firsts[kept], np.searchsorted(rows, firsts[kept]), np.searchsorted(rows, lasts[kept])
    for first, a, b in zip(*(each.tolist() for each in runs), strict=True):
        for start, end, key in find_figures(tokens[a:b], spaced[a:b], words.language):
            starts.append(first + start)
            ends.append(first + end)
            keys.append(key)
    return np.array(starts, np.int64), np.array(ends, np.int64), keys


def _differ_in_notation(
    words: Words, starts: Ints, ends: Ints, keys: Sequence[str], segments: Ints
) -> Bools:
    """For each text, whether its segment has a figure in digits, or one value in two wordings."""
    segment_of = group_of(segments)
    owners = segment_of[words.text_of[starts]]

    def total(of_key: Sequence[int]) -> Ints:
        sums = offsets_of(np.array(of_key, np.int64)[words.keys])
        return np.asarray(sums[ends] - sums[starts])

    digits = total([name[:1].isdecimal() for name in words.key_names])
    differ = np.bincount(owners, digits, len(segments) - 1) > 0
    wordings = total([crc32(name.encode()) * (name not in OPTIONAL) for name in words.key_names])
    seen: dict[tuple[int, str], int] = {}
    for segment, key, wording in zip(owners.tolist(), keys, wordings.tolist(), strict=True):
        differ[segment] |= seen.setdefault((segment, key), wording) != wording
    return np.asarray(differ[segment_of])


def join_rows(words: Words, starts: Ints, ends: Ints, keys: Sequence[str], kind: int) -> Words:
    """Each span of rows becomes one row with this key and kind. Details are to be added later."""
    if not len(starts):
        return words
    inner = np.zeros(len(words.keys) + 1, np.int64)
    inner[starts + 1] += 1
    inner[ends] -= 1
    rows = np.flatnonzero(inner.cumsum()[:-1] == 0)
    joined = words.of_rows(rows, np.searchsorted(rows, words.offsets))
    bounds = offsets_of(ends - starts)
    members = np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])
    spans = words.of_rows(members, bounds)
    spans.spaces[bounds[:-1]] = NO_SPACE
    names, key_names = _numbering(words.spelling_names), _numbering(words.key_names)
    at = np.searchsorted(rows, starts)
    joined.spellings[at] = [names[text] for text in spans.texts()]
    joined.keys[at] = [key_names[key] for key in keys]
    shared = np.bitwise_or.reduceat(spans.flags, bounds[:-1]) & (UNSPACED | TRADITIONAL | CASED)
    joined.flags[at] = kind | shared | (words.flags[starts] & IN_WORD)
    return replace(joined, tails=words.tails, spelling_names=list(names), key_names=list(key_names))

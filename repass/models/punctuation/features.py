"""What the CRF sees at each unit, as 64-bit hashes. Marks and spaces are never among it."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from repass.data.arrays import Ids, Ints, group_of, offsets_of
from repass.models.punctuation.hashing import KeyIndex, Keys, code, extended
from repass.models.punctuation.lexicon import Lexicon
from repass.models.punctuation.message import Message

CAREFUL, CASUAL, OUTSIDE = range(3)  # styles: fully punctuated, not so, and of another domain

# Stored models depend on these and on what each computes: a change needs a new format version.
# A template joins columns, each read at a distance: in units, or for `word` and `tag` in words.
TEMPLATES = [
    *["unit-2", "unit-1", "unit", "unit+1", "unit+2", "unit+3"],
    *["unit-2 unit-1", "unit-1 unit", "unit unit+1", "unit+1 unit+2", "unit+2 unit+3"],
    *["unit-2 unit-1 unit", "unit-1 unit unit+1", "unit unit+1 unit+2", "unit+1 unit+2 unit+3"],
    *["unit-1 unit+1", "unit unit+2", "echo", "echo unit", "echo+1"],
    *["before", "after", "before unit", "after unit", "after unit+1", "before after"],
    *["last unit", "first unit", "last after"],
    *["place", "place word", "place word+1", "place word-1", "place word word+1"],
    *["place word-1 word", "place tag", "place tag tag+1", "place tag-1 tag"],
    *["place tag-1 tag tag+1", "place tag tag+1 tag+2", "place word tag+1", "place tag word+1"],
    *["place tag-1 word", "place word+1 tag+2", "place tag+1 tag+2"],
    *["final unit", "final word", "final unit-1 unit", "final tag-1 word", "final before"],
    *["final first", "final first unit"],
    *["asked", "asked unit", "asked unit+1", "asked final", "asked final unit"],
    *["question asked", "question unit", "question final"],
    *["asks", "asks unit-1", "asks unit+1", "asks word-1", "asks word+1"],
    *["person", "person unit", "person final unit", "person asked final"],
    *["style", "style final", "style place", "style final unit"],
]
# Question words, A-not-A, and pronouns, whose effect reaches to the end of a clause.
_QUESTION = re.compile(
    "为什么|怎么样|什么时候|什么|怎么|怎样|多[少久长大远高]|干[嘛吗啥么]|难道|是否|如何|为何|何时"
    r"|还是|[哪啥咋谁几吗]|(\w)[不没]\1"
)
_PERSON = re.compile("[你您我咱]")
_TERM = re.compile(r"([a-z]+)([+-]\d)?")
_FAR = 8


@lru_cache(1 << 17)
def _shape(word: str) -> int:
    """Stands in for the part of speech of a word that the lexicon lacks, as in a spaced script."""
    return code("m" if word[0].isdigit() else "-" + word[-2:])


class Columns:
    """Facts about every unit of some messages, none of them empty."""

    def __init__(self, messages: Sequence[Message], styles: Ints, lexicon: Lexicon) -> None:
        self.offsets = offsets = offsets_of([len(message.units) for message in messages])
        line = group_of(offsets)
        outlines = [message.outline() for message in messages]
        texts = [unit for message in messages for unit in message.units]
        units = np.array(list(map(code, texts)), np.uint64)
        at = np.arange(len(units))
        after = offsets[line + 1] - 1 - at
        starts, words, tags = lexicon.cut(units, after)
        tags[tags == 0] = [_shape(texts[start]) for start in starts[tags == 0].tolist()]
        word_offsets = np.append(starts, len(units))
        self._word = group_of(word_offsets)
        self._lines = {"unit": line, "word": line[starts]}
        self._by_word = {"word": words, "tag": tags}
        question, asked = _latest(_QUESTION, outlines, offsets)
        person, since = _latest(_PERSON, outlines, offsets)
        listener = np.isin(person, [code("你"), code("您")])
        by_unit = {
            "unit": units,
            "first": units[offsets[line]],
            "last": units[offsets[line + 1] - 1],
            "before": np.minimum(at - offsets[line], _FAR),
            "after": np.minimum(after, _FAR),
            "final": after == 0,
            "place": (at == word_offsets[self._word])
            + 2 * (at + 1 == word_offsets[1:][self._word]),
            # Repeats around the unit, as in 看看 and in the question 去不去.
            "echo": sum(
                (_shifted(units, line, a) == _shifted(units, line, b)) << bit
                for bit, (a, b) in enumerate([(0, 1), (-1, 0), (-1, 1), (-2, 1)])
            ),
            "question": question,
            "asked": np.digitize(asked, [0, 1, 2, 3, 5, 8, 12]),
            "asks": asked == 0,
            "person": 2 * np.digitize(since, [0, 1, 3, 6, 10]) + listener,
            "style": styles[line],
        }
        self._terms = {name: np.asarray(column, np.uint64) for name, column in by_unit.items()}

    def _term(self, term: str) -> Keys:
        if term not in self._terms:
            name, distance = _TERM.findall(term)[0]
            if name in self._by_word:
                column = _shifted(self._by_word[name], self._lines["word"], int(distance or 0))
                self._terms[term] = column[self._word]
            else:
                self._terms[term] = _shifted(self._terms[name], self._lines["unit"], int(distance))
        return self._terms[term]

    def keys(self, template: str) -> Keys:
        """The template's feature at every unit."""
        keys = np.full(self.offsets[-1], zlib.crc32(template.encode()) << 32, np.uint64)
        for term in template.split():
            keys = extended(keys, self._term(term))
        return keys

    def rows(self, known: KeyIndex) -> Ids:
        """For each unit and template, the feature's position, or -1 if it is unknown."""
        return np.stack([known.rows(self.keys(template)) for template in TEMPLATES], axis=1)


def _latest(cue: re.Pattern[str], outlines: Sequence[str], offsets: Ints) -> tuple[Keys, Ints]:
    """For each unit, the latest cue in its line and how far back it ended; or else 0 and -1."""
    codes = np.zeros(offsets[-1], np.uint64)
    for outline, start in zip(outlines, offsets.tolist(), strict=False):
        for found in cue.finditer(outline):
            codes[start + found.end() - 1] = code("A-not-A" if found.lastindex else found[0])
    at = np.arange(len(codes))
    latest = np.maximum.accumulate(np.where(codes > 0, at, -1))
    in_line = latest >= offsets[group_of(offsets)]
    return np.where(in_line, codes[latest], np.uint64(0)), np.where(in_line, at - latest, -1)


def _shifted(column: Keys, line: Ints, distance: int) -> Keys:
    """The value that far ahead in the same line, or else 0."""
    at = np.arange(len(column)) + distance
    inside = np.clip(at, 0, len(column) - 1)
    return np.where((at == inside) & (line[inside] == line), column[inside], np.uint64(0))

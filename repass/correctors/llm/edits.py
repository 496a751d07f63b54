"""The words that a reply changes in a text, and the text with some of those changes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from repass.data.form import Case, Form
from repass.data.language import SENTENCE_MARKS, Language, pattern
from repass.data.units import MARK
from repass.data.word_changes import changed_runs
from repass.data.words import split_words

_ADDED = re.compile(r"(?<=\w)(?:[,.](?= |$)|[，。、](?=\w|$))")


class Unit(NamedTuple):
    gap: str  # the spaces and marks before it
    text: str
    key: str
    flags: int
    start: int  # in characters


class Edit(NamedTuple):
    """Units `a` to `b` of the original become units `c` to `d` of the reply."""

    a: int
    b: int
    c: int
    d: int

    @property
    def size(self) -> int:
        return max(self.b - self.a, self.d - self.c)


@dataclass(frozen=True)
class Text:
    text: str
    units: Sequence[Unit]  # its words and figures, and no marks
    tail: str

    @cached_property
    def keys(self) -> list[str]:
        return [unit.key for unit in self.units]

    def opens_sentence(self, at: int) -> bool:
        return at == 0 or bool(pattern(f'[{SENTENCE_MARKS}:"“„«]').search(self.units[at].gap))


def as_texts(texts: Sequence[str], language: Language) -> Iterator[Text]:
    """Where the language is unknown, English numbers are read, and do no harm in another."""
    words = split_words(texts, Form(language=language.code if language.script else "en"))
    for at, text in enumerate(texts):
        units, start, end = [], 0, 0
        for row in range(*words.offsets[at : at + 2]):
            spelling, flags = words.spelling_names[words.spellings[row]], int(words.flags[row])
            start += len(words.space_names[words.spaces[row]])
            if not flags & MARK:
                key = words.key_names[words.keys[row]]
                units.append(Unit(text[end:start], spelling, key, flags, start))
                end = start + len(spelling)
            start += len(spelling)
        yield Text(text, units, text[end:])


def edits_between(old: Text, new: Text) -> list[Edit]:
    return [Edit(*run) for run in changed_runs(old.keys, new.keys)]


def in_style(old: Text, new: Text, edits: Collection[Edit], case: Case, language: Language) -> str:
    """The reply itself if it is written much as the original is, and else `edited`."""
    own = edited(old, new, edits, "mixed", language)
    if own == new.text and case != "upper":
        return own
    if case != "mixed" or not (_ADDED.search(own) or old.tail.strip()):
        return edited(old, new, edits, case, language)
    changes = Levenshtein.editops(own, new.text)
    adds = all(  # only capitals, and commas or stops that follow a word
        new.text[each.dest_pos] == own[each.src_pos].upper()
        if each.tag == "replace"
        else each.tag == "insert" and _ADDED.match(new.text, each.dest_pos)
        for each in changes
    )
    return new.text if adds and len(changes) <= 2 + len(own) // 20 else own


def edited(
    old: Text, new: Text, edits: Iterable[Edit], case: Case | None, language: Language
) -> str:
    """The original's marks and spacing stay, and so does its `case` unless that is mixed."""
    gaps = [*(unit.gap for unit in old.units), old.tail]
    words = [unit.text for unit in old.units]
    for a, b, c, d in sorted(edits, reverse=True):
        added = [_in_case(new, at, old, a + at - c, case, language) for at in range(c, d)]
        if case == "mixed" and b < len(words) and old.opens_sentence(a) and (a == b or c == d):
            # Another word now opens the sentence.
            if a == b and d < len(new.units) and new.opens_sentence(c):
                words[b] = new.units[d].text if new.keys[d] == old.keys[b] else words[b]
            elif c == d and words[a][0].isupper():
                words[b] = language.capitalize(words[b])
        if not added:  # the gap that has a mark, or that is an end of the text, stays
            after = a > 0 and (b == len(words) or gaps[b].strip())
            gaps[a : b + 1] = [gaps[b if after else a]]
        elif b - a != d - c:
            inner = list(map(language.space_between, added, added[1:]))
            if a < b:
                gaps[a + 1 : b] = inner
            elif a == 0 or (a < len(words) and new.units[c].gap.strip()):
                gaps[a + 1 : a + 1] = [*inner, language.space_between(added[-1], words[a])]
            else:
                gaps[a:a] = [language.space_between(words[a - 1], added[0]), *inner]
        words[a:b] = added
    return "".join(gap + word for gap, word in zip(gaps, [*words, ""], strict=True))


def _in_case(new: Text, at: int, old: Text, place: int, case: Case | None, rules: Language) -> str:
    """The reply's word, to stand at this place of the original."""
    word = new.units[at].text.replace("’", "'") if "'" in old.text else new.units[at].text
    word = word.replace("'", "’") if "’" in old.text else word
    if case in ("lower", "upper"):
        return rules.lower(word) if case == "lower" else rules.upper(word)
    if place >= len(old.units):
        return word
    was_capital, shows_case = old.units[place].text[0].isupper(), not new.text.islower()
    if new.text.isupper() and not old.text.isupper():
        word, shows_case = rules.lower(word), False
    if was_capital and (old.opens_sentence(place) or not shows_case):
        return rules.capitalize(word) if word.islower() else word
    by_place = new.opens_sentence(at) and word[1:2].islower() and word[1:].islower()
    return rules.lower(word) if by_place and not was_capital else word

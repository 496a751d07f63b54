"""A reply beside all that is known of its segment, and whether it has a correction's shape."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from repass.correctors.sentences import Sentence, Unit
from repass.correctors.terms.lexicon import lexicon_of
from repass.data.language import Language, pattern
from repass.data.units import IN_WORD, TRADITIONAL
from repass.data.word_changes import changed_runs

FORBIDDEN = -8.0  # the gain of a change that no model's word alone is enough for

_COMMON = 6.2  # the cost in nats of the rarest function word
_LONG = 4  # words that no correction adds or drops in a row
_MARKUP = frozenset("[](){}<>*_`#/|~")  # of Markdown, glosses, alternatives and censored words


class Diff(NamedTuple):
    """The original's units from `a` to `b` stand where the reply has those from `c` to `d`."""

    a: int
    b: int
    c: int
    d: int

    @property
    def size(self) -> int:
        return max(self.b - self.a, self.d - self.c)


@dataclass(frozen=True)
class Known:
    """What is known of a segment before the model replies."""

    first: Sentence
    others: Sequence[Sentence]  # the segment's other hypotheses
    terms: Sequence[Sentence]
    source: Sentence | None
    language: Language

    @cached_property
    def texts(self) -> list[Sentence]:
        """The hypotheses and the source, which show how the segment may be written."""
        return [self.first, *self.others, *filter(None, [self.source])]

    def word_cost(self, unit: Unit) -> float:
        """Its rarity in nats. A text too short to show its language counts as English."""
        language = self.language if self.language.script else Language.of("en")
        return lexicon_of(language).word_cost(unit.key)

    def is_function_word(self, unit: Unit) -> bool:
        return self.word_cost(unit) <= _COMMON

    def has_new_markup(self, text: str) -> bool:
        seen = "".join(each.text for each in (*self.texts, *self.terms))
        return bool(_markup_in(text) - _markup_in(seen))


@dataclass(frozen=True)
class Reply:
    """A model's reply, and where its words differ from the first hypothesis."""

    text: Sentence
    known: Known

    @cached_property
    def diffs(self) -> list[Diff]:
        return [Diff(*run) for run in changed_runs(self.known.first.keys, self.text.keys)]

    def sides(self, diff: Diff) -> tuple[Sequence[Unit], Sequence[Unit]]:
        return self.known.first.units[diff.a : diff.b], self.text.units[diff.c : diff.d]

    def longer(self, diff: Diff) -> int:
        """By how many words it lengthens the text."""
        old, new = map(word_count, self.sides(diff))
        return new - old

    def is_remark_or_cut(self, diff: Diff, added: int) -> bool:
        """For an edit that adds so many words which nothing accounts for, or drops them."""
        old, new = self.known.first, self.text
        if diff.a > 0 and diff.b < len(old.units):
            return abs(added) >= _LONG
        gaps = [unit.gap for unit in new.units[max(diff.c, 1) : diff.d + 1]]
        set_apart = added > 0 and pattern(r"[^\s'’-]").search("".join(gaps))
        is_open = new.tail.strip() in ("", "...", "…", "……")
        stops_short = added < 0 < diff.a and is_open and old.tail.strip() != new.tail.strip()
        return bool(abs(added) > 1 or set_apart or stops_short)

    def is_term(self, diff: Diff) -> bool:
        return self._in_term(self.text, diff.c, diff.d)

    def drops_term(self, diff: Diff) -> bool:
        return self._in_term(self.known.first, diff.a, diff.b) and not self.is_term(diff)

    def _in_term(self, text: Sentence, start: int, end: int) -> bool:
        return start < end and any(
            has_run(text.keys[max(end - len(term.keys), 0) : start + len(term.keys)], term.keys)
            for term in self.known.terms
        )

    def has_other_script(self) -> bool:
        """Every accent is gone, or traditional characters became simplified, or the reverse."""
        accented = sum(not key.isascii() for key in self.known.first.keys)
        if accented > 1 and "".join(self.text.keys).isascii():
            return True
        old, new = (
            {(unit.key, bool(unit.flags & TRADITIONAL)) for unit in text.units}
            for text in (self.known.first, self.text)
        )
        return any((key, not is_traditional) in old for key, is_traditional in new - old)


def _markup_in(text: str) -> frozenset[str]:
    return _MARKUP.intersection(unicodedata.normalize("NFKC", text))


def word_count(units: Sequence[Unit]) -> int:
    """A unit of an unspaced script is only a character."""
    return sum(not (at and unit.flags & IN_WORD) for at, unit in enumerate(units))


def has_run(keys: Sequence[str], run: Sequence[str]) -> bool:
    return "\0".join(["", *run, ""]) in "\0".join(["", *keys, ""])

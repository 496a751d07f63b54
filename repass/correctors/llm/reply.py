"""A reply beside all that is known of its segment, and whether it has a correction's shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from repass.correctors.llm.edits import Edit, Text, Unit, edits_between
from repass.data.language import Language, pattern
from repass.data.units import IN_WORD, TRADITIONAL

FORBIDDEN = -8.0  # the gain of a change that no model's word alone is enough for

_LONG = 4  # words that no correction adds or drops in a row


@dataclass(frozen=True)
class Known:
    first: Text
    others: Sequence[Text]  # the segment's other hypotheses
    terms: Sequence[Text]
    source: Text | None
    confidences: Sequence[float]  # for each unit of `first`, or NaN
    language: Language


@dataclass(frozen=True)
class Reply:
    text: Text
    known: Known

    @cached_property
    def edits(self) -> list[Edit]:
        return edits_between(self.known.first, self.text)

    def sides(self, edit: Edit) -> tuple[Sequence[Unit], Sequence[Unit]]:
        return self.known.first.units[edit.a : edit.b], self.text.units[edit.c : edit.d]

    def longer(self, edit: Edit) -> int:
        """By how many words it lengthens the text."""
        old, new = map(word_count, self.sides(edit))
        return new - old

    def is_remark_or_cut(self, edit: Edit, added: int) -> bool:
        """For an edit that adds so many words which nothing accounts for, or drops them."""
        old, new = self.known.first, self.text
        if edit.a > 0 and edit.b < len(old.units):
            return abs(added) >= _LONG
        gaps = [unit.gap for unit in new.units[max(edit.c, 1) : edit.d + 1]]
        set_apart = added > 0 and pattern(r"[^\s'’-]").search("".join(gaps))
        stops_short = added < 0 < edit.a and old.tail.strip() and not new.tail.strip()
        return bool(abs(added) > 1 or set_apart or stops_short)

    def is_term(self, edit: Edit) -> bool:
        return self._in_term(self.text, edit.c, edit.d)

    def drops_term(self, edit: Edit) -> bool:
        return self._in_term(self.known.first, edit.a, edit.b) and not self.is_term(edit)

    def _in_term(self, text: Text, start: int, end: int) -> bool:
        return start < end and any(
            has_run(text.keys[max(end - len(term.keys), 0) : start + len(term.keys)], term.keys)
            for term in self.known.terms
        )

    def has_other_script(self) -> bool:
        """Traditional characters became simplified, or the reverse."""
        old, new = (
            {(unit.key, bool(unit.flags & TRADITIONAL)) for unit in text.units}
            for text in (self.known.first, self.text)
        )
        return any((key, not is_traditional) in old for key, is_traditional in new - old)


def word_count(units: Sequence[Unit]) -> int:
    """A unit of an unspaced script is only a character."""
    return sum(not (at and unit.flags & IN_WORD) for at, unit in enumerate(units))


def has_run(keys: Sequence[str], run: Sequence[str]) -> bool:
    return "\0".join(["", *run, ""]) in "\0".join(["", *keys, ""])

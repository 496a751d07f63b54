"""Making edits in a text, so that its case, marks and spacing stay as they were."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from repass.correctors.sentences import Edit, Sentence
from repass.data.form import Case, Form
from repass.data.language import Language, is_unspaced

_INITIALS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]\.?")
_GOES_ON = re.compile(r"\.(?:,| [a-z])")
_EDGES = re.compile(r"(\W*)(.*?)([^\w+#&]*)", re.DOTALL)
_NAME_START = re.compile(r"^(mc|[od]['’]|)(.)")
_PLAIN = ("", " ")  # gaps with no mark, line break or other spacing worth keeping


def spellings_in(sentences: Iterable[Sentence]) -> dict[str, str]:
    """How each key is most often written, where no mark or start of a text explains a capital."""
    counts = Counter(
        (unit.key, unit.text)
        for each in sentences
        for unit in each.units
        if unit.gap in (" ", ", ") or unit.text == unit.text.lower()
    )
    return dict(pair for pair, _ in reversed(counts.most_common()))


def case_of(text: str, form: Form) -> Case:
    """That of the whole list, or else of this text."""
    is_upper = text.isupper() and len(text.split()) > 1
    return form.case or ("lower" if text.islower() else "upper" if is_upper else "mixed")


@dataclass(frozen=True)
class Printer:
    """Prints a sentence with edits, whose new words are written as in the middle of a sentence.

    `spellings` has what is known of how keys are written there.
    """

    sentence: Sentence
    case: Case
    language: Language
    spellings: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, edits: Iterable[Edit], after_marks: Container[int] = ()) -> str:
        """The edits must not overlap. Words are inserted before the marks of their gap, except at
        the places `after_marks`."""
        units, gaps = self.sentence.units, list(self.sentence.gaps)
        words = [unit.text for unit in units]
        for start, end, given in reversed(sorted(edits, key=lambda edit: edit[:2])):  # noqa: C413
            new = [self._in_style(word) for word in given]
            leads = start < end or start == 0 or start in after_marks
            if leads and self._has_opening_capital(start):
                if start == end and words[end : end + 1] == [units[end].text]:
                    words[end] = self._in_style(self.spellings.get(units[end].key, words[end]))
                if new:
                    new[0] = self._capital(new[0])
                elif end < len(words):
                    words[end] = self._capital(words[end])
            before, after = "".join(words[start - 1 : start]), "".join(words[end : end + 1])
            old = [*gaps[start:end], self._gap_after(start, end, gaps[end])]
            if not new and (inner := self._comma_in_repeat(start, end)) is not None:
                old[inner] = " "
            own = self._gaps(old, before, new, after, start in after_marks)
            words[start:end] = _without_doubled_marks(new, own[0], own[-1])
            gaps[start : end + 1] = own
        return "".join(map(str.__add__, gaps, (*words, "")))

    def spelt(self, edit: Edit, cased: Container[int] = ()) -> Edit:
        """For new words whose case is not known, which are all but those at the places `cased`.

        Each gets its usual spelling, or else the case of the word that it replaces.
        """
        start, end, new = edit

        def spelling(at: int, word: str) -> str:
            if word in self.spellings:
                return self.spellings[word]
            place = start + int((at + 0.5) * (end - start) / len(new))
            is_name = len(new) <= 2 * (end - start) and self.has_name(place, place + 1)
            return self.as_name(word) if is_name or self._is_i(word) else word

        lower = self.language.lower
        words = (word if at in cased else spelling(at, lower(word)) for at, word in enumerate(new))
        return Edit(start, end, tuple(words))

    def has_name(self, start: int, end: int) -> bool:
        """Whether any of these words has a capital that its place does not explain."""
        units = enumerate(self.sentence.units[start:end], start)
        inner = (unit for at, unit in units if not self.sentence.opens_sentence(at))
        return any(unit.text[0].isupper() and not self._is_i(unit.key) for unit in inner)

    def as_name(self, word: str) -> str:
        """With a capital, or with two as in McKay and O'Neil."""
        return _NAME_START.sub(lambda m: m[1].title() + self.language.capitalize(m[2]), word)

    def _is_i(self, key: str) -> bool:
        return re.split("['’]", key)[0] == "i" and self.language.base in (None, "en")

    def _has_opening_capital(self, at: int) -> bool:
        units = self.sentence.units
        return at < len(units) and units[at].text[0].isupper() and self.sentence.opens_sentence(at)

    def _comma_in_repeat(self, start: int, end: int) -> int | None:
        """If these words are repeated beside them, as in "we, we": which end, 0 or -1, has the
        comma between the two."""
        keys, gaps = self.sentence.keys, self.sentence.gaps
        if keys[:start][start - end :] == keys[start:end] and gaps[start] == ", ":
            return 0
        return -1 if keys[end:][: end - start] == keys[start:end] and gaps[end] == ", " else None

    def _gap_after(self, start: int, end: int, gap: str) -> str:
        """Where initials such as "U.S." are replaced, their last stop stays only as a full stop."""
        units = self.sentence.units
        text = "".join(unit.gap + unit.text for unit in units[start:end])
        if not (text and _INITIALS.fullmatch(text, len(units[start].gap))):
            return gap
        after = units[end].text if end < len(units) else ""
        if not text.endswith("."):
            return gap[1:] if _GOES_ON.match(gap + after) else gap
        ends = not after or (after.istitle() and self.spellings.get(units[end].key, "").islower())
        return "." * (ends and self.case == "mixed" and not gap.strip()) + gap

    def _in_style(self, word: str) -> str:
        word = re.sub(r"(?<=\w)['’]", self._apostrophe or r"\g<0>", word)
        if self.case == "mixed":
            return word
        return self.language.lower(word) if self.case == "lower" else self.language.upper(word)

    @cached_property
    def _apostrophe(self) -> str | None:
        found = re.search(r"\w(['’])\w", self.sentence.text)
        return found[1] if found else None

    def _capital(self, words: str) -> str:
        is_plain = words.partition(" ")[0].islower()  # and not iPhone
        return self.language.capitalize(words) if is_plain else words

    def _gaps(
        self, old: Sequence[str], before: str, new: Sequence[str], after: str, after_marks: bool
    ) -> list[str]:
        """Those around and between the new words. `before` and `after` are their neighbours."""
        row = [before, *new, after]
        gaps = list(map(self.language.space_between, row, row[1:]))
        if len(old) == len(gaps):
            gaps = list(old)
        elif not new:
            gaps = [_remaining(old[0], old[-1], before, after)]
        elif len(old) > 1:
            gaps[0], gaps[-1] = old[0], old[-1]
        elif not before or after_marks or (not old[0] and after and not before[-1].isalnum()):
            gaps[0] = old[0]
        else:
            gaps[-1] = old[0]
        joins = map(_would_join, row, row[1:])
        return [gap or " " * joined for gap, joined in zip(gaps, joins, strict=True)]


def _remaining(left: str, right: str, before: str, after: str) -> str:
    """Of the gaps around deleted words, the one that stays."""
    if not (before and after):
        return right if before else left
    if left in _PLAIN and right in _PLAIN:
        return min(left, right)
    return right if left in _PLAIN or (left.strip() == "," and right.strip()) else left


def _would_join(left: str, right: str) -> bool:
    """Whether two words would read as one with no space between them, as $ and 5 would not."""
    return all(edge.isalnum() and not is_unspaced(edge) for edge in (left[-1:], right[:1]))


def _without_doubled_marks(new: Sequence[str], left: str, right: str) -> list[str]:
    """A word may have marks of its own, as ".NET" and "Yahoo!" have."""
    words = list(new)
    if words and (edges := _EDGES.fullmatch(words[0])) and edges[2] and left.endswith(edges[1]):
        words[0] = words[0].removeprefix(edges[1])
    if words and (edges := _EDGES.fullmatch(words[-1])) and edges[2]:
        if right.startswith(edges[3]):
            words[-1] = words[-1].removesuffix(edges[3])
        elif right.startswith((".", "!", "?")):
            words[-1] = words[-1].rstrip("!?")
    return words

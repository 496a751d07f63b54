"""Rev: JSON with `monologues` of `elements`, and `.nlp` with a token on each line."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from repass.data.files import PathLike
from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Alternative, Piece, Recordings, Unit
from repass.data.formats.shared.services import Keys, Service
from repass.data.formats.shared.timing import Word
from repass.data.language import Language
from repass.data.listing import Listing
from repass.errors import RepassError, excerpt, log, some

_KEYS = Keys(text=("value",), start=("ts",), end=("end_ts",))
_TAG = re.compile(r"(?:<[^<>]++>|\[[^][]++\]|(?=[.,?!;:]))(\W*+)")  # or a mark alone
_NOBODY = ("", "UU")  # the second is Speechmatics' label for an unknown speaker


class _Tagged(Recordings):
    """Rev's transcripts, which have tags among the words.

    Args:
        tags: Keep tags such as `<inaudible>`.
    """

    def __init__(self, *, by: Unit = "recording", tags: bool = False) -> None:
        super().__init__(by=by)
        self._tags = tags

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        listing = super().read(lines, path)
        note = [] if self._tags else ["texts: tags such as <inaudible> left out, unless tags=true"]
        return replace(listing, notes=[*listing.notes, *note])

    def _turn(self, tokens: Iterable[Word], speaker: str | None) -> Piece:
        """A tag's punctuation goes to the word before, if that has none."""
        words: list[Word] = []
        for token in tokens:
            if self._tags or token.text[0].isalnum() or not (tag := _TAG.fullmatch(token.text)):
                words.append(token)
            elif words and words[-1].text[-1].isalnum():
                words[-1] = words[-1]._replace(text=words[-1].text + tag[1])
        if not (text := " ".join([word.text for word in words])).isascii():
            text = Language().join(word.text for word in words)
        return Piece([Alternative(text, words)], speaker=speaker)


class Rev(_Tagged, Service):
    """Rev's JSON."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "monologues")

    def pieces(self, document: Node) -> list[Piece]:
        turns = document["monologues"].items()
        return [self._turn(_tokens(turn), turn.label("speaker")) for turn in turns]


def _tokens(monologue: Node) -> list[Word]:
    """Spaces and marks are elements too. A mark after a space opens the next word."""
    words: list[Word] = []
    between = ""
    for element in monologue["elements"].items():
        if element.label("type") == "punct":
            between += element["value"].raw()
        elif (word := _KEYS.word(element)).text:
            closing, _, opening = between.rpartition(" ") if words else ("", "", between)
            if words:
                closing, opening = (closing, opening) if " " in between else (between, "")
                words[-1] = words[-1]._replace(text=words[-1].text + closing.rstrip())
            words.append(word._replace(text=opening.lstrip() + word.text))
            between = ""
    return [*words[:-1], *(word._replace(text=word.text + between.rstrip()) for word in words[-1:])]


class Nlp(_Tagged):
    """Rev's `.nlp`, with a token on each line."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return re.match(r"(?i)\s*+token\s*+\|\s*+speaker\s*+\|", lines[0]) is not None

    def recordings(self, lines: Sequence[str], path: PathLike) -> Sequence[list[Piece]]:
        turns = groupby(_rows(lines, path), lambda word: word.speaker)
        return [[self._turn(words, speaker) for speaker, words in turns]]


def _rows(lines: Sequence[str], path: PathLike) -> Iterable[Word]:
    """The header names the columns, as Earnings-22 has more of them than Earnings-21."""
    rows = ((number, line.split("|")) for number, line in enumerate(lines, 1) if line.strip())
    header = [name.strip().lower() for name in next(rows)[1]]
    if header[0] != "token":
        raise RepassError("the header 'token|speaker|ts|endTs|...' is missing. Add it.", path, 1)
    names = ("speaker", "ts", "endts", "confidence", "prepunctuation", "punctuation")
    speaker, start, end, sure, before, after = (
        header.index(name) if name in header else -1 for name in names
    )
    blanks = [""] * (len(header) + 1)  # the last stands for any absent column
    odd, needed = [], max(speaker, end, after) + 1
    for number, cells in rows:
        if len(cells) < needed:
            cause = f"{len(cells)} fields, but the header has {len(header)}. Is the file cut off?"
            raise RepassError(cause, path, number)
        cells = [*map(str.strip, cells), *blanks]
        try:
            a, b, c = _number(cells[start]), _number(cells[end]), _number(cells[sure])
        except ValueError:  # in Rev's own references, a mark may have slipped into a time
            a = b = c = math.nan
            odd.append(number)
        if cells[0] or cells[after]:
            label = None if cells[speaker] in _NOBODY else cells[speaker]
            yield Word(cells[before] + cells[0] + cells[after], a, b, c, label)
    if 10 * len(odd) > len(lines):
        cause = f"{excerpt(lines[odd[0] - 1])} has a time or confidence that is no number."
        raise RepassError(f"{cause} Correct such lines.", path, odd[0])
    if odd:
        log.warning("%s: ignored the times on line %s, which are no numbers.", path, some(odd))


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if cell else math.nan

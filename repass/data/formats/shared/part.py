"""What a reader needs in order to read one part of a long file as though it were a file.

The parts are then compared, and if any was read otherwise than the first, the file is read whole.
So whatever a reader concludes from all of its lines must show in the list's columns or notes, or
pass through `choice`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from repass.data.form import Form, detect_form

T = TypeVar("T")


class OnlyWhole(Exception):
    """The file cannot be read in parts. The message says why, in words that follow "as"."""


@dataclass(frozen=True)
class Cuts:
    """Where a file may be cut. A format's method `cuts(first_lines, path)` gives this, or None."""

    # Given two neighbours among the lines that are not blank, and how many lines precede the
    # second: whether that one starts a segment. None if every line does.
    between: Callable[[str, str, int], bool] | None = None
    header: int = 0  # the file's first lines, which every part needs in front
    named: bool = False  # the ids are the file's own, so one might come again


@dataclass
class Part:
    numbers: Sequence[int]  # each line's, in the file
    start: int = 0  # how many segments come before
    after: str | None = None  # the id of the last of those
    last: bool = True
    choices: dict[str, object] = field(default_factory=dict)


_part: ContextVar[Part | None] = ContextVar("part", default=None)


@contextmanager
def reading_part(part: Part) -> Iterator[None]:
    token = _part.set(part)
    try:
        yield
    finally:
        _part.reset(token)


def this_part(lines: int = 0) -> Part:
    """The part being read. A whole file of so many lines is its own only part."""
    return _part.get() or Part(range(1, lines + 1))


def choice(what: str, chosen: T) -> T:
    """Record something that every part that speaks of it must conclude alike."""
    this_part().choices[what] = chosen
    return chosen


def whole_only(why: str) -> None:
    if _part.get() is not None:
        raise OnlyWhole(why)


def form_of(texts: Sequence[str]) -> Form:
    """A part's form is the file's, which is not known yet."""
    return detect_form(texts) if _part.get() is None else Form()


def positions(count: int) -> list[str]:
    """The ids of segments that have none of their own."""
    start = this_part().start
    return list(map(str, range(start, start + count)))

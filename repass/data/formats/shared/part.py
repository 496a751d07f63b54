"""The lines that a format's `read` is given: a whole file, or one part of a long one.

The parts of a file are compared, and if one was read differently from the first, the file is read
whole. So what a reader concludes from all of its lines must show in the list's columns or notes,
or be recorded with `Part.choose`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from repass.data.files import PathLike
from repass.errors import log

T = TypeVar("T")

OUT_OF_ORDER = "its segments are not in order"


class OnlyWhole(Exception):
    """The file cannot be read in parts. The message says why, in words that follow "as"."""


@dataclass(frozen=True)
class Cuts:
    """Where a file may be cut. A format's method `cuts(first_lines, path)` gives this, or None."""

    # Given two neighbours among the lines that are not blank, and how many lines precede the
    # second: whether the second starts a segment. None if every line does.
    between: Callable[[str, str, int], bool] | None = None
    header: int = 0  # the file's first lines, which every part needs in front
    named: bool = False  # the ids are the file's own, so one might come again


class Part(list[str]):
    """Lines, and where they stand in their file. By default they are all of it."""

    def __init__(self, lines: Iterable[str] = ()) -> None:
        super().__init__(lines)
        self.numbers: Sequence[int] = range(1, len(self) + 1)
        self.start = 0  # how many segments come before
        self.previous_id: str | None = None  # of the last of those
        self.last = True
        self.guessed = False  # whether the format was detected, not named
        self.choices: dict[str, object] = {}

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Part":
        return lines if isinstance(lines, cls) else cls(lines)

    def choose(self, what: str, chosen: T) -> T:
        """Record a conclusion on which all parts must agree."""
        self.choices[what] = chosen
        return chosen

    def require_whole(self, why: str) -> None:
        if self.start or not self.last:
            raise OnlyWhole(why)

    def positions(self, count: int) -> list[str]:
        """The ids of segments that have none of their own."""
        return list(map(str, range(self.start, self.start + count)))


def numbered(lines: Sequence[str], path: PathLike) -> tuple[list[int], list[str]]:
    """The numbers of the lines that are not blank, and those lines."""
    part = Part.of(lines)
    filled = [at for at, line in enumerate(lines) if line and not line.isspace()]
    if part.last and filled and (blank := len(lines) - 1 - filled[-1]):
        log.warning("%s: ignored %d blank lines at the end.", path, blank)
    return [part.numbers[at] for at in filled], [lines[at] for at in filled]


def with_numbers(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Every line, after its number in the file."""
    return zip(Part.of(lines).numbers, lines, strict=True)


def most(lines: Sequence[T], fits: Callable[[T], object]) -> bool:
    """Whether most lines fit. Detection allows a few damaged ones, so the reader can name them."""
    return sum(bool(fits(line)) for line in lines) * 2 > len(lines)

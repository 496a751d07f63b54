"""The lines of a file, as readers and detection want them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from repass.data.files import PathLike
from repass.data.formats.shared.part import this_part
from repass.errors import log

T = TypeVar("T")


def numbered(lines: Sequence[str], path: PathLike) -> tuple[list[int], list[str]]:
    """The lines that are not blank, with their numbers."""
    part = this_part(len(lines))
    filled = [at for at, line in enumerate(lines) if line and not line.isspace()]
    if part.last and filled and (blank := len(lines) - 1 - filled[-1]):
        log.warning("%s: ignored %d blank lines at the end.", path, blank)
    return [part.numbers[at] for at in filled], [lines[at] for at in filled]


def with_numbers(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Every line, after its number in the file."""
    return zip(this_part(len(lines)).numbers, lines, strict=True)


def most(lines: Sequence[T], fits: Callable[[T], object]) -> bool:
    """Detection lets a few lines be damaged, so that the reader can say which."""
    return sum(bool(fits(line)) for line in lines) * 2 > len(lines)

"""The one error that users see, and the channel for warnings."""

import difflib
import logging
import os
import re
from collections.abc import Iterable, Sized

log = logging.getLogger("repass")


class RepassError(Exception):
    """Bad input or usage. The message says where, what was found and what to do."""

    def __init__(
        self, cause: str, path: str | os.PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = place_of(path)
        if line is not None:
            place += f":{line}"
        super().__init__(cause if path is None else f"{place}: {cause}")
        self.line = line


class PartlyDone(RepassError):
    """A failure after some segments were finished. `done` is the result for the first of them."""

    def __init__(self, error: RepassError, done: Sized) -> None:
        super().__init__(str(error))
        self.done = done


class LineId(str):
    """The id of a segment whose file has no ids. It is the segment's position, from 0."""

    __slots__ = ()

    @property
    def line(self) -> int:
        return int(self) + 1


def segment_name(id: str) -> str:
    """A segment as messages name it. Lines count from 1, as in an editor and in the report."""
    return f"line {id.line}" if isinstance(id, LineId) else f"segment '{id}'"


def place_of(path: object) -> str:
    return "standard input" if str(path) == "-" else str(path)


def missing_extra(extra: str, purpose: str) -> RepassError:
    """The error for an optional dependency that is not installed."""
    return RepassError(f"{purpose} needs the '{extra}' extra: pip install 'repass[{extra}]'")


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice to a misspelt word, or else all of them."""
    known = list(choices)
    if nearest := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {some(known, 20)}." if known else "There is none to choose from."


def some(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def excerpt(text: str, limit: int = 40) -> str:
    """A user's text, quoted and short enough for a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def printable(text: str) -> str:
    """Users' ids and names reach the terminal, where a control character would act.

    So would Unicode's line breaks and changes of direction, and half a character cannot be written.
    """
    acting = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(acting, lambda found: repr(found[0])[1:-1], text)

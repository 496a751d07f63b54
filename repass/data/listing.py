"""What reading a file gives, and what a format must offer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from repass.data.files import PathLike
from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import LineId


@dataclass(frozen=True)
class Listing:
    """A list, with what its file held beside it."""

    nbest: NBest
    references: References | None = None
    absent: Sequence[str] = ()  # ids with no hypothesis, each kept as one empty one
    unescaped: bool = False  # Moses' escapes were undone, so they must be in its references too
    format: str = ""
    spec: str = ""  # a `--from` that reads another file in the same way, with no guess
    guessed: bool = False  # the format was detected, not named
    notes: Sequence[str] = ()  # what the reader did to scores and texts, for `repass info`
    start: int = 0  # for a shard, how many segments of the file come before it

    @property
    def keyed(self) -> bool:
        """Whether the ids are names of their own, rather than the positions 0, 1, 2, ..."""
        return any(name != str(at) for at, name in enumerate(self.nbest.ids, self.start))

    def with_line_ids(self) -> "Listing":
        """Ids that are only positions are marked, so that a message can name a segment's line."""
        if self.keyed:
            return self
        return replace(self, nbest=replace(self.nbest, ids=tuple(map(LineId, self.nbest.ids))))

    def part(self, first: int, last: int) -> "Listing":
        """The segments from `first`, and before `last`."""
        part = self.nbest.part(first, last)
        ids = set(part.ids if self.absent else ())
        return replace(
            self,
            nbest=part,
            references=self.references and self.references[first:last],
            absent=[name for name in self.absent if name in ids],
            start=self.start + first,
        )


def is_numbered(name: str) -> bool:
    """Whether an id is a number, by which segments can be put in order."""
    return name.isdecimal() and len(name) < 19


class Format(Protocol):
    """A format's options are its constructor's parameters. It may lack `write`, and may add:

    - `read_large(data, sample, path, part)`, a quicker way from the bytes, or else None;
    - `cuts(lines, path)`, if a long file can be read in parts: see formats/shared/part.py;
    - `write_shards(listings)`, if the first line depends on them all. They can be gone over twice;
    - `suffix`, if it can be written as a folder with such a file for each recording;
    - `original` and `filled`, if it is written as a copy of a file: see formats/shared/catalog.py;
    - `read_references(lines, path)` and `read_source`, for a file that is given as those;
    - `has_moses_escapes`, if its texts may have them, as a translation system's do;
    - `read_binary(path)`, if it is not text;
    - `recognizes_path(path)` and `read_path(path)`, if it is a folder or several files.
    """

    def recognizes(self, lines: Sequence[str]) -> bool:
        """Judge by a file's first lines that are not blank. There is at least one."""
        ...

    def read(self, lines: Sequence[str], path: PathLike) -> Listing: ...

    def write(self, listing: Listing) -> Iterable[str]: ...

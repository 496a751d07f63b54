"""Reading and writing a list some thousands of hypotheses at a time. See docs/formats.md."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from repass.data import detection
from repass.data.files import PathLike, encoded, is_stream, write_bytes
from repass.data.listing import Listing
from repass.data.reading import is_folder_output, read_joined, write_listing
from repass.data.streaming.disk import Spool
from repass.data.streaming.live import as_it_arrives
from repass.data.streaming.regrouping import regrouped, stacked
from repass.data.streaming.shards import ROWS as ROWS
from repass.data.streaming.shards import Shards as Shards
from repass.errors import place_of
from repass.messages import each_kind_once
from repass.progress import progress


@contextmanager
def open_shards(
    path: PathLike,
    format: str | None = None,
    *,
    references: Sequence[PathLike] = (),
    source: PathLike | None = None,
    locate: Callable[[str], Path] = Path,
) -> Iterator[Shards]:
    """The list of `read_listing`, with its errors and warnings, in bounded memory."""
    with progress(f"Reading {place_of(path)}"):
        shards = read_joined(path, detection.named(format, locate), references, source, cut=True)
    yield shards


def read_shards(
    path: PathLike,
    format: str | None = None,
    *,
    references: Sequence[PathLike] = (),
    source: PathLike | None = None,
    locate: Callable[[str], Path] = Path,
    rows: int = ROWS,
    live: bool = False,
) -> Iterator[Listing]:
    """As `open_shards(...).of(rows)`: all is read and checked before the first shard is given.

    But with `live`, a pipe with a segment on each line, and no file to be joined to it, is answered
    whenever no more input is waiting. The form is then that of the first texts, and `origin` and
    the sparse names are each shard's own.
    """
    if live and not references and source is None and is_pipe(path):
        if (
            copy := (yield from as_it_arrives(path, detection.named(format, locate), rows))
        ) is None:
            return
        path = copy
    with open_shards(path, format, references=references, source=source, locate=locate) as shards:
        yield from shards.of(rows)


def is_pipe(path: PathLike) -> bool:
    """Standard input may well be a file."""
    if str(path) != "-":
        return is_stream(path)
    try:
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError, AttributeError):
        return True


def cut(listing: Listing, rows: int = ROWS) -> Iterator[Listing]:
    """A list that is already in memory, in the shards that `read_shards` would give."""
    return regrouped([listing], rows)


def write_shards(
    listings: Iterable[Listing], path: PathLike, format: str, first_input: PathLike | None = None
) -> None:
    """A file appears only once all is written. A pipe gets each shard as it comes; but a table
    waits for the last, on which its header may depend."""
    writer, said = detection.named(format).format, set[object]()
    if is_folder_output(path, format) or hasattr(writer, "original"):
        return write_listing(stacked([*listings]), path, format, first_input)
    with write_bytes(path) as stream:
        if hasattr(writer, "write_shards"):
            stream.writelines(encoded(writer.write_shards(Spool([each] for each in listings))))
            return
        for listing in listings:
            with each_kind_once(said):
                stream.writelines(encoded(writer.write(listing)))
            if is_stream(path):
                stream.flush()

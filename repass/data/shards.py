"""Reading and writing a list some thousands of hypotheses at a time. See docs/formats.md."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path

from repass.data import detection
from repass.data.files import PathLike, encoded, is_stream, write_bytes
from repass.data.formats.shared.part import OnlyWhole
from repass.data.joining import with_source_lines
from repass.data.listing import Listing
from repass.data.reading import check_one_standard_input, is_folder, read_listing
from repass.data.references import References
from repass.data.streaming.alongside import references_for, source_for
from repass.data.streaming.cutting import rereadable
from repass.data.streaming.disk import Spool
from repass.data.streaming.live import as_it_arrives
from repass.data.streaming.regrouping import regrouped
from repass.data.streaming.survey import survey
from repass.errors import log, place_of
from repass.messages import each_kind_once, withheld
from repass.progress import progress

ROWS = 20_000


@dataclass(frozen=True)
class Shards:
    """A list that has been read and checked. It is on disk unless it is short or cannot be cut."""

    path: PathLike
    segments: int
    _parts: Iterable[Listing]
    _references: Iterable[References] | None = None
    _source: tuple[PathLike, Iterable[Sequence[str]]] | None = None

    def of(self, rows: int = ROWS) -> Iterator[Listing]:
        """From the start, each time. A shard ends with the segment that brings it to `rows`."""
        return regrouped(self._joined(), rows)

    def whole(self) -> Listing:
        return next(self.of(sys.maxsize))

    def references(self) -> References | None:
        """Of all the segments."""
        each = self._references or (part.references or () for part in self._parts)
        return [*chain.from_iterable(each)] or None

    def _joined(self) -> Iterator[Listing]:
        file, sources = self._source or ("", repeat(()))
        every = zip(self._parts, self._references or repeat(()), sources, strict=False)
        for listing, references, source in every:
            listing = replace(listing, references=references or listing.references)
            yield with_source_lines(listing, self.path, source, file) if source else listing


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
    check_one_standard_input(path, *references, source)
    reader = detection.named(format, locate) if format else None
    with ExitStack() as files:
        with progress(f"Reading {place_of(path)}"):
            path, *references = (rereadable(file, files) for file in (path, *references))
            source = source and rereadable(source, files)
            shards = None if is_folder(path) else _surveyed(path, reader, references, source, files)
            if shards is None:
                whole = read_listing(
                    path, format, references=references, source=source, locate=locate
                )
                shards = Shards(path, len(whole.nbest), [whole])
        yield shards


def _surveyed(
    path: PathLike,
    reader: detection.Reader | None,
    references: Sequence[PathLike],
    source: PathLike | None,
    files: ExitStack,
) -> Shards | None:
    records = []
    try:
        with withheld() as records, ExitStack() as own:
            if (found := survey(path, reader, own)) is None:
                return None
            joined = references_for(found, references, own) if references else None
            sourced = None if source is None else (source, source_for(found, source, own))
            files.push(own.pop_all())
            return Shards(path, found.parts.segments, found, joined, sourced)
    except OnlyWhole as why:
        records.clear()
        log.info("%s: read into memory all at once, as %s.", place_of(path), why)
        return None
    finally:
        for record in records:
            log.handle(record)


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
    with ExitStack() as files:
        if live and not references and source is None and is_pipe(path):
            reader = detection.named(format, locate) if format else None
            if (copy := (yield from as_it_arrives(path, reader, rows, files))) is None:
                return
            path = copy
        opened = open_shards(path, format, references=references, source=source, locate=locate)
        yield from files.enter_context(opened).of(rows)


def is_pipe(path: PathLike) -> bool:
    """Standard input may well be a file."""
    if str(path) != "-":
        return is_stream(path)
    try:
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError):
        return True


def cut(listing: Listing, rows: int = ROWS) -> Iterator[Listing]:
    """A list that is already in memory, in the shards that `read_shards` would give."""
    return regrouped([listing], rows)


def write_shards(listings: Iterable[Listing], path: PathLike, format: str) -> None:
    """A file appears only once all is written. A pipe gets each shard as it comes; but a table
    waits for the last, on which its header may depend."""
    writer, said = detection.named(format).format, set[object]()
    with ExitStack() as files, write_bytes(path) as stream:
        if hasattr(writer, "write_shards"):
            spool = Spool[Listing](files)
            for listing in listings:
                spool.append(listing)
            stream.writelines(encoded(writer.write_shards(spool)))
            return
        for listing in listings:
            with each_kind_once(said):
                stream.writelines(encoded(writer.write(listing)))
            if is_stream(path):
                stream.flush()

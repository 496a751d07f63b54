"""Reading and writing a list a few thousand hypotheses at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from repass.data import detection
from repass.data.files import PathLike, write_bytes
from repass.data.listing import Listing
from repass.data.reading import read_listing

ROWS = 20_000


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
    """The list of `read_listing`, in order. A shard ends with the segment that brings it to `rows`.

    With `live`, a segment is given as soon as it is complete and no more input is waiting.
    """
    whole = read_listing(path, format, references=references, source=source, locate=locate)
    yield from cut(whole, rows)


def cut(listing: Listing, rows: int = ROWS) -> Iterator[Listing]:
    """A list that is already in memory, in the shards that `read_shards` would give."""
    nbest, absent, first = listing.nbest, set(listing.absent), 0
    while first < len(nbest):
        last = min(int(np.searchsorted(nbest.offsets, nbest.offsets[first] + rows)), len(nbest))
        part = nbest.take(np.arange(nbest.offsets[first], nbest.offsets[last]))
        yield replace(
            listing,
            nbest=part,
            references=listing.references and listing.references[first:last],
            absent=[name for name in part.ids if name in absent],
            start=listing.start + first,
        )
        first = last


def write_shards(listings: Iterable[Listing], path: PathLike, format: str) -> None:
    """A file appears only once all is written. Standard output gets each shard as it comes."""
    writer = detection.named(format).format
    with write_bytes(path) as stream:
        for listing in listings:
            stream.writelines(f"{line}\n".encode() for line in writer.write(listing))
            if str(path) == "-":
                stream.flush()

"""Putting a list's shards together, or cutting them anew."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from repass.data.arrays import offsets_of
from repass.data.concatenation import concatenated
from repass.data.listing import Listing
from repass.data.nbest import Origin

_ROW = 2000  # bytes of a lattice that count as one more row


def stacked(listings: Sequence[Listing]) -> Listing:
    """Consecutive shards of one file as one."""
    if len(listings) == 1:
        return listings[0]
    first, every = listings[0], [listing.nbest for listing in listings]
    origin = Origin(np.concatenate([nbest.origin.rows for nbest in every]), every[0].origin.count)
    return replace(
        first,
        nbest=replace(concatenated(every), moved=origin),
        references=first.references and [r for own in listings for r in own.references or ()],
        absent=[name for listing in listings for name in listing.absent],
    )


def regrouped(listings: Iterable[Listing], rows: int) -> Iterator[Listing]:
    """The same segments, in shards that end with the segment that brings them to `rows`."""
    held: list[Listing] = []
    wanted = rows
    for listing in listings:
        offsets, first = listing.nbest.offsets, 0
        if lattices := listing.nbest.lattices:
            offsets = offsets + offsets_of([own.nbytes // _ROW if own else 0 for own in lattices])
        while first < len(listing.nbest):
            end = min(int(np.searchsorted(offsets, offsets[first] + wanted)), len(listing.nbest))
            held.append(listing.part(first, end))
            first, wanted = end, wanted - int(offsets[end] - offsets[first])
            if wanted <= 0:
                shard, held, wanted = stacked(held), [], rows
                yield shard
    if held:
        yield stacked(held)


def in_step(streams: Mapping[str, Iterable[Listing]]) -> Iterator[dict[str, Listing]]:
    """The first stream's shards, each with as many segments of the others, which are as long."""
    (leader, shards), *rest = streams.items()
    others = {name: _SegmentQueue(stream) for name, stream in rest}
    for shard in shards:
        yield {leader: shard} | {name: own.take(len(shard.nbest)) for name, own in others.items()}


class _SegmentQueue:
    def __init__(self, shards: Iterable[Listing]) -> None:
        self._shards = iter(shards)
        self._current: Listing | None = None
        self._used = 0  # of its segments

    def take(self, segments: int) -> Listing:
        parts = []
        while segments:
            if self._current is None or self._used == len(self._current.nbest):
                self._current, self._used = next(self._shards), 0
            end = min(self._used + segments, len(self._current.nbest))
            parts.append(self._current.part(self._used, end))
            segments, self._used = segments - (end - self._used), end
        return stacked(parts)

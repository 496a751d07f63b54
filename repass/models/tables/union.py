"""Every pair of several tables once, with what each table says of it, in bounded memory."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from repass.errors import RepassError, excerpt
from repass.models.tables.entries import BAR, Table
from repass.models.tables.spool import Record, SortedRuns, sorted_on_disk

# A record is two phrases, the holes, the table's number, and the rest of an `Entry`. With the bar
# after each phrase, records sort as `LC_ALL=C sort` sorts lines, which Moses' binarisers need.
_TABLE, _LINE, _SCORES, _LINKS, _COUNTS, _REST, _TARGET_COUNTS = range(3, 10)


class Pair(NamedTuple):
    """The last four have an item for each table, with zeros where it lacks the pair or phrase."""

    source: str
    target: str
    holes: str
    links: str  # these two are from the first table that has the pair
    rest: str
    scores: Sequence[Sequence[float]]
    found: Sequence[float]  # the pair's count, or 1 if counts are not used
    source_counts: Sequence[float]  # likewise
    target_counts: Sequence[float]  # empty if counts are not used


class Union:
    def __init__(self, tables: Sequence[Table], records: SortedRuns, counted: bool) -> None:
        self._tables, self._records, self._counted = tables, records, counted
        self.entries = records.size

    def pairs(self, sources: Container[str] | None = None) -> Iterator[Pair]:
        """In Moses' order; optionally only those of some source phrases."""
        absent, size = (0.0,) * self._tables[0].width, len(self._tables)
        for barred, group in groupby(self._records, itemgetter(0)):
            source = barred.removesuffix(BAR)
            if sources is not None and source not in sources:
                continue
            records, source_counts = list(group), [0.0] * size
            for record in records:
                source_counts[record[_TABLE]] = record[_COUNTS][1] if self._counted else 1.0
            for (target, holes), same in groupby(records, itemgetter(1, 2)):
                scores: list[Sequence[float]] = [absent] * size
                found, own = [0.0] * size, list(same)
                for at, record in enumerate(own):
                    if scores[record[_TABLE]] is not absent:
                        raise self._repeated(own[at - 1], record)
                    scores[record[_TABLE]] = record[_SCORES]
                    found[record[_TABLE]] = _pair_count(record) if self._counted else 1.0
                first = own[0]
                yield Pair(
                    *(source, target.removesuffix(BAR), holes, first[_LINKS], first[_REST]),
                    *(scores, found, source_counts, first[_TARGET_COUNTS]),
                )

    def _repeated(self, first: Record, again: Record) -> RepassError:
        pair = excerpt(again[0] + again[1].removesuffix(BAR))
        cause = f"{pair} is also on line {first[_LINE]}. Were two tables concatenated?"
        return RepassError(cause, self._tables[again[_TABLE]].path, again[_LINE])


@contextmanager
def unite(tables: Sequence[Table], counted: bool) -> Iterator[Union]:
    """Read and check the tables, whatever their order of lines."""
    records = _records(tables)
    with ExitStack() as stack:
        if counted:
            # A table that lacks a pair may still count its target, beside other sources.
            with sorted_on_disk(map(_target_first, records)) as by_target:
                complete = _with_target_counts(by_target, len(tables))
                by_source = stack.enter_context(sorted_on_disk(complete))
        else:
            by_source = stack.enter_context(sorted_on_disk(records))
        yield Union(tables, by_source, counted)


def _records(tables: Sequence[Table]) -> Iterator[Record]:
    for number, table in enumerate(tables):
        for entry in table:
            yield entry.source + BAR, entry.target + BAR, entry.holes, number, *entry[3:], ()


def _target_first(record: Record) -> Record:
    return record[1], record[0], *record[2:]


def _with_target_counts(by_target: Iterable[Record], size: int) -> Iterator[Record]:
    for target, group in groupby(by_target, itemgetter(0)):
        records, counts = list(group), [0.0] * size
        for record in records:
            counts[record[_TABLE]] = record[_COUNTS][0]
        for record in records:
            yield record[1], target, *record[2:_TARGET_COUNTS], tuple(counts)


def _pair_count(record: Record) -> float:
    """Older tables leave it out, and it follows from p(e|f)."""
    counts = record[_COUNTS]
    count: float = counts[2] if len(counts) > 2 else record[_SCORES][2] * counts[1]
    return count

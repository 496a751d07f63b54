"""The phrase pairs (Koehn et al., 2003) and rules (Chiang, 2007) of one aligned sentence pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

from repass.models.tables.entries import Link

# The limits of Moses' extract-rules. A rule also has two holes at most.
_SOURCE_SYMBOLS = 5
_HOLE_SOURCE_WORDS = 2


class Span(NamedTuple):
    """Source words `start` to `end`, and target words `first` to `stop`; the ends are excluded."""

    start: int
    end: int
    first: int
    stop: int


Extract = tuple[str, str, str]  # source, target, links


class SentencePair:
    def __init__(self, source: Sequence[str], target: Sequence[str], links: Sequence[Link]) -> None:
        self.source, self.target = source, target
        self._sources_of: list[list[int]] = [[] for _ in target]
        self._degrees = [0] * len(source)
        for s, t in sorted(set(links)):
            self._sources_of[t].append(s)
            self._degrees[s] += 1
        self._links_before = [0, *accumulate(self._degrees)]  # each source word

    def spans(self, longest: int) -> Iterator[Span]:
        """Every pair of spans with a link inside and none that leaves it."""
        for first in range(len(self.target)):
            inside: list[int] = []
            for stop in range(first + 1, min(first + longest, len(self.target)) + 1):
                inside += self._sources_of[stop - 1]
                if not inside:
                    continue
                low, high = min(inside), max(inside) + 1
                if self._links(low, high) == len(inside):
                    yield from (
                        Span(*own, first, stop) for own in self._widened(low, high, longest)
                    )

    def phrase_pairs(self, longest: int) -> Iterator[Extract]:
        for start, end, first, stop in self.spans(longest):
            linked = enumerate(self._sources_of[first:stop])
            links = " ".join([f"{s - start}-{t}" for t, own in linked for s in own])
            yield " ".join(self.source[start:end]), " ".join(self.target[first:stop]), links

    def rules(self, longest: int) -> dict[Extract, float]:
        """With fractional counts: the rules made of one phrase pair share a count of one."""
        spans = sorted(self.spans(longest))
        wide = [span for span in spans if span.end - span.start >= _HOLE_SOURCE_WORDS]
        counts: dict[Extract, float] = defaultdict(float)
        for span in spans:
            choices = list(self._holes(span, wide))
            for holes in choices:
                counts[self._rule(span, holes)] += 1 / len(choices)
        return counts

    def _links(self, start: int, end: int) -> int:
        return self._links_before[end] - self._links_before[start]

    def _widened(self, low: int, high: int, longest: int) -> Iterator[tuple[int, int]]:
        """A source span with any of the unaligned words beside it."""
        for start in range(low, max(high - longest, 0) - 1, -1):
            if start < low and self._degrees[start]:
                return
            for end in range(high, min(start + longest, len(self.source)) + 1):
                if end > high and self._degrees[end - 1]:
                    break
                yield start, end

    def _holes(self, span: Span, wide: Sequence[Span]) -> Iterator[tuple[Span, ...]]:
        """The sets of inner pairs that a rule may leave open. A linked word always remains."""
        start, end, first, stop = span
        surplus, links = end - start - _SOURCE_SYMBOLS, self._links(start, end)
        if surplus <= 0:
            yield ()
        inner = [  # each with the symbols that it saves, and the links that it takes
            (hole, hole.end - hole.start - 1, self._links(hole.start, hole.end))
            for hole in wide
            if start <= hole.start and hole.end <= end and first <= hole.first and hole.stop <= stop
        ]
        yield from ((hole,) for hole, saved, taken in inner if saved >= surplus and taken < links)
        for (one, saved, taken), (other, also_saved, also_taken) in combinations(inner, 2):
            if (
                one.end < other.start  # not side by side in the source
                and saved + also_saved >= surplus
                and taken + also_taken < links
                and (one.stop <= other.first or other.stop <= one.first)
            ):
                yield one, other

    def _rule(self, span: Span, holes: Sequence[Span]) -> Extract:
        source, s_at = _with_holes(self.source, span[:2], [hole[:2] for hole in holes])
        target, t_at = _with_holes(self.target, span[2:], [hole[2:] for hole in holes])
        open_links = {hole.first: [hole.start] for hole in holes}
        links = [
            f"{s_at[s]}-{place}"
            for t, place in t_at.items()
            for s in open_links.get(t, self._sources_of[t])
        ]
        return source, target, " ".join(links)


def _with_holes(
    words: Sequence[str], span: tuple[int, int], holes: Sequence[tuple[int, int]]
) -> tuple[str, dict[int, int]]:
    """One side of a rule, and the place in it of each remaining word and each hole's start."""
    ends, symbols, places = dict(holes), list[str](), {}
    at, end = span
    while at < end:
        places[at] = len(symbols)
        symbols.append("[X][X]" if at in ends else words[at])
        at = ends.get(at, at + 1)
    return " ".join([*symbols, "[X]"]), places

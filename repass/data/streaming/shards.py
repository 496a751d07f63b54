"""A list that has been read and checked, as a stream of parts that can be gone over many times."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TypeVar

from repass.data.files import PathLike
from repass.data.listing import Listing
from repass.data.references import References
from repass.data.streaming.regrouping import regrouped, stacked

T = TypeVar("T")

ROWS = 20_000

Step = Callable[[Iterable[Listing]], Iterable[Listing]]


@dataclass(frozen=True)
class Shards:
    """A long list is on disk. A short one, or one that cannot be cut, is one part in memory."""

    path: PathLike
    ids: Collection[str]
    _parts: Collection[Listing]
    _steps: tuple[Step, ...] = ()  # done to the parts on each pass

    @classmethod
    def holding(cls, listing: Listing, path: PathLike) -> "Shards":
        return cls(path, listing.nbest.ids, [listing])

    @property
    def segments(self) -> int:
        return len(self.ids)

    @cached_property
    def first(self) -> Listing:
        """The first part, which has the file's format, form and notes."""
        return next(self.parts())

    @cached_property
    def keyed(self) -> bool:
        """As `Listing.keyed`."""
        return any(name != str(at) for at, name in enumerate(self.ids, self.first.start))

    def parts(self) -> Iterator[Listing]:
        parts: Iterable[Listing] = self._parts
        for step in self._steps:
            parts = step(parts)
        return iter(parts)

    def of(self, rows: int = ROWS) -> Iterator[Listing]:
        """The shards from the start. Each ends with the segment that brings it to `rows` rows."""
        return regrouped(self.parts(), rows)

    def whole(self) -> Listing:
        return stacked([*self.parts()])

    def references(self) -> References | None:
        """Of all the segments."""
        return [own for part in self.parts() for own in part.references or ()] or None

    def map(self, step: Step) -> "Shards":
        """With the parts changed, but not their ids. A list in memory is changed at once."""
        if len(self._parts) == 1:
            return replace(self, _parts=[*step(self._parts)])
        return replace(self, _steps=(*self._steps, step))

    def attach(self, values: Iterable[T], put: Callable[[Listing, list[T]], Listing]) -> "Shards":
        """The shards after `put(part, its values)`. There is one value for each segment."""

        def step(parts: Iterable[Listing]) -> Iterator[Listing]:
            rest = iter(values)
            return (put(part, [*islice(rest, len(part.nbest))]) for part in parts)

        return self.map(step)

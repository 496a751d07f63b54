"""What the readers of lattices share: words that are none, and lattices as a list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from repass.data.files import PathLike, is_stream
from repass.data.lattice.graph import Lattice
from repass.data.lattice.paths import as_list
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, log, some

PATHS = 10  # of each lattice, which become the list's rows
SUFFIXES = (".slf", ".lat", ".fst", ".plf", ".cnet", ".cn", ".mesh", ".npy", ".npz")
_ENDINGS = re.compile(rf"(?i)({'|'.join(map(re.escape, SUFFIXES))})?(\.txt)?(\.gz|\.xz|\.bz2)?$")

# Empty arcs, the ends of the sentence and pauses, as the toolkits write them.
_NO_WORDS = frozenset(
    "<eps> <epsilon> *EPS* *DELETE* !NULL !null <s> </s> !ENTER !EXIT !SENT_START !SENT_END"  # noqa: SIM905
    " <sil> -pau- #0".split()
)


def spoken(word: str) -> str:
    return "" if word in _NO_WORDS else word


def file_id(path: PathLike) -> str:
    """For a lattice that has no id of its own."""
    return "0" if is_stream(path) else _ENDINGS.sub("", Path(path).name, count=1)


def first_factor(word: str) -> str:
    """Of Moses' `word|POS`."""
    return word.partition("|")[0] or word


@dataclass
class Arcs:
    """A lattice's arcs, as a reader finds them."""

    names: Sequence[str] = (SCORE,)
    sources: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    scores: list[Sequence[float]] = field(default_factory=list)
    times: list[tuple[float, float]] = field(default_factory=list)
    _inner: int = -1  # the last node made inside a phrase; -1 itself is free for the reader

    def add(
        self,
        source: int,
        target: int,
        phrase: str,
        scores: Sequence[float],
        times: tuple[float, float] | None = None,
    ) -> None:
        """A phrase becomes an arc for each word. They share its time; the first has its scores."""
        words = phrase.split() or [""]
        for at, word in enumerate(words, 1):
            self._inner -= at < len(words)
            self.sources.append(source)
            self.targets.append(source := self._inner if at < len(words) else target)
            self.words.append(spoken(word))
            self.scores.append(scores if at == 1 else [0.0] * len(scores))
            if times:
                step = (times[1] - times[0]) / len(words)
                self.times.append((times[0] + (at - 1) * step, times[0] + at * step))

    def lattice(self, start: int, end: int) -> Lattice:
        table = np.array(self.scores, np.float64).reshape(-1, len(self.names))
        timed = self.words and len(self.times) == len(self.words) and np.isfinite(self.times).all()
        return Lattice.from_arcs(
            self.sources,
            self.targets,
            np.arange(len(self.words)),
            self.words,
            dict(zip(self.names, table.T, strict=True)),
            self.times if timed else None,
            start=start,
            end=end if self.words else start,
        )


@contextmanager
def reading(name: str, lattices: Mapping[str, object], path: PathLike, line: int) -> Iterator[None]:
    """Around the making of a lattice, to say which one has a fault."""
    if name in lattices:
        raise RepassError(f"the id '{name}' occurs again. Were two runs joined?", path, line)
    try:
        yield
    except RepassError as error:
        if error.line is not None:
            raise
        cause = f"the lattice '{name}' cannot be used: {error}."
        raise RepassError(f"{cause} Is the file whole, and a decoder's?", path, line) from None


def listed(lattices: Mapping[str, Lattice], count: int, path: PathLike, *notes: str) -> Listing:
    if count < 1:
        raise RepassError(f"nbest is {count}. Ask for at least one path.", path)
    if not lattices:
        raise RepassError("no lattices in this file. Did the step that writes it fail?", path)
    if empty := [name for name, own in lattices.items() if len(own.words) == 1]:
        log.warning("%s: empty lattices: %s. Each gets an empty output line.", path, some(empty))
    notes = (*notes, f"hypotheses: each lattice's {count} best distinct paths (nbest={count})")
    return Listing(as_list([*lattices], [*lattices.values()], count), notes=notes)

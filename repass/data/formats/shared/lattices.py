"""What the readers of lattices share: words that are none, and lattices as a list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from repass.data.files import COMPRESSED, PathLike, is_stream
from repass.data.formats.shared.segments import repeated_id
from repass.data.lattice.graph import Lattice
from repass.data.lattice.paths import as_list
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, log, some

PATHS = 10  # of each lattice, which become the list's rows
SUFFIXES = (".slf", ".lat", ".fst", ".plf", ".cnet", ".cn", ".mesh", ".npy", ".npz")
_ENDINGS = re.compile(rf"(?i)({'|'.join(map(re.escape, SUFFIXES))})?(\.txt)?{COMPRESSED}$")

Span = tuple[float, float]  # a start and an end
UNTIMED = (np.nan, np.nan)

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
    rows: list[tuple[int, int, str, Sequence[float], Span]] = field(default_factory=list)
    _inner: int = -1  # the last node made inside a phrase; -1 itself is free for the reader

    def add(
        self, source: int, target: int, phrase: str, scores: Sequence[float], span: Span = UNTIMED
    ) -> None:
        """A phrase becomes an arc for each word. They share its time; the first has its scores."""
        *firsts, last = phrase.split() or [""]
        start, step = span[0], (span[1] - span[0]) / (len(firsts) + 1)
        for word in firsts:
            self._inner -= 1
            self.rows.append((source, self._inner, word, scores, (start, start + step)))
            source, scores, start = self._inner, [0.0] * len(scores), start + step
        self.rows.append((source, target, last, scores, (start, span[1])))

    def lattice(self, start: int, end: int) -> Lattice:
        sources, targets, written, scores, spans = [*zip(*self.rows, strict=True)] or [()] * 5
        table, times = np.array(scores, np.float64).reshape(-1, len(self.names)), np.array(spans)
        labels = {word: at for at, word in enumerate(dict.fromkeys(written))}
        return Lattice.from_arcs(
            sources,
            targets,
            [*map(labels.__getitem__, written)],
            [*map(spoken, labels)],
            dict(zip(self.names, table.T, strict=True)),
            times if self.rows and np.isfinite(times).all() else None,
            start=start,
            end=end if self.rows else start,
        )


@contextmanager
def reading(name: str, lattices: Mapping[str, object], path: PathLike, line: int) -> Iterator[None]:
    """Around the making of a lattice, to say which one has a fault."""
    if name in lattices:
        raise repeated_id(name, path, line)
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

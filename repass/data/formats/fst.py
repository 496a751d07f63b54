"""Lattices as OpenFst's text, and as Kaldi's text archives, which have the same lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints
from repass.data.files import PathLike, as_path, is_stream
from repass.data.formats import fst_scan
from repass.data.formats.fst_scan import ARC, BAD, BLANK, COMPACT, FINAL, KEY, Scanned, scan
from repass.data.formats.shared.lattices import PATHS, file_id, listed, reading, spoken
from repass.data.formats.shared.lookalikes import is_transducer
from repass.data.formats.shared.part import Cuts, Part, most
from repass.data.formats.shared.word_tables import word_table
from repass.data.lattice.graph import EMPTY, Lattice
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, excerpt, log

_KALDI_WEIGHT = re.compile(r"\d+\s.*[\de],[-+.\de]+(?:,[\d_]*)?\s*|\d+\s+\d,\d,?\s*")
_KEY = re.compile(r"[^\d\s]\S*\s*|\d+[^\d\s]\S*\s*|\d+ ")  # Kaldi writes a space after an id
_FRAMES = "frames"


class KaldiLattice:
    """Kaldi's lattices as a text archive, compact or not.

    Args:
        words: The word table; by default, `words.txt` beside the file.
        acoustic_scale: The weight of `ac` in `score`.
        frame_shift: Seconds in a frame.
        nbest: How many best paths are listed.
    """

    def __init__(
        self,
        *,
        words: Path | None = None,
        acoustic_scale: float = 0.1,
        frame_shift: float = 0.01,
        nbest: int = PATHS,
    ) -> None:
        self._table, self._scale, self._shift = words, acoustic_scale, frame_shift
        self._count = nbest

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_transducer(lines) and any(map(_KALDI_WEIGHT.fullmatch, lines))

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts(lambda earlier, line, before: bool(_KEY.fullmatch(line)), named=True)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._read("\n".join([*lines, ""]).encode(), path, Part.of(lines))

    def read_large(
        self, data: bytes, sample: Sequence[str], path: PathLike, part: Part
    ) -> Listing | None:
        return self._read(data, path, part) if data.isascii() and b"\0" not in data else None

    def _read(self, data: bytes, path: PathLike, part: Part) -> Listing:
        lines = scan(data, fst_scan.KALDI)
        lm, ac = 0.0 - lines.costs
        with np.errstate(invalid="ignore"):
            scores = {"ac": ac, "lm": lm, SCORE: lm + self._scale * ac, _FRAMES: lines.frames}
        compact = not (lines.kinds == ARC).any()
        lattices = {
            name: _timed(lattice if compact else _without_chains(lattice), self._shift)
            for name, lattice in _lattices(data, lines, scores, self._table, path, part)
        }
        # Kaldi ends each lattice with a blank line.
        if part.last and lines.kinds[-1] != BLANK and (cause := _unfinished(lines)):
            raise RepassError(cause, path, part.numbers[-1])
        notes = "ac, lm: costs, negated", f"score: lm + {self._scale:g} × ac"
        times = f"times: {self._shift:g} s a frame (frame_shift={self._shift:g})"
        return listed(lattices, self._count, path, *notes, times)


class Fst:
    """OpenFst's lattices, as `fstprint` writes them.

    A file has one lattice, or several that each follow an id. Weights are costs. A transducer's
    words are its output labels.

    Args:
        words: The word table; by default, `words.txt` beside the file.
        acceptor: Whether arcs have one label; by default, guessed.
        nbest: How many best paths are listed.
    """

    def __init__(
        self, *, words: Path | None = None, acceptor: bool | None = None, nbest: int = PATHS
    ) -> None:
        self._table, self._acceptor, self._count = words, acceptor, nbest

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_transducer(lines)

    cuts = KaldiLattice.cuts

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        part, data = Part.of(lines), "\n".join([*lines, ""]).encode()
        acceptor = _is_acceptor(lines, path) if self._acceptor is None else self._acceptor
        layout = fst_scan.ACCEPTOR if part.choose("the layout", acceptor) else fst_scan.TRANSDUCER
        found = scan(data, layout)
        scores = {SCORE: 0.0 - found.costs[0]}
        lattices = dict(_lattices(data, found, scores, self._table, path, part))
        if cause := _unfinished(found):  # but an FST that was not trimmed may have dead ends
            log.warning("%s: %s", path, cause)
        return listed(lattices, self._count, path, "score: costs, negated")


def _unfinished(lines: Scanned) -> str | None:
    """Why the last lattice seems to lack its last lines, if it does."""
    first = np.flatnonzero(lines.kinds == KEY).max(initial=-1) + 1
    kinds, sources, targets = lines.kinds[first:], lines.sources[first:], lines.targets[first:]
    lost = np.setdiff1d(targets[(kinds == ARC) | (kinds == COMPACT)], sources[kinds > KEY])
    if len(lost) or not len(kinds):
        cause = f"the state {lost[0]} of the last lattice" if len(lost) else "the last id"
        return f"{cause} has no lines of its own. Is the file cut off?"
    return None


def _is_acceptor(lines: Sequence[str], path: PathLike) -> bool:
    """A line of four fields ends in an acceptor's weight, or in a transducer's output label."""
    arcs = [fields for fields in map(str.split, lines) if len(fields) > 2]
    worded = [len(arc) > 3 and not re.fullmatch(r"[-+.\de]+|Infinity", arc[3]) for arc in arcs]
    if widths := {*map(len, arcs)} - {4}:
        return 5 not in widths and not most(worded, bool)
    if any(worded) or all(label == last for *_, label, last in arcs):
        return False
    if all(last.isdecimal() for *_, last in arcs):
        cause = "the arcs' fourth fields could be weights or output labels."
        raise RepassError(f"{cause} Say which: --from fst,acceptor=true or acceptor=false.", path)
    return True


def _lattices(
    data: bytes,
    lines: Scanned,
    scores: Mapping[str, Floats | Ints],
    table: Path | None,
    path: PathLike,
    part: Part,
) -> Iterator[tuple[str, Lattice]]:
    """A final state gets an empty arc to one end, which takes the place of its line."""

    def text(row: int) -> str:
        return data[slice(*lines.spans[row])].decode().strip()

    for row in np.flatnonzero(lines.kinds == BAD)[:1].tolist():
        cause = f"{excerpt(text(row))} is no arc, final state or id. Is the line cut off?"
        raise RepassError(cause, path, part.numbers[row])
    arcs = np.flatnonzero((lines.kinds == ARC) | (lines.kinds == COMPACT))
    _, firsts, own = np.unique(lines.codes[arcs], return_index=True, return_inverse=True)
    labels = np.zeros(len(lines.kinds), np.int64)
    labels[arcs] = own + 1
    written = {text(row): part.numbers[row] for row in arcs[firsts].tolist()}
    words = ["", *map(spoken, _words(written, table, path, part, _FRAMES in scores))]
    rows = np.flatnonzero(lines.kinds > KEY)
    keys = np.flatnonzero(lines.kinds == KEY).tolist()
    if len(rows) and (not keys or rows[0] < keys[0]):
        keys.insert(0, -1)
    seen: dict[str, None] = {}
    edges = pairwise([*np.searchsorted(rows, keys).tolist(), len(rows)])
    for key, (first, last) in zip(keys, edges, strict=True):
        name, own = text(key) if key >= 0 else file_id(path), rows[first:last]
        sources, targets = lines.sources[own], lines.targets[own]
        start, end = (sources[0], max(sources.max(), targets.max()) + 1) if len(own) else (0, 0)
        targets[lines.kinds[own] == FINAL] = end
        with reading(name, seen, path, part.numbers[max(key, 0)]):
            columns = {column: values[own] for column, values in scores.items()}
            found = Lattice.from_arcs(
                sources, targets, labels[own], words, columns, start=start, end=end
            )
        seen[name] = None
        yield name, found


def _words(
    labels: Mapping[str, int], table: Path | None, path: PathLike, part: Part, kaldi: bool
) -> Sequence[str]:
    """The labels, each with its line, are words already unless all are numbers."""
    if not labels or not part.choose("their labels", all(map(str.isdecimal, labels))):
        return [*labels]
    beside = () if is_stream(path) else sorted(as_path(path).parent.glob("words.txt*"))
    if table is None and (table := next(iter(beside), None)):
        log.info("%s: its words are numbered by %s, unless you give words=FILE.", path, table)
    if table is None:
        cause = "the words are numbers, and their table is missing. Name it, as in --from"
        raise RepassError(f"{cause} {'kaldi-lattice' if kaldi else 'fst'},words=words.txt.", path)
    words = word_table(table)
    for label in sorted(labels.keys() - words.keys() - {"0"}, key=labels.__getitem__)[:1]:
        cause = f"{table} has no word {label}. Give the table that was used in decoding."
        raise RepassError(cause, path, labels[label])
    # On an arc, 0 is the empty word, whatever the table calls it.
    return ["" if label == "0" else words[label] for label in labels]


def _without_chains(lattice: Lattice) -> Lattice:
    """A lattice that is not compact has an arc for each frame. Those of a word become one."""
    owners, targets = _chains(lattice.offsets, lattice.targets, lattice.labels)
    kept = np.flatnonzero(owners == np.arange(len(owners)))
    scores = {name: np.bincount(owners, column)[kept] for name, column in lattice.scores.items()}
    sources, labels, end = lattice.sources[kept], lattice.labels[kept], lattice.nodes - 1
    return Lattice.from_arcs(sources, targets[kept], labels, lattice.words, scores, end=end)


@kernel
def _chains(offsets: Ints, targets: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """For each arc, the first of its chain; and for that first, where the chain ends."""
    ways_in, way = np.full(len(offsets), 0), np.full(len(offsets), 0)
    owners, ends = np.arange(len(targets)), targets.copy()
    for node in range(len(offsets) - 1):
        for arc in range(offsets[node], offsets[node + 1]):
            if labels[arc] == EMPTY and ways_in[node] == offsets[node + 1] - offsets[node] == 1:
                owners[arc] = owners[way[node]]
                ends[owners[arc]] = targets[arc]
            ways_in[targets[arc]] += 1
            way[targets[arc]] = arc
    return owners, ends


def _timed(lattice: Lattice, shift: float) -> Lattice:
    """With the column of frames turned into times, if it has alignments."""
    scores = dict(lattice.scores)
    frames = scores.pop(_FRAMES)
    times = _times(lattice.offsets, lattice.targets, frames) * shift if frames.any() else None
    return replace(lattice, scores=scores, times=times)


@kernel
def _times(offsets: Ints, targets: Ints, frames: Floats) -> Floats:
    reached, times = np.full(len(offsets), 0.0), np.full((len(targets), 2), 0.0)
    for node in range(len(offsets) - 1):
        for arc in range(offsets[node], offsets[node + 1]):
            times[arc, 0] = reached[node]
            times[arc, 1] = reached[targets[arc]] = reached[node] + frames[arc]
    return times

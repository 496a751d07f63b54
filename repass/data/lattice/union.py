"""Several systems' lattices and lists for one segment, side by side in one lattice."""

from collections.abc import Mapping, Sequence

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.lattice.graph import EMPTY, Lattice
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import is_broken
from repass.data.word_details import DURATIONS, STARTS, word_array


def of_rows(nbest: NBest, rows: Sequence[int]) -> Lattice:
    """A path for each row, with its `score` and times. A row with a broken score is unlikely."""
    scores = nbest.features[SCORE][rows] if SCORE in nbest.features else np.zeros(len(rows))
    paths = [["", *nbest.texts[row].split()] for row in rows]
    offsets = offsets_of([*map(len, paths)])
    sources = np.arange(offsets[-1])
    targets, totals, times = sources + 1, np.zeros(len(sources)), np.full((len(sources), 2), np.nan)
    sources[offsets[:-1]], targets[offsets[1:] - 1] = 0, offsets[-1]
    totals[offsets[:-1]] = np.where(is_broken(scores), -1e9, scores)
    for row, first, path in zip(rows, offsets.tolist(), paths, strict=False):
        if nbest.details and STARTS in (own := nbest.details[row]):
            starts, lengths = (word_array(own, key, len(path) - 1) for key in (STARTS, DURATIONS))
            times[first + 1 : first + len(path)] = np.column_stack([starts, starts + lengths])
    words, labels = [word for path in paths for word in path], np.arange(len(sources))
    return Lattice.from_arcs(
        sources, targets, labels, words, {SCORE: totals}, times, end=offsets[-1]
    )


def union(lattices: Mapping[str, Lattice]) -> Lattice:
    """The start has an empty arc to each lattice, in their order.

    Each lattice's `score` is also a column with its name, which is 0 on the others' arcs.
    """
    every, count = [*lattices.values()], len(lattices)
    firsts = 1 + offsets_of([own.nodes for own in every])
    places, labels = {"": EMPTY}, [np.zeros(count, np.int64)]
    targets, times, sizes = [firsts[:-1]], [np.full((count, 2), np.nan)], [np.array([count])]
    for own, first in zip(every, firsts.tolist(), strict=False):  # each gets an arc to the end
        renamed = np.array([places.setdefault(word, len(places)) for word in own.words])
        labels += [renamed[own.labels], np.array([EMPTY])]
        targets += [own.targets + first, firsts[-1:]]
        sizes += [np.diff(own.offsets[:-1]), np.array([1])]
        untimed = np.full((len(own.targets) + 1, 2), np.nan)
        times += [untimed] if own.times is None else [own.times, untimed[:1]]
    scores = np.zeros((count, sum(map(len, targets))))
    for at, first in enumerate(count + offsets_of([len(own.targets) + 1 for own in every])[:-1]):
        scores[at, first : first + len(every[at].targets)] = every[at].scores[SCORE]
    columns = {SCORE: scores.sum(axis=0)} | dict(zip(map(column_of, lattices), scores, strict=True))
    offsets = offsets_of(np.concatenate([*sizes, [0]]))
    arcs = np.concatenate(targets), np.concatenate(labels)
    return Lattice(offsets, *arcs, tuple(places), columns, np.concatenate(times))


def column_of(system: str) -> str:
    return f"{SCORE}:{system}"


def systems_in(lattice: object) -> list[str]:
    """Those of a union, in order; none for anything else."""
    names, prefix = lattice.scores if isinstance(lattice, Lattice) else (), column_of("")
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def unions(
    nbest: NBest, systems: Sequence[str], given: Mapping[str, Sequence[object]]
) -> list[Lattice]:
    """For each segment. `systems` has each row's; one with no lattice `given` has just its rows."""
    found = []
    for segment in range(len(nbest)):
        rows: dict[str, list[int]] = {}
        for row in range(*nbest.offsets[segment : segment + 2]):
            rows.setdefault(systems[row], []).append(row)
        own = {name: given[name][segment] for name in rows if name in given}
        whole = {name: each for name, each in own.items() if isinstance(each, Lattice)}
        found.append(union({name: whole.get(name) or of_rows(nbest, rows[name]) for name in rows}))
    return found


def with_shares(lattice: Lattice, totals: Floats, shares: Sequence[float]) -> Floats:
    """A union's totals, such that all of each system's paths together have its share."""
    rest = _backward(lattice.offsets, lattice.targets, totals)[lattice.targets[: len(shares)]]
    return np.concatenate([np.log(np.maximum(shares, 1e-300)) - rest, totals[len(shares) :]])


@kernel
def _backward(offsets: Ints, targets: Ints, totals: Floats) -> Floats:
    """For each node, the log of the summed probabilities of the paths from it to the end."""
    rest = np.full(len(offsets) - 1, -np.inf)
    rest[-1] = 0.0
    for node in range(len(rest) - 2, -1, -1):
        for arc in range(offsets[node], offsets[node + 1]):
            rest[node] = np.logaddexp(rest[node], totals[arc] + rest[targets[arc]])
    return rest

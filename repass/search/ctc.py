"""CTC prefix beam search with features, for many recordings at once.

The kernel takes each recording on until the beam needs the score of a finished word. The features
then score all the words that are waited for, and the kernel goes on.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from repass.data.arrays import Floats, Ints, offsets_of, take_groups
from repass.data.lattice.frames import BLANK, SPACE, Frames
from repass.models.prefixes import Prefixes, letters_of
from repass.search import ctc_beam as kernels
from repass.search.beam import joint_keys
from repass.search.ctc_beam import CLOSED, DEPTH, FRAME, HISTORY, LENGTH, LOOKAHEAD, SYMBOL
from repass.search.steppers import Stepper


class Transcript(NamedTuple):
    text: str
    logprob: float  # summed over the alignments that stayed in the beam, however they spell it
    total: float  # its weighted sum with the features
    symbols: Ints  # of its likeliest spelling
    entered: Ints  # the frame at which each symbol entered the beam


def search_frames(
    frames: Sequence[Frames],
    steppers: Sequence[Stepper],
    weight: float,
    beam: int,
    threshold: float,
    count: int,
) -> list[list[Transcript]]:
    """For each recording, up to `count` texts, best first. All must have the same symbols.

    `weight` is that of the CTC log probability. Hypotheses that differ only in what no feature
    remembers have the same future, so just the best of them counts against the `beam`. If more
    than one text is wanted, as many of the others are kept besides.
    """
    search = _Search(frames, steppers, kernels.Limits(weight, threshold, beam, beam * (count > 1)))
    search.run()
    return search.results(count)


class _Search:
    """A history is a text of finished words, with its weighted score, key and states."""

    def __init__(
        self, frames: Sequence[Frames], steppers: Sequence[Stepper], limits: kernels.Limits
    ) -> None:
        self._steppers, self._limits, size = steppers, limits, len(frames)
        symbols, first = frames[0].symbols, dict[str, int]()
        self._letters = np.frombuffer("".join(symbols).encode("utf-32-le"), "<u4")
        self._spans = offsets_of(list(map(len, symbols)))
        self._symbols = kernels.Symbols(
            np.array(
                [-1 if s == BLANK else first.setdefault(s, at) for at, s in enumerate(symbols)]
            ),
            np.array([s.startswith(SPACE) for s in symbols]),
            np.array([s.endswith(SPACE) for s in symbols]),
            *letters_of([symbol.strip(SPACE) for symbol in symbols]),
        )
        self._logprobs = np.concatenate([each.logprobs for each in frames])
        self._bounds = offsets_of([len(each.logprobs) for each in frames])
        self._tries = _joined_tries(steppers, size)
        self._states = np.array([stepper.start for stepper in steppers], np.int64).reshape(-1, size)
        self._scores, self._keys = np.zeros(size), joint_keys(steppers, self._states)
        self._histories = size
        self._tree = np.zeros((1 << 16 | size, LOOKAHEAD + self._tries.roots.shape[1]), np.int64)
        self._tree[:size, HISTORY] = self._tree[:size, CLOSED] = np.arange(size)
        self._tree[:size, SYMBOL], self._tree[:size, LOOKAHEAD:] = -1, self._tries.roots[:, :, 0]
        self._tree[:size, kernels.HASH] = 1
        width = limits.beam + limits.spare
        self._beams = kernels.Beams(
            self._bounds[:-1].copy(),
            np.ones(size, np.int64),
            np.repeat(np.arange(size)[:, None], width, 1),
            np.tile([1.0, 0.0, 0.0], (size, width, 1)),
            np.zeros(size),
        )

    def run(self) -> None:
        used, fixed = len(self._beams.sizes), (self._logprobs, self._bounds, self._symbols)
        while (self._beams.frames < self._bounds[1:]).any():
            histories = self._scores, self._keys, bool(self._steppers)
            used, full, waiting = kernels.advance(
                *fixed, self._tries, self._limits, self._beams, self._tree, used, *histories
            )
            self._close(waiting)
            if full:
                self._tree = np.concatenate([self._tree, np.empty_like(self._tree)])

    def results(self, count: int) -> list[list[Transcript]]:
        beams, tree = self._beams, self._tree
        alive = np.arange(beams.nodes.shape[1]) < beams.sizes[:, None]
        nodes, masses = beams.nodes[alive], beams.values[alive][:, :2].sum(axis=1)
        self._close(nodes[tree[nodes, CLOSED] < 0])
        bonuses = self._scores[histories := tree[nodes, CLOSED]]
        for stepper, states in zip(self._steppers, self._states, strict=True):
            bonuses += stepper.end(states[histories])
        chain, starts, spelt = self._spelt(nodes, DEPTH)
        found = []
        for at, (first, last) in enumerate(pairwise(offsets_of(beams.sizes).tolist())):
            sums, rows = dict[str, float](), dict[str, int]()
            for row in (first + np.argsort(-masses[first:last], kind="stable")).tolist():
                rows.setdefault(text := " ".join(spelt[row].split()), row)
                sums[text] = sums.get(text, 0.0) + masses[row]
            texts, logs = list(rows), np.log([*sums.values()]) + beams.scales[at]
            totals, own = self._limits.weight * logs + bonuses[[*rows.values()]], []
            for best in np.argsort(-totals, kind="stable")[:count]:
                path = tree[chain[slice(*starts[rows[texts[best]] :][:2])]]
                entered = path[:, FRAME] - self._bounds[at]
                scores = float(logs[best]), float(totals[best])
                own.append(Transcript(texts[best], *scores, path[:, SYMBOL], entered))
            found.append(own)
        return found

    def _close(self, nodes: Ints) -> None:
        """Give each node the history that follows if its word ends here."""
        if not len(nodes):
            return
        before, words = self._tree[nodes, HISTORY], self._spelt(nodes, LENGTH)[2]
        new = slice(self._histories, self._histories + len(nodes))
        if new.stop > len(self._scores):
            self._scores = np.pad(self._scores, (0, new.stop))
            self._keys = np.pad(self._keys, (0, new.stop))
            self._states = np.pad(self._states, ((0, 0), (0, new.stop)))
        places: dict[str, int] = {}
        labels = np.array([places.setdefault(word, len(places)) for word in words])
        self._scores[new], self._histories = self._scores[before], new.stop
        for stepper, states in zip(self._steppers, self._states, strict=True):
            scores, states[new] = stepper.step(states[before], stepper.spell([*places]), labels)
            self._scores[new] += scores
        self._keys[new] = joint_keys(self._steppers, self._states[:, new])
        self._tree[nodes, CLOSED] = np.arange(new.start, new.stop)

    def _spelt(self, nodes: Ints, count: int) -> tuple[Ints, Ints, list[str]]:
        """The nodes that lead to each, as many as its column `count` says; offsets; their text."""
        starts = offsets_of(self._tree[nodes, count])
        chain = kernels.trace(self._tree, nodes, starts)
        letters, ends = take_groups(self._spans, self._tree[chain, SYMBOL])
        text = self._letters[letters].tobytes().decode("utf-32-le")
        return chain, starts, [text[a:b] for a, b in pairwise(ends[starts].tolist())]


def _joined_tries(steppers: Sequence[Stepper], recordings: int) -> kernels.Tries:
    """The features' prefixes as one forest, with weighted values."""
    offering = [stepper for stepper in steppers if hasattr(stepper.feature, "prefixes")]
    roots, size = np.zeros((recordings, len(offering), 2), np.int64), 0
    parts: list[tuple[Ints, Ints, Floats]] = [
        (np.zeros((0, 2), int), np.zeros(0, int), np.zeros(0))
    ]
    for at, stepper in enumerate(offering):
        placed: dict[Prefixes, tuple[int, int]] = {}
        weights = {"": stepper.weight, **stepper.weights}
        for recording, prefixes in enumerate(stepper.prefixes()):
            if prefixes not in placed:
                trie, values = prefixes.trie, np.zeros(len(prefixes.trie) + 1)
                ends = size + 1 + offsets_of(np.bincount(trie.parent[1:], minlength=len(values)))
                for key, column in prefixes.columns.items():
                    values += weights[key] * column
                parts.append((np.stack([ends[:-1], ends[1:]], 1), np.append(trie.token, 0), values))
                placed[prefixes], size = (size, size + len(trie)), size + len(values)
            roots[recording, at] = placed[prefixes]
    children, letters, values = map(np.concatenate, zip(*parts, strict=True))
    return kernels.Tries(children, letters, values, roots)

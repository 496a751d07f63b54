"""Minimum Bayes risk decoding of the systems' lattices and lists, as a method of combination."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.combine.base import Fitted
from repass.combine.network.confidence import calibrate, confidences
from repass.combine.votes import Votes, system_names
from repass.data.arrays import Floats, Ints
from repass.data.language import pattern
from repass.data.lattice.consensus import Consensus, consensus
from repass.data.lattice.graph import EMPTY, Lattice
from repass.data.lattice.union import column_of, systems_in, unions, with_shares
from repass.data.nbest import SCORE, NBest
from repass.data.weights import Weights
from repass.data.word_details import CONFIDENCES, DURATIONS, STARTS
from repass.plugins.options import require
from repass.tuning.dev_set import DevSet

SCALE, WORDS = "scale", "words"
_SHARE, _CALIBRATION = "share", "calibration"
_AS_GIVEN = np.array([0.0, 1.0, 0.0])  # weights for `_evidence` that leave the posteriors be
_STEPS = (1.0, 0.5)  # of the search: added to `words`, and to the logs of the other weights
_MOVES = 5  # in one direction


@dataclass(frozen=True)
class Unions:
    """For each segment, all systems' paths in one lattice, and which of its words count as one."""

    votes: Votes
    lattices: Sequence[tuple[Lattice, Ints]]

    def take(self, segments: Ints) -> "Unions":
        return Unions(self.votes.take(segments), [self.lattices[at] for at in segments.tolist()])


class Mbr:
    """Finds the text with the fewest expected word errors over all paths of the lattices.

    A dev set tunes each system's scale and share, and a bonus for each word.

    Args:
        scale: Multiplies scores before they become probabilities.
    """

    def __init__(self, *, scale: float = 1.0) -> None:
        require(0 <= scale < 1e6, "scale must be at least 0.")
        self._scale = scale

    def prepare(self, votes: Votes) -> Unions:
        nbest, given = votes.nbest, votes.nbest.lattices or ()
        lattices = [own for own in given if isinstance(own, Lattice) and systems_in(own)]
        if len(lattices) < len(nbest):  # they were not pooled, or are lists
            lone = {votes.systems[0]: given} if given and len(votes.systems) == 1 else {}
            lattices = unions(nbest, system_names(nbest), lone)
        return Unions(votes, [(own, _keys(own.words)) for own in lattices])

    def defaults(self, votes: Votes, given: Mapping[str, float]) -> Weights:
        return Weights({SCALE: self._scale, WORDS: 0.0, **given})

    def fit(self, prepared: Unions, dev_set: DevSet) -> Fitted:
        """A search along one weight at a time, as the output is no path's weighted sum."""
        votes, weights = prepared.votes, dict(self.defaults(prepared.votes, {}))
        weights |= {name: value for name, value in dev_set.fixed.items() if value is not None}
        free = [SCALE, WORDS]
        if votes.fixed and len(votes.systems) > 1:
            weights |= {f"{k}_{name}": 1.0 for name in votes.systems for k in (SCALE, _SHARE)}
            free = [*(f"{_SHARE}_{name}" for name in votes.systems[1:]), WORDS]
            free += [f"{SCALE}_{name}" for name in votes.systems if SCALE not in dev_set.fixed]
        gains: dict[tuple[float, ...], float] = {}

        def gain(tried: Mapping[str, float]) -> float:
            if (key := tuple(tried.values())) not in gains:
                gains[key] = dev_set.gain(_listed(prepared, _decode(prepared, tried)))
            return gains[key]

        for step, name in ((s, n) for s in _STEPS for n in free if n not in dev_set.fixed):
            for move in (step, -step):
                value = weights[name]
                for _ in range(_MOVES):  # and on over level ground, where no word changes yet
                    value = value + move if name == WORDS else value * 2**move
                    if (more := gain(weights | {name: value}) - gain(weights)) < 0:
                        break
                    weights[name] = value if more else weights[name]
        calibration = _calibration(prepared, _decode(prepared, weights), dev_set)
        return Fitted(Weights(weights), {_CALIBRATION: calibration})

    def run(self, prepared: Unions, fitted: Fitted | None) -> NBest:
        weights = self.defaults(prepared.votes, fitted.weights if fitted else {})
        calibration = fitted.arrays.get(_CALIBRATION, _AS_GIVEN) if fitted else _AS_GIVEN
        found = _decode(prepared, weights)
        pairs = zip(prepared.lattices, found, strict=True)
        details = [_confidences(own, calibration) | _times(each[0], own) for each, own in pairs]
        return _listed(prepared, found, details)


def _key(word: str) -> str:
    """Case, and marks around a word, make no other word."""
    return (word if word.isalnum() else pattern(r"^\p{P}+|\p{P}+$").sub("", word) or word).lower()


def _keys(words: Sequence[str]) -> Ints:
    first: dict[str, int] = {}
    return np.array([first.setdefault(_key(word), at) for at, word in enumerate(words)], np.int64)


def _decode(prepared: Unions, weights: Mapping[str, float]) -> list[Consensus]:
    votes, found = prepared.votes, []
    scales = {
        column_of(n): weights[SCALE] * weights.get(f"{SCALE}_{n}", 1.0) for n in votes.systems
    }
    shares = {n: t * weights.get(f"{_SHARE}_{n}", 1.0) for n, t in votes.trust_by_name.items()}
    names, offsets = system_names(votes.nbest), votes.nbest.offsets.tolist()
    for at, (lattice, keys) in enumerate(prepared.lattices):
        totals = lattice.totals(scales) + weights[WORDS] * (lattice.labels != EMPTY)
        voting = names[offsets[at] : offsets[at + 1]]  # one that lacks the segment is not there
        own = [shares[name] if name in voting else 0.0 for name in systems_in(lattice)]
        found.append(consensus(lattice, with_shares(lattice, totals, own), keys))
    return found


def _words(lattice: Lattice, found: Consensus) -> list[str]:
    return [lattice.words[label] for label in found.labels.tolist() if label != EMPTY]


def _listed(
    prepared: Unions, found: Sequence[Consensus], details: Sequence[Any] | None = None
) -> NBest:
    """`score` is minus the expected word errors."""
    inputs, pairs = prepared.votes.nbest, zip(prepared.lattices, found, strict=True)
    return NBest(
        inputs.ids,
        np.arange(len(inputs) + 1),
        [" ".join(_words(lattice, own)) for (lattice, _), own in pairs],
        {SCORE: -np.array([own.risk for own in found])},
        inputs.form,
        details=details,
        source=inputs.source,
        context=inputs.context,
    )


def _evidence(found: Consensus) -> Floats:
    """For each word: 1, the log odds of its posterior, and the segment's errors for each word."""
    chances = found.confidences[found.labels != EMPTY].clip(1e-3, 1 - 1e-3)
    ones, doubt = np.ones(len(chances)), min(found.risk / max(len(chances), 1), 1.0)
    return np.column_stack([ones, np.log(chances / (1 - chances)), doubt * ones])


def _confidences(found: Consensus, calibration: Floats) -> dict[str, Any]:
    return {CONFIDENCES: confidences(_evidence(found), calibration).round(4).tolist()}


def _times(lattice: Lattice, found: Consensus) -> dict[str, Any]:
    """Words that only an untimed system has share the gap between their neighbours."""
    if lattice.times is None or np.isnan(last := np.fmax.reduce(lattice.times[:, 1])):
        return {}
    edges = np.concatenate([[0.0], found.times[found.labels != EMPTY].ravel(), [last]])
    edges[1:-1:2] = np.where(np.isnan(edges[1:-1:2]), edges[:-2:2], edges[1:-1:2])
    edges[2:-1:2] = np.where(np.isnan(edges[2:-1:2]), edges[3::2], edges[2:-1:2])
    known = np.flatnonzero(~np.isnan(edges))
    edges = np.interp(np.arange(1, len(edges) - 1), known, edges[known])
    starts, ends = np.maximum.accumulate(edges).round(3).reshape(-1, 2).T  # means can overlap
    return {STARTS: starts.tolist(), DURATIONS: (ends - starts).round(3).tolist()}


def _calibration(prepared: Unions, found: Sequence[Consensus], dev_set: DevSet) -> Floats:
    right = []
    for (lattice, _), own, texts in zip(prepared.lattices, found, dev_set.references, strict=True):
        said, wanted = [*map(_key, _words(lattice, own))], [*map(_key, texts[0].split())]
        wrong = {op.src_pos for op in Levenshtein.editops(said, wanted) if op.tag != "insert"}
        right.append([at not in wrong for at in range(len(said))])
    rows = np.concatenate([*map(_evidence, found)])
    return calibrate(rows, np.array([*chain(*right)], bool), _AS_GIVEN)

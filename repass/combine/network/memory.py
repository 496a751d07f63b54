"""What the dev set says of particular words: which are right more often than their votes suggest.

This is how the voter learns a transcriber's conventions, and confusions such as "in" for "and".
"""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.cells import neighbors, rivals
from repass.combine.network.mesh import Mesh
from repass.data.arrays import Bools, Floats, Ints
from repass.errors import RepassError

CUES = ("word", "word_rival", "word_left", "word_right")
_STRETCHES = 12
_FAINT = 0.01
_MIX = 0x2545F4914F6CDD1D


class Memory(NamedTuple):
    cues: Ints  # sorted
    boosts: Floats  # to the log odds

    def recall(self, cues: Ints) -> Floats:
        at = np.searchsorted(self.cues, cues)
        return np.where(np.append(self.cues, 0)[at] == cues, np.append(self.boosts, 0.0)[at], 0.0)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"memory.cues": self.cues, "memory.boosts": self.boosts}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Memory":
        cues, boosts = arrays.get("memory.cues"), arrays.get("memory.boosts")
        if cues is None or boosts is None or cues.ndim != 1 or cues.shape != boosts.shape:
            raise RepassError("the voter's stored words are incomplete or damaged. Tune again.")
        return cls(cues, boosts)


def find_cues(mesh: Mesh, shares: Floats) -> Ints:
    """For each arc, a hash for each of `CUES`. A gap stands for the lack of its rival's word."""
    hashes = [zlib.crc32(name.encode()) + 1 for name in mesh.words.key_names]
    words = np.array([*hashes, 0], np.int64)[mesh.arcs.keys]
    rival, best = words[rivals(mesh, shares)], mesh.best_arcs(shares)
    left, right = (np.append(words, 0)[neighbors(mesh, best, step)] for step in (-1, 1))
    own = np.where(mesh.is_word, words, -rival)[:, None] * len(CUES) + np.arange(len(CUES))
    return np.asarray(own * _MIX + np.stack([0 * words, rival, left, right], axis=1))


class Lessons:
    """A dev set's cues, each with how far its arc was from being as right as its share said."""

    def __init__(self, mesh: Mesh, shares: Floats, right: Bools) -> None:
        level = 2 * (10 * shares).astype(np.int64) + mesh.is_word
        expected = np.bincount(level, right)[level] / np.bincount(level)[level]
        self._surprise, self._variance = right - expected, expected * (1 - expected)
        self._cues, cue = np.unique(find_cues(mesh, shares).ravel(), return_inverse=True)
        self._cue = cue.reshape(len(right), -1)
        stretch = mesh.arcs.slot * _STRETCHES // len(mesh.arcs.slots)
        local = np.unique((self._cue * _STRETCHES + stretch[:, None]).ravel(), return_inverse=True)
        self._local = local[1].reshape(self._cue.shape)

    def memory(self) -> Memory:
        surprise, variance = (_sums(self._cue, v) for v in (self._surprise, self._variance))
        boosts = surprise / (variance + 1)
        kept = np.abs(boosts) >= _FAINT
        return Memory(self._cues[kept], boosts[kept])

    def from_elsewhere(self, among: Bools) -> Floats:
        """What each arc would recall, had only these arcs been seen, less its own stretch's."""
        surprise, variance = (
            _sums(self._cue, values)[self._cue] - _sums(self._local, values)[self._local]
            for values in (self._surprise * among, self._variance * among)
        )
        boosts = surprise / (variance + 1)
        return np.where(np.abs(boosts) >= _FAINT, boosts, 0.0)


def _sums(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups.ravel(), np.repeat(values, groups.shape[1])).astype(np.float64)

"""Biases for particular words, which on dev were right more or less often than their votes suggest.

This is how the voter learns a transcriber's conventions, and confusions such as "in" for "and".
"""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.cells import neighbors, rivals
from repass.combine.network.networks import Networks
from repass.data.arrays import Bools, Floats, Ints
from repass.errors import RepassError

CONTEXTS = ("word", "word_rival", "word_left", "word_right")
_BLOCKS = 12
_SMALLEST = 0.01
_MIX = 0x2545F4914F6CDD1D


class WordBias(NamedTuple):
    contexts: Ints  # sorted
    biases: Floats  # to the log odds

    def look_up(self, contexts: Ints) -> Floats:
        at = np.searchsorted(self.contexts, contexts)
        return np.where(
            np.append(self.contexts, 0)[at] == contexts, np.append(self.biases, 0.0)[at], 0.0
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"memory.cues": self.contexts, "memory.boosts": self.biases}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "WordBias":
        contexts, biases = arrays.get("memory.cues"), arrays.get("memory.boosts")
        if (
            contexts is None
            or biases is None
            or contexts.ndim != 1
            or contexts.shape != biases.shape
        ):
            raise RepassError("the voter's stored words are incomplete or damaged. Tune again.")
        return cls(contexts, biases)


def find_contexts(nets: Networks, shares: Floats) -> Ints:
    """For each arc, a hash for each of `CONTEXTS`. A gap is known by its rival's word."""
    hashes = [zlib.crc32(name.encode()) + 1 for name in nets.words.key_names]
    words = np.array([*hashes, 0], np.int64)[nets.arcs.keys]
    rival, best = words[rivals(nets, shares)], nets.best_arcs(shares)
    left, right = (np.append(words, 0)[neighbors(nets, best, step)] for step in (-1, 1))
    own = np.where(nets.is_word, words, -rival)[:, None] * len(CONTEXTS) + np.arange(len(CONTEXTS))
    return np.asarray(own * _MIX + np.stack([0 * words, rival, left, right], axis=1))


class WordStatistics:
    """For each dev arc, whether it was right, less the usual chance of an arc with its share."""

    def __init__(self, nets: Networks, shares: Floats, right: Bools) -> None:
        level = 2 * (10 * shares).astype(np.int64) + nets.is_word
        expected = np.bincount(level, right)[level] / np.bincount(level)[level]
        self._residual, self._variance = right - expected, expected * (1 - expected)
        self._contexts, context = np.unique(
            find_contexts(nets, shares).ravel(), return_inverse=True
        )
        self._context = context.reshape(len(right), -1)
        block = nets.arcs.slot * _BLOCKS // len(nets.arcs.slots)
        local = np.unique((self._context * _BLOCKS + block[:, None]).ravel(), return_inverse=True)
        self._local = local[1].reshape(self._context.shape)

    def bias(self) -> WordBias:
        residual, variance = (_sums(self._context, v) for v in (self._residual, self._variance))
        biases = residual / (variance + 1)
        kept = np.abs(biases) >= _SMALLEST
        return WordBias(self._contexts[kept], biases[kept])

    def held_out_biases(self, among: Bools) -> Floats:
        """Each arc's biases, estimated from the arcs `among`, outside its own block of the set."""
        residual, variance = (
            _sums(self._context, values)[self._context] - _sums(self._local, values)[self._local]
            for values in (self._residual * among, self._variance * among)
        )
        biases = residual / (variance + 1)
        return np.where(np.abs(biases) >= _SMALLEST, biases, 0.0)


def _sums(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups.ravel(), np.repeat(values, groups.shape[1])).astype(np.float64)

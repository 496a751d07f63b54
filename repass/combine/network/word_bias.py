"""Biases for particular words, which on dev were right more or less often than their votes suggest.

This is how the voter learns a transcriber's conventions, and confusions such as "in" for "and".
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.combine.bits import HASH_MULTIPLIER
from repass.combine.network.cells import neighbors, rivals
from repass.combine.network.networks import Networks
from repass.data.arrays import Bools, Floats, Ints
from repass.errors import RepassError

_BLOCKS = 12
_SMALLEST = 0.01


class WordBias(NamedTuple):
    contexts: Ints  # sorted
    biases: Floats  # to the log odds

    def look_up(self, contexts: Ints) -> Floats:
        at = np.searchsorted(self.contexts, contexts)
        return np.where(
            np.append(self.contexts, 0)[at] == contexts, np.append(self.biases, 0.0)[at], 0.0
        )

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return {f"{name}.cues": self.contexts, f"{name}.boosts": self.biases}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> "WordBias":
        contexts, biases = arrays.get(f"{name}.cues"), arrays.get(f"{name}.boosts")
        if (
            contexts is None
            or biases is None
            or contexts.ndim != 1
            or contexts.shape != biases.shape
        ):
            raise RepassError("the voter's stored words are incomplete or damaged. Tune again.")
        return cls(contexts, biases)


def hash_names(names: Sequence[str]) -> Ints:
    """A hash for each word, the same in every set, followed by 0 for no word."""
    return np.array([*(zlib.crc32(name.encode()) + 1 for name in names), 0], np.int64)


def combine_hashes(own: Ints, beside: Sequence[Ints]) -> Ints:
    """A column for each of `beside`, which tells it apart from the other columns."""
    numbered = own[:, None] * len(beside) + np.arange(len(beside))
    return np.asarray(numbered * HASH_MULTIPLIER + np.stack(beside, axis=1))


def find_contexts(nets: Networks, shares: Floats) -> Ints:
    """Each arc's word: alone, with its rival and with each neighbour. A gap goes by its rival."""
    words = hash_names(nets.words.key_names)[nets.arcs.keys]
    rival, best = words[rivals(nets, shares)], nets.best_arcs(shares)
    left, right = (np.append(words, 0)[neighbors(nets, best, step)] for step in (-1, 1))
    return combine_hashes(np.where(nets.is_word, words, -rival), [0 * words, rival, left, right])


class WordStatistics:
    """For each dev option, whether it was right, less the usual chance at its level of votes."""

    def __init__(
        self, contexts: Ints, levels: Ints, choice: Ints, right: Bools, known: Bools
    ) -> None:
        expected = (np.bincount(levels, right & known) / np.bincount(levels, known).clip(1))[levels]
        self._residual, self._variance = (
            known * (right - expected),
            known * expected * (1 - expected),
        )
        self._contexts, context = np.unique(contexts.ravel(), return_inverse=True)
        self._context = context.reshape(len(right), -1)
        block = choice * _BLOCKS // (choice[-1] + 2)
        local = np.unique((self._context * _BLOCKS + block[:, None]).ravel(), return_inverse=True)
        self._local = local[1].reshape(self._context.shape)

    def bias(self) -> WordBias:
        residual, variance = (_sums(self._context, v) for v in (self._residual, self._variance))
        biases = residual / (variance + 1)
        kept = np.abs(biases) >= _SMALLEST
        return WordBias(self._contexts[kept], biases[kept])

    def held_out_biases(self, among: Bools) -> Floats:
        """Each option's biases, estimated from those `among`, outside its own block of the set."""
        residual, variance = (
            _sums(self._context, values)[self._context] - _sums(self._local, values)[self._local]
            for values in (self._residual * among, self._variance * among)
        )
        biases = residual / (variance + 1)
        return np.where(np.abs(biases) >= _SMALLEST, biases, 0.0)


def _sums(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups.ravel(), np.repeat(values, groups.shape[1])).astype(np.float64)

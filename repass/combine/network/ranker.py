"""Boosted trees and word biases that give each option of some choices its odds of being right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.word_bias import WordBias, WordStatistics
from repass.data.arrays import Bools, Floats, Ints
from repass.errors import RepassError, some
from repass.models.trees import Table, Trees, grow_trees
from repass.progress import progress
from repass.tuning.folds import deal_folds
from repass.workers.spread import spread_each

Arrays = dict[str, NDArray[Any]]

_FOLDS = 3
_EASY = 0.8  # of choices where an option has this share, only some are trained on
_THINNING = 5
_MOST_OPTIONS = 150_000
_TREES = {
    "max_iter": 150,
    "learning_rate": 0.1,
    "min_samples_leaf": 50,
    "l2_regularization": 10.0,
    "max_features": 0.3,
    "max_bins": 63,
}


class Options(NamedTuple):
    """Each field has a row for each option."""

    choice: Ints  # what it is an option of, in rising order
    shares: Floats  # of its choice's votes
    kinds: Ints  # a small number; the same share may mean more for one kind than for another
    columns: Mapping[str, NDArray[Any]]  # features
    contexts: Ints  # hashes of the words that may have a bias


@dataclass(frozen=True)
class Ranker:
    trees: Trees
    bias: WordBias
    inputs: Sequence[str]  # the names of the trees' features; the word biases come after them

    def log_odds(self, options: Options) -> Floats:
        if lacking := [name for name in self.inputs if name not in options.columns]:
            cause = f"the voter was trained with other features ({some(lacking, 3)})."
            raise RepassError(f"{cause} Give the option 'lm' as it was then, or tune again.")
        columns = [options.columns[name] for name in self.inputs]
        return self.trees.log_odds(_table(columns, self.bias.look_up(options.contexts)))

    def to_arrays(self, name: str) -> Arrays:
        return self.trees.to_arrays(name) | self.bias.to_arrays(_bias_name(name))

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], name: str, inputs: Sequence[str]
    ) -> "Ranker":
        bias = WordBias.from_arrays(arrays, _bias_name(name))
        return cls(Trees.from_arrays(arrays, name), bias, inputs)


def _bias_name(name: str) -> str:
    """The prefix of the word biases' arrays, as 0.1.0 stored them."""
    return "memory" if name == "voter" else f"{name}.memory"


def train_ranker(
    name: str, options: Options, right: Bools, known: Bools, seed: int
) -> tuple[Ranker, Floats]:
    """Learns from the options that are `known` to be `right` or not. Also gives each option's log
    odds from a ranker that saw none of its third of the set."""
    choice, shares = options.choice, options.shares
    columns = {key: own for key, own in options.columns.items() if (own != own[0]).any()}
    levels = (10 * shares).astype(np.int64) * (options.kinds.max() + 1) + options.kinds
    statistics = WordStatistics(options.contexts, levels, choice, right, known)
    weights = np.where(np.bincount(choice, shares > _EASY), _THINNING, 1.0)[choice]
    chances = min(1.0, _MOST_OPTIONS / (known / weights).sum()) / weights
    sampled = known & (np.random.default_rng(seed).random(choice[-1] + 1)[choice] < chances)
    grow = partial(_grow, list(columns.values()), statistics, right, weights, sampled, seed)
    # By choices, so that a few whole recordings make folds too.
    fold, held_out = deal_folds(int(choice[-1]) + 1, _FOLDS)[choice], np.empty(len(choice))
    tasks = [fold != number for number in range(_FOLDS + 1)]  # the last leaves none out
    with progress(f"Training the {name}", len(tasks)) as bar:
        for among, grown in zip(tasks, spread_each(grow, tasks), strict=True):
            trees, held_out[~among] = grown
            bar.advance()
    return Ranker(trees, statistics.bias(), list(columns)), held_out


def _grow(
    columns: Sequence[NDArray[Any]],
    statistics: WordStatistics,
    right: Bools,
    weights: Floats,
    sampled: Bools,
    seed: int,
    among: Bools,
) -> tuple[Trees, Floats]:
    """Trees from some options, and their log odds for the others."""
    table, rows = _table(columns, statistics.held_out_biases(among)), sampled & among
    trees = grow_trees(table[rows], right[rows], weights[rows], seed, **_TREES)
    return trees, trees.log_odds(table[~among])


def _table(columns: Sequence[NDArray[Any]], biases: Floats) -> Table:
    return np.stack([*columns, *biases.T], axis=1, dtype=np.float32)

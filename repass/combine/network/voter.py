"""The learned voter: boosted trees that give each arc its odds of being right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.labels import right_arcs
from repass.combine.network.networks import Networks
from repass.combine.network.shares import vote_shares
from repass.combine.network.vote_features import slot_features, voter_features
from repass.combine.network.word_bias import WordBias, WordStatistics, find_contexts
from repass.combine.network.word_features import frequency_features, lm_features, spelling_features
from repass.data.arrays import Bools, Floats
from repass.errors import RepassError, some
from repass.models.ngram.model import NgramModel
from repass.models.trees import Table, Trees, grow_trees
from repass.progress import progress
from repass.tuning.dev_set import DevSet
from repass.tuning.folds import deal_folds
from repass.workers.spread import spread_each

_FOLDS = 3
_NAME = "voter"
_EASY = 0.8  # of slots whose winner has this share, only some are trained on
_THINNING = 5
_MOST_ARCS = 150_000
_TREES = {
    "max_iter": 150,
    "learning_rate": 0.1,
    "min_samples_leaf": 50,
    "l2_regularization": 10.0,
    "max_features": 0.3,
    "max_bins": 63,
}


@dataclass(frozen=True)
class Voter:
    trees: Trees
    bias: WordBias
    systems: Sequence[str]  # those that have features of their own; none for a crowd
    inputs: Sequence[str]  # the names of the trees' features; the word biases come after them

    def log_odds(self, nets: Networks, scale: float, lm: NgramModel | None) -> Floats:
        if not len(nets.is_word):
            return np.zeros(0)
        shares = vote_shares(nets, scale)
        columns = _describe(nets, shares, scale, self.systems, lm)
        if lacking := [name for name in self.inputs if name not in columns]:
            cause = f"the voter was trained with other features ({some(lacking, 3)})."
            raise RepassError(f"{cause} Give the option 'lm' as it was then, or tune again.")
        biases = self.bias.look_up(find_contexts(nets, shares))
        return self.trees.log_odds(_table([columns[name] for name in self.inputs], biases))

    def store(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """As JSON for the weights' record, and arrays."""
        record = {"systems": list(self.systems), "inputs": list(self.inputs)}
        return {_NAME: record}, self.trees.to_arrays(_NAME) | self.bias.to_arrays()

    @classmethod
    def restore(cls, record: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "Voter":
        trees, own = Trees.from_arrays(arrays, _NAME), record.get(_NAME)
        lists = [own.get(key) if isinstance(own, dict) else None for key in ("systems", "inputs")]
        systems, inputs = lists
        if not (isinstance(systems, list) and isinstance(inputs, list)):
            raise RepassError("the weights lack their record of the voter. Tune again.")
        return cls(
            trees, WordBias.from_arrays(arrays), list(map(str, systems)), list(map(str, inputs))
        )


def train_voter(
    nets: Networks, scale: float, lm: NgramModel | None, dev_set: DevSet
) -> tuple[Voter, Floats]:
    """Also gives each arc's log odds from a voter that saw none of its third of the set."""
    systems = list(nets.votes.systems) if nets.votes.fixed else []
    shares, slot = vote_shares(nets, scale), nets.arcs.slot
    columns = _describe(nets, shares, scale, systems, lm)
    columns = {name: values for name, values in columns.items() if (values != values[0]).any()}
    right = right_arcs(nets, dev_set.references)
    statistics = WordStatistics(nets, shares, right)
    weights = np.where(shares[nets.best_arcs(shares)] > _EASY, _THINNING, 1.0)[slot]
    chances = min(1.0, _MOST_ARCS / (1 / weights).sum()) / weights
    sampled = np.random.default_rng(dev_set.seed).random(slot[-1] + 1)[slot] < chances
    grow = partial(_grow, list(columns.values()), statistics, right, weights, sampled, dev_set.seed)
    # By slots, so that a few whole recordings make folds too.
    fold, held_out = deal_folds(int(slot[-1]) + 1, _FOLDS)[slot], np.empty(len(slot))
    tasks = [fold != number for number in range(_FOLDS + 1)]  # the last leaves none out
    with progress("Training the voter", len(tasks)) as bar:
        for among, grown in zip(tasks, spread_each(grow, tasks), strict=True):
            trees, held_out[~among] = grown
            bar.advance()
    return Voter(trees, statistics.bias(), systems, list(columns)), held_out


def _grow(
    columns: Sequence[Table],
    statistics: WordStatistics,
    right: Bools,
    weights: Floats,
    sampled: Bools,
    seed: int,
    among: Bools,
) -> tuple[Trees, Floats]:
    """Trees from some arcs, and their log odds for the others."""
    table, rows = _table(columns, statistics.held_out_biases(among)), sampled & among
    trees = grow_trees(table[rows], right[rows], weights[rows], seed, **_TREES)
    return trees, trees.log_odds(table[~among])


def _describe(
    nets: Networks, shares: Floats, scale: float, systems: Sequence[str], lm: NgramModel | None
) -> dict[str, Table]:
    every = chain(
        voter_features(nets, shares, scale, systems),
        slot_features(nets, shares),
        spelling_features(nets, shares),
        frequency_features(nets, shares),
        lm_features(nets, shares, lm) if lm else (),
    )
    return {name: values.astype(np.float32) for name, values in every}


def _table(columns: Sequence[Table], biases: Floats) -> Table:
    return np.column_stack([*columns, biases.astype(np.float32)])

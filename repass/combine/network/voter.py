"""The learned voter: rankers for a network's arcs and, in formatted text, for its style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.labels import Labels
from repass.combine.network.networks import Networks
from repass.combine.network.printing import Style
from repass.combine.network.ranker import Arrays, Options, Ranker, train_ranker
from repass.combine.network.shares import vote_shares
from repass.combine.network.style import STYLES, best_alternatives
from repass.combine.network.vote_features import slot_features, voter_features
from repass.combine.network.word_bias import find_contexts
from repass.combine.network.word_features import frequency_features, lm_features, spelling_features
from repass.data.arrays import Floats, Ints
from repass.errors import RepassError
from repass.models.ngram.model import NgramModel

_ARCS = "voter"
_FEWEST = 1000  # options with a known answer, from which a part of the style is learned


@dataclass(frozen=True)
class Voter:
    rankers: Mapping[str, Ranker]  # for `_ARCS`, and those of `STYLES` that were learned
    systems: Sequence[str]  # those that have features of their own; none for a crowd

    def log_odds(self, nets: Networks, scale: float, lm: NgramModel | None) -> Floats:
        if not len(nets.is_word):
            return np.zeros(0)
        return self.rankers[_ARCS].log_odds(_arc_options(nets, scale, self.systems, lm))

    def style(self, nets: Networks, path: Ints) -> Style:
        """`path` has the word arcs of every segment's best path."""
        chosen = {}
        for name, find in STYLES.items():
            if name in self.rankers and (alternatives := find(nets, path, self.systems)):
                chosen[name] = best_alternatives(
                    nets, alternatives, self.rankers[name].log_odds(alternatives.options)
                )
        return Style(**chosen)

    def with_style(
        self, nets: Networks, path: Ints, truth: Labels, seed: int
    ) -> tuple["Voter", Style]:
        """Learns how the references are written. Also gives the path's held-out style."""
        rankers, chosen = dict(self.rankers), {}
        for name, find in STYLES.items():
            if alternatives := find(nets, path, self.systems):
                right, known = alternatives.label(truth)
                if known.sum() >= _FEWEST:
                    rankers[name], odds = train_ranker(
                        name, alternatives.options, right, known, seed
                    )
                    chosen[name] = best_alternatives(nets, alternatives, odds)
        return replace(self, rankers=rankers), Style(**chosen)

    def store(self) -> tuple[dict[str, Any], Arrays]:
        """As JSON for the weights' record, and arrays."""
        systems, own = list(self.systems), self.rankers.items()
        record = {name: {"systems": systems, "inputs": list(each.inputs)} for name, each in own}
        return record, {k: v for name, each in own for k, v in each.to_arrays(name).items()}

    @classmethod
    def restore(cls, record: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "Voter":
        def names(ranker: str, key: str) -> list[str]:
            own = record.get(ranker)
            if not isinstance(found := own.get(key) if isinstance(own, dict) else None, list):
                raise RepassError("the weights lack their record of the voter. Tune again.")
            return list(map(str, found))

        kept = [_ARCS, *filter(record.__contains__, STYLES)]
        rankers = {name: Ranker.from_arrays(arrays, name, names(name, "inputs")) for name in kept}
        return cls(rankers, names(_ARCS, "systems"))


def train_voter(
    nets: Networks, scale: float, lm: NgramModel | None, truth: Labels, seed: int
) -> tuple[Voter, Floats]:
    """Also gives each arc's held-out log odds."""
    systems = list(nets.votes.systems) if nets.votes.fixed else []
    options, right = _arc_options(nets, scale, systems, lm), truth.right
    ranker, held_out = train_ranker(_ARCS, options, right, np.ones_like(right), seed)
    return Voter({_ARCS: ranker}, systems), held_out


def _arc_options(
    nets: Networks, scale: float, systems: Sequence[str], lm: NgramModel | None
) -> Options:
    shares = vote_shares(nets, scale)
    every = chain(
        voter_features(nets, shares, scale, systems),
        slot_features(nets, shares),
        spelling_features(nets, shares),
        frequency_features(nets, shares),
        lm_features(nets, shares, lm) if lm else (),
    )
    columns = {name: values.astype(np.float32) for name, values in every}
    return Options(nets.arcs.slot, shares, nets.is_word * 1, columns, find_contexts(nets, shares))

"""Combining each segment by itself, so that its output is the same in any company."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from repass.combine.base import Combiner, Fitted
from repass.combine.combination import Combination
from repass.combine.votes import Votes, gather_votes
from repass.data.concatenation import concatenated
from repass.data.form import detect_form
from repass.data.nbest import NBest
from repass.features.rates import scoring_piece
from repass.workers.spread import spread_each

_SEGMENTS = 100  # in a task


@dataclass(frozen=True)
class Voters:
    """What a whole set showed of the systems that it combined, and a few segments could not."""

    trust: Mapping[str, float]
    fixed: bool  # every segment has the same ones, unlike a crowd's


def voters_of(votes: Votes) -> Voters:
    return Voters(dict(zip(votes.systems, votes.trust.tolist(), strict=True)), votes.fixed)


def votes_among(nbest: NBest, voters: Voters) -> Votes:
    """With what a whole set showed of its systems. A newcomer gets the usual trust."""
    votes = gather_votes(nbest)
    trust = np.array([voters.trust.get(name, 1.0) for name in votes.systems])
    return replace(votes, trust=trust, fixed=votes.fixed and voters.fixed)


def combine_alone(
    combination: Combination, nbest: NBest, voters: Voters, fitted: Fitted | None
) -> NBest:
    """A column that only some segments get, as a crowd's may, is 0 for the others."""
    starts = range(0, len(nbest), _SEGMENTS)
    tasks = [nbest.part(start, min(start + _SEGMENTS, len(nbest))) for start in starts]
    work = partial(_each, combination.methods, voters, fitted)
    parts = [
        part
        for own in (spread_each(work, tasks) if tasks[1:] else map(work, tasks))
        for part in own
    ]
    names = dict.fromkeys(name for part in parts for name in part.features)
    whole = concatenated([_with_columns(part, names) for part in parts])
    return replace(whole, form=detect_form(whole.texts))


def _each(
    methods: Mapping[str, Combiner[Any]], voters: Voters, fitted: Fitted | None, nbest: NBest
) -> list[NBest]:
    with scoring_piece():  # one segment's unknown words say nothing
        votes = (votes_among(nbest.part(at, at + 1), voters) for at in range(len(nbest)))
        return [Combination(methods).run(own, fitted) for own in votes]


def _with_columns(nbest: NBest, names: Mapping[str, None]) -> NBest:
    zeros = np.zeros(len(nbest.texts))
    return replace(nbest, features={name: nbest.features.get(name, zeros) for name in names})

"""A fitted combination as plain data, and how it is applied to pooled lists."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from repass.combine import AGREEMENT, SINGLE
from repass.combine.base import Fitted, Methods
from repass.combine.recordings.after import finish
from repass.combine.votes import Votes, gather_votes, system_names, votes_with_trust
from repass.data.concatenation import concatenated
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.errors import RepassError, some
from repass.messages import filtered
from repass.workers.spread import spread_each

_SEGMENTS = 100  # in a task, when each is combined alone


@dataclass(frozen=True)
class FittedCombination:
    """All that was decided from a dev set, the user's weights and a sample of the input."""

    method: str  # a name among the methods, or SINGLE
    fitted: Fitted | None  # None for the method's defaults
    trust: Mapping[str, float]  # by system, in the order that breaks ties
    fixed: bool  # the same systems are asked for every segment, unlike a crowd's workers
    form: Form  # of the pooled lists
    alone: bool = False  # each segment is combined by itself
    spoken: bool | None = None  # whether the lists are transcripts; None guesses from each batch

    @property
    def reads_neighbours(self) -> bool:
        """Whether a segment's output may depend on the other segments of its batch."""
        return not self.alone and self.method != SINGLE

    @property
    def weighs_features(self) -> bool:
        return self.fitted is not None and AGREEMENT in self.fitted.weights


def combine(combination: FittedCombination, methods: Methods, pooled: NBest) -> NBest:
    """Every segment's hypotheses, best first."""
    pooled = replace(pooled, form=combination.form)
    if not combination.alone or combination.method == SINGLE:
        return _combine_batch(combination, methods, pooled)
    starts = range(0, len(pooled), _SEGMENTS)
    tasks = [pooled.part(start, min(start + _SEGMENTS, len(pooled))) for start in starts]
    work = partial(_combine_each, combination, methods)
    results = spread_each(work, tasks) if tasks[1:] else map(work, tasks)
    parts = [part for own in results for part in own]
    names = dict.fromkeys(name for part in parts for name in part.features)
    whole = concatenated([_with_columns(part, names) for part in parts])
    return whole.with_texts(whole.texts)


def single_system(votes: Votes, pooled: NBest, system: str | None) -> NBest:
    """What the method SINGLE gives: one system's list, or with None the list as it came."""
    return pooled if system is None else votes.of_system(system)


def _combine_batch(combination: FittedCombination, methods: Methods, pooled: NBest) -> NBest:
    votes, fitted = _votes(combination, pooled), combination.fitted
    if fitted and combination.method == SINGLE:
        return finish(single_system(votes, pooled, fitted.weights.record["best_system"]), pooled)
    method = methods[combination.method]
    return finish(method.run(method.prepare(votes), fitted), pooled)


def _combine_each(combination: FittedCombination, methods: Methods, pooled: NBest) -> list[NBest]:
    with filtered(lambda record: "OOV" not in record.getMessage()):  # one segment's rate is noise
        segments = (pooled.part(at, at + 1) for at in range(len(pooled)))
        return [_combine_batch(combination, methods, segment) for segment in segments]


def _votes(combination: FittedCombination, pooled: NBest) -> Votes:
    """With the stored trust. Only a system that has none, such as a new worker, is judged here."""
    trust, present = dict(combination.trust), set(system_names(pooled))
    record = combination.fitted.weights.record if combination.fitted else {}
    new = present - trust.keys()
    if new:
        if tuned := record.get("systems"):
            cause = f"the weights are for the systems {some(tuned, 20)}, not {some(sorted(new))}."
            raise RepassError(f"{cause} Tune on the same systems, under the same names.")
        estimated = gather_votes(pooled).trust_by_name
        for name in filter(new.__contains__, estimated):
            trust[name] = 1.0 if combination.alone else estimated[name]
    fixed = combination.fixed and not new
    if not fixed:
        trust = {name: value for name, value in trust.items() if name in present}
    votes = votes_with_trust(pooled, trust, fixed)
    return replace(votes, spoken=combination.spoken, features=record.get("features", ()))


def _with_columns(nbest: NBest, names: Mapping[str, None]) -> NBest:
    """A column that only some segments get, as a crowd's may, is 0 for the others."""
    zeros = np.zeros(len(nbest.texts))
    return replace(nbest, features={name: nbest.features.get(name, zeros) for name in names})

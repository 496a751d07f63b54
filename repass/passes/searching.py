"""The part of `rescore` that searches lattices, and tunes the weights that steer that search.

The search only finds paths. All the features then score them, as they would score any list.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from repass.data.arrays import offsets_of
from repass.data.concatenation import concatenated
from repass.data.lattice.frames import Frames
from repass.data.lattice.graph import Lattice
from repass.data.lattice.paths import as_list
from repass.data.nbest import SCORE, NBest, Origin, reordered
from repass.data.ranking import totals
from repass.data.weights import Weights
from repass.decoders.ctc_times import timed_words
from repass.decoders.timed_words import word_details
from repass.errors import log, some
from repass.features.base import can_step
from repass.passes.base import Dev, Fitted, Tuning
from repass.passes.component import Component
from repass.passes.rescore import Rescore
from repass.passes.runtime import Runtime
from repass.passes.scoring import Scoring, columns_noted, needs_of
from repass.passes.tasks import ListTask
from repass.search.ctc import search_frames
from repass.search.lattice import STEPS, expand
from repass.search.steppers import Stepper, stepper_for

Scored = Callable[[NBest, Weights, Runtime], NBest]  # searches, and adds the features

ROUNDS = 4
_FIRST_PASS = {SCORE: 1.0}
# Arcs or frames in a call, and the beam: with cheap features only, and with a costly one.
_PIECE, _LATTICE_BEAM, _CTC_BEAM = (50_000, 15_000), (200, 16), (64, 32)


@dataclass(frozen=True)
class _InProcess(Scoring):
    """A search calls all its features in turn, so it needs them in its own process."""

    remote = False


@dataclass(frozen=True, kw_only=True)
class Searching(ListTask):
    """Its component is the `Rescore`, and the `others` are the features that can step."""

    verb, announced = "Searching", False

    weights: Mapping[str, float]
    costly: bool
    whole: bool  # a feature reads a segment's neighbours
    runtime: Runtime = field(repr=False)

    def settings(self, nbest: NBest) -> object:
        steering = sorted((name, float(w)) for name, w in self.weights.items() if w)
        return nbest.form, nbest.side_forms, steering, [each.name for each in self.others]

    def cut(self, nbest: NBest) -> list[range]:
        if self.whole:
            return super().cut(nbest)
        pieces = offsets_of(list(map(_size, nbest.lattices or ())))[:-1] // _PIECE[self.costly]
        cuts = [0, *(np.flatnonzero(np.diff(pieces)) + 1).tolist(), len(nbest)]
        return [range(*span) for span in pairwise(cuts)]

    def run(self, built: Rescore, nbest: NBest, features: Sequence[Any] = ()) -> NBest:
        if len(features) < len(self.others):  # nested, so that each stays locked for the search
            more = self.others[len(features)]
            return self.runtime.ask(
                _InProcess, more, lambda one: self.run(built, nbest, [*features, one])
            )
        kinds: dict[object, list[int]] = {}
        for at, own in enumerate(nbest.lattices or ()):
            kinds.setdefault(own and getattr(own, "symbols", Lattice), []).append(at)
        parts = []
        for kind, segments in kinds.items():
            part = reordered(nbest, segments)
            pairs = zip(features, self.others, strict=True) if kind else ()
            made = (stepper_for(own, f.name, f.label, self.weights, part) for own, f in pairs)
            steppers = sorted(filter(None, made), key=lambda each: each.costly)
            search = _lattice_paths if kind is Lattice else _ctc_paths
            found = search(part, steppers, self.weights, built) if kind else part
            parts.append(_with_first_choices(found, part))
        return reordered(
            concatenated(parts), np.argsort(np.concatenate([*kinds.values()])).tolist()
        )


def _size(lattice: Lattice | Frames | None) -> int:
    return (
        len(lattice.logprobs if isinstance(lattice, Frames) else lattice.targets) if lattice else 0
    )


def _lattice_paths(
    nbest: NBest, steppers: Sequence[Stepper], weights: Mapping[str, float], options: Rescore
) -> NBest:
    lattices = [each for each in nbest.lattices or () if isinstance(each, Lattice)]
    if steppers:
        # Tuning leaves the weights at any scale, so the threshold follows the largest.
        main = [*(weights.get(n, 0.0) for n in nbest.features), *(s.weight for s in steppers)]
        threshold = options.threshold * (max(map(abs, main)) or 1.0)
        beam = options.beam or _LATTICE_BEAM[steppers[-1].costly]
        lattices = expand(lattices, steppers, weights, beam, threshold)
    return as_list(nbest.ids, lattices, options.top or options.paths, {**weights, STEPS: 1.0})


def _ctc_paths(
    nbest: NBest, steppers: Sequence[Stepper], weights: Mapping[str, float], options: Rescore
) -> NBest:
    frames = [each for each in nbest.lattices or () if isinstance(each, Frames)]
    # A search cannot follow a weight of 0 or below, which tuning may try.
    weight = max(weights.get(SCORE, 0.0), 0.01 * max(map(abs, weights.values())) or 1.0)
    beam = options.beam or _CTC_BEAM[any(each.costly for each in steppers)]
    count = options.top or options.paths
    found = search_frames(frames, steppers, weight, beam, options.threshold * weight, count)
    rows = [(own, each) for own, texts in zip(frames, found, strict=True) for each in texts]
    details = [
        word_details(timed_words(own, each, own.frame_shift)) if own.frame_shift else {}
        for own, each in rows
    ]
    texts, scores = [each.text for _, each in rows], [each.logprob for _, each in rows]
    offsets = offsets_of(list(map(len, found)))
    return NBest(nbest.ids, offsets, texts, {SCORE: np.array(scores)}, details=details)


def _with_first_choices(found: NBest, given: NBest) -> NBest:
    """The paths in the first pass's order. Its own choice always competes, as it does in a list."""
    firsts, count = given.take(given.offsets[:-1]), len(found.texts)
    owners = np.concatenate([found.segment_of, np.arange(len(given))])
    columns = {
        name: np.concatenate([found.features.get(name, np.zeros(count)), column])
        for name, column in firsts.features.items()
    }
    texts, scores = [*found.texts, *firsts.texts], columns[SCORE]
    is_first = np.array(texts, object) == np.array(firsts.texts, object)[owners]
    is_first &= scores >= firsts.features[SCORE][owners] - 1e-6
    rows = np.delete(np.arange(len(texts)), count + owners[:count][is_first[:count]])
    rows = rows[np.lexsort((~is_first[rows], -scores[rows].round(6), owners[rows]))]
    details = [*(found.details or [{}] * count), *(firsts.details or [{}] * len(given))]
    return NBest(
        given.ids,
        offsets_of(np.bincount(owners[rows])),
        [texts[row] for row in rows.tolist()],
        {name: column[rows] for name, column in columns.items()},
        details=[details[row] for row in rows.tolist()] if any(details) else None,
    )


def is_searched(component: Component, nbest: NBest) -> bool:
    """A path would lack the columns that only the rows have, so such a list is ranked as it is."""
    if component.plugin.factory is not Rescore or not any(nbest.lattices or ()):
        return False
    known = {name for each in nbest.lattices or () for name in getattr(each, "scores", [SCORE])}
    return SCORE in nbest.features and known.issuperset(nbest.column_names)


def searched(
    fitted: Fitted, nbest: NBest, weights: Mapping[str, float] | None, runtime: Runtime
) -> NBest:
    """The paths to be scored, in a list with no lattices. Any other list stays as it is."""
    component = fitted.component
    assert component is not None
    if not is_searched(component, nbest):
        if nbest.lattices:
            log.info("Only the listed paths are ranked: a search needs the lattices' own columns.")
        return replace(nbest, lattices=None) if nbest.lattices else nbest
    if not weights or not any(weights.values()) or component.plugin.options.get("top"):
        weights = _FIRST_PASS
    features = [] if weights == _FIRST_PASS else [f.for_set(runtime.set) for f in fitted.features]
    costs = [runtime.once("steps", None, _asking(each, runtime), [each]) for each in features]
    stepping = [each for each, costly in zip(features, costs, strict=True) if costly is not None]
    whole = any(needs_of(each, runtime).sees_others for each in stepping)
    if stepping and runtime.where:
        log.info("Searching %s with %s", runtime.where, some([f.label for f in stepping], 9))
    task = Searching(
        component,
        "segment" if any(costs) and not whole else "list",  # a cheap one is cached whole
        others=stepping,
        weights=weights,
        costly=any(costs),
        whole=whole,
        runtime=runtime,
    )
    found, origin = runtime.map(task, nbest), nbest.origin
    pairs = zip(nbest.segment_of.tolist(), nbest.texts, strict=True)
    known = dict(reversed([*zip(pairs, origin.rows.tolist(), strict=True)]))
    rows = [
        known.get(pair, -1) for pair in zip(found.segment_of.tolist(), found.texts, strict=True)
    ]
    kept = {key: getattr(nbest, key) for key in ("ids", "form", "side_forms", "source", "context")}
    found = replace(found, moved=Origin(np.array(rows), origin.count), **kept)
    runtime.note("proposed", found)
    return found


def _asking(feature: Component, runtime: Runtime) -> Callable[[], bool | None]:
    return lambda: runtime.ask(Scoring, feature, _is_costly)


def _is_costly(feature: object) -> bool | None:
    """None if it cannot step."""
    return bool(getattr(feature, "costly", False)) if can_step(feature) else None


def tuned_search(
    scored: Scored,
    fitted: Fitted,
    given: NBest,
    start: Weights,
    dev: Dev,
    tune: Tuning,
    at: Runtime,
) -> Weights:
    """A killed run repeats the optimiser's steps, and so finds each round's paths cached."""
    from repass.tuning.search import tune_search

    def search(weights: Mapping[str, float]) -> NBest:
        found = scored(given, Weights(dict(weights)), at.apart())
        return found.take(np.lexsort((-totals(found, weights), found.segment_of)))

    def tuned() -> Weights:
        log.info("Tuning the search on %s", at.where)
        first = start or _FIRST_PASS
        scored(given.part(0, 1), Weights({}), probe := at.apart())
        mains = {own[0]: 1.0 for own in columns_noted(probe.notes or {}).values() if own}
        explore = mains | _FIRST_PASS if mains and not start else None
        return tune_search(
            search, first, dev.dev_set, rounds, weigh_score=True, folds=tune.folds, explore=explore
        )

    rounds = ROUNDS if tune.rounds is None else tune.rounds
    using = [*(each.for_set(at.set) for each in fitted.components), *dev.components]
    key = given, start, rounds, dev.key, [each.name for each in fitted.features]
    weights = at.once("tuning", key, tuned, using)
    at.note("tuning", (dev, start or None))
    return replace(weights, record={**weights.record, "dev": dev.file})

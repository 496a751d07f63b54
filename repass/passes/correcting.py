"""A pass that corrects: a corrector proposes hypotheses, and checks and weights choose."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from repass.correctors.candidates import Candidates, with_proposals
from repass.correctors.changes import CHANGES, changes_between, changes_in
from repass.correctors.choosing import UNUSED, choose_weights
from repass.data.arrays import Bools, Ints
from repass.data.files import read_text
from repass.data.nbest import NBest
from repass.data.pieces import Pieces
from repass.data.ranking import best_rows, eligible
from repass.data.weights import Weights, parse_weights
from repass.data.word_columns import Details, carry_details
from repass.data.word_details import PER_WORD
from repass.errors import RepassError, log, suggest
from repass.features.apply import own_check
from repass.passes.base import Data, Dev, Fit, Fitted, Pass, Sets, by_system
from repass.passes.component import Component, Resolver
from repass.passes.leaks import refuse_leaks
from repass.passes.proposing import Proposing, proposals_for
from repass.passes.runtime import Runtime
from repass.passes.scoring import add_features


def _gain_column(corrector: Component) -> str:
    return corrector.label.rpartition(":")[2]


@dataclass(frozen=True, kw_only=True)
class FittedCorrecting(Fitted):
    """The corrector is not called if its column `gain` has the weight 0."""

    kind, task = "corrector", Proposing

    def transform_one(self, nbest: NBest, runtime: Runtime) -> NBest:
        if not any((weights := self.weights[runtime.system]).values()):
            return nbest
        pieces = _pieces(nbest)
        found = self.candidates(pieces.nbest, runtime, asking=bool(weights.get(self.gain)))
        return self.corrected(pieces, found, weights, runtime)

    @property
    def gain(self) -> str:
        assert self.component is not None
        return _gain_column(self.component)

    def candidates(self, nbest: NBest, runtime: Runtime, asking: bool = True) -> Candidates:
        assert self.component is not None
        given = proposals_for(self.component, nbest, runtime) if asking else [[]] * len(nbest)
        found = with_proposals(nbest, given, self.gain)
        if not self.features:
            return found
        return replace(found, nbest=add_features(self.features, found.nbest, runtime))

    def competing(self, found: Candidates) -> Bools:
        """The first choice and the proposals compete. With features, all hypotheses do."""
        return np.asarray(found.proposed | (found.nbest.ranks == 0) | bool(self.features))

    def corrected(
        self, pieces: Pieces, found: Candidates, weights: Weights, runtime: Runtime
    ) -> NBest:
        """Each segment's winner, and then its other hypotheses. Proposals that lost are gone."""
        allowed = self.competing(found) & (~found.new | bool(weights.get(self.gain)))
        rows = np.flatnonzero(allowed)
        winners = rows[best_rows(found.nbest.take(rows), weights)]
        details = _with_changes(pieces.nbest, found, winners, self.gain)
        # The next corrector may use the same features, so of the new columns only the gain stays.
        columns = {n: found.nbest.features[n] for n in (*pieces.nbest.features, self.gain)}
        sparse = pieces.nbest.sparse and pieces.nbest.sparse.take(found.parents)
        place = np.where(np.isin(np.arange(len(allowed)), winners), 0, 1 + found.new)
        order = np.lexsort((place, found.nbest.segment_of))
        output = replace(found.nbest, features=columns, sparse=sparse, details=details)
        output = pieces.joined(output.take(order[place[order] < 2]), [CHANGES])
        runtime.note("proposed", output if pieces.is_cut else found.nbest)
        return output


def _pieces(nbest: NBest) -> Pieces:
    """Rows with broken scores can never be chosen, so nothing is to be made from them."""
    sound = eligible(nbest)
    return Pieces.of((nbest if sound.all() else nbest.take(np.flatnonzero(sound))).in_words())


def _with_changes(given: NBest, found: Candidates, winners: Ints, by: str) -> Details | None:
    """The rows' details. A winner's are made to fit its words, and list what it changes."""
    nbest = found.nbest
    winners = winners[nbest.ranks[winners] > 0]
    if not len(winners):
        return nbest.details
    details: list[Any] = list(nbest.details or [{}] * len(nbest.texts))
    firsts = given.offsets[nbest.segment_of[winners]]
    # Alternatives often have no times of their own.
    timed = [not details[row].keys().isdisjoint(PER_WORD) for row in winners.tolist()]
    texts = [nbest.texts[row] for row in winners.tolist()]
    carried = carry_details(given.take(np.where(timed, found.parents[winners], firsts)), texts)
    for at, (row, first) in enumerate(zip(winners.tolist(), firsts.tolist(), strict=True)):
        old = given.details[first] if given.details else {}
        changes = [*changes_in(old), *changes_between(given.texts[first], texts[at], old, by)]
        words = {key: own for key, own in carried[at].items() if key in PER_WORD} if carried else {}
        kept = {key: own for key, own in details[row].items() if key not in PER_WORD}
        details[row] = {**kept, **words, CHANGES: changes}
    return details


@dataclass(frozen=True, kw_only=True)
class Correcting(Pass):
    fitted, offers = FittedCorrecting, "propose"

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        if self.features and self.tune is None and self.weights is None:
            raise RepassError("features need a dev set to tune their weights on, or `weights`.")
        return replace(self, components=[self._component(options, resolver)])

    def check(self, data: Data, runtime: Runtime) -> Sets:
        (corrector,) = self.components
        if not corrector.trainer and runtime.traits(Proposing, corrector).checks:
            for system in self.systems(data):
                nbest = data.sets[data.sample][system]
                runtime.ask(Proposing, corrector, partial(own_check, name=self.use, nbest=nbest))
        self._start()
        return self._stand_ins(data, replace)

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        corrector = runtime.trained(self.components[0])
        whole_list = runtime.traits(Proposing, corrector).needs.whole_list
        fitted = FittedCorrecting(
            use=self.use,
            only=self.only,
            component=replace(corrector, whole_list=whole_list),
            features=self._ready_features(data, runtime),
        )
        weights, records = dict.fromkeys(self.systems(data), self._start()), {}
        output = dict(data.sets[self.tune.on]) if self.tune else {}
        for system in weights:
            if self.tune:
                view, pieces = runtime.at(self.tune.on, system), _pieces(output[system])
                found = fitted.candidates(pieces.nbest, view)
                weights[system] = self._tuned(fitted, pieces, found, data.dev(system), view)
                if any(weights[system].values()):
                    output[system] = fitted.corrected(pieces, found, weights[system], view)
            own = weights[system]
            records[system] = {"correction": {"weights": dict(own), **own.record}}
        outputs = {self.tune.on: output} if self.tune else {}
        return Fit(replace(fitted, weights=weights), by_system(records), outputs)

    def _start(self) -> Weights:
        """The gain comes first, and weighs 1 unless the user says otherwise."""
        gain, given = _gain_column(self.components[0]), self.weights or {}
        if isinstance(given, Path):  # an earlier run's, which may have found no use for it
            return Weights({gain: 0.0, **parse_weights(read_text(given), given)})
        known = [gain, *(feature.label for feature in self.features)]
        for name in given if not self.features else ():
            if not name.startswith(gain):
                raise RepassError(f"key 'weights': no column '{name}'. {suggest(name, known)}")
        return Weights({gain: 1.0, **given})

    def _tuned(
        self, fitted: FittedCorrecting, pieces: Pieces, found: Candidates, dev: Dev, view: Runtime
    ) -> Weights:
        assert self.tune is not None
        folds, start = self.tune.folds, self._start()
        rows = np.flatnonzero(fitted.competing(found))
        nbest, factory = found.nbest.take(rows), self.components[0].plugin.factory
        if not self.features:
            own = {name: nbest.features[name] for name in found.columns}
            nbest = replace(nbest, features=own, sparse=None)

        def tune() -> Weights:
            dev_set = replace(dev.dev_set, references=pieces.references(dev.dev_set.references))
            refuse_leaks(nbest, self.features, dev_set)
            return choose_weights(
                dev_set.numbers(nbest),
                start,
                dev_set,
                originals=~found.new if self.features else None,
                presumed_helpful=getattr(factory, "presumed_helpful", False),
                folds=folds,
            )

        using = [*fitted.components, *dev.components]
        weights = view.once("tuning", (nbest, start, dev.key), tune, using)
        choice, options = weights.record["choice"], weights.record["options"].items()
        scores = ", ".join(f"{name} {score:.2f}" for name, score in options)
        scores = f"{view.where} ({dev.dev_set.metric.name.upper()}: {scores})"
        if choice == UNUSED:
            log.warning("%s does not improve %s, so it is not used.", self.use, scores)
        else:
            log.info("%s is used %s, judging by %s.", self.use, choice, scores)
        return replace(weights, record={**weights.record, "dev": dev.file})

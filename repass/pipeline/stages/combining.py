"""A pass that combines: the systems' lists become one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from repass.combine import SINGLE
from repass.combine.alone import combine_alone, voters_of
from repass.combine.base import Fitted
from repass.combine.combination import Combination, usual_methods
from repass.combine.stored import read_fitted, write_fitted, write_learnt
from repass.combine.votes import Votes, gather_votes, with_trust
from repass.data.form import detect_form
from repass.data.nbest import NBest
from repass.data.packing import pack, unpack
from repass.data.pooling import as_one, looks_spoken
from repass.data.weights import format_weights, parse_weights
from repass.errors import RepassError, log, some, suggest
from repass.features.apply import check_new
from repass.passes.chain import Combining, Tuned
from repass.passes.course import ALONE, Systems
from repass.pipeline.cache import Entry
from repass.pipeline.keys import code_of, digest, files_named
from repass.pipeline.parts import Part
from repass.pipeline.plan import TunePlan
from repass.pipeline.stages.base import Lists, Stage
from repass.plugins.options import Plugin
from repass.progress import progress
from repass.report.table import describe_tuning

_LEARNT = "learnt/"  # in a cache entry, before the names of the method's own arrays


class CombiningStage(Stage):
    _fitted: Fitted | None = None
    _votes: Mapping[str, Votes]  # by set

    def check(self, lists: Lists) -> Lists:
        systems = self.systems(lists)
        first = lists[systems[0]]
        if len(systems) == 1 and self.untouched(lists, systems[0]):
            for name, nbest in first.items():
                if nbest.sizes.max() == 1:
                    cause = f"{self.job.sets[name].path} has one hypothesis for each segment."
                    raise RepassError(f"{cause} To combine, give several systems or N-best lists.")
        for part in self.plan.parts:
            self.job.check_training(part, self.record)
            if not part.borrowed and "lm" not in part.plugin.options:
                part.plugin.make()  # refuses options that are out of range
        for at, feature in enumerate(self.plan.features):
            check_new(feature.label, [earlier.label for earlier in self.plan.features[:at]])
        if isinstance(self.plan.weights, Path):
            self._fitted = read_fitted(self.plan.weights)
            method = self._fitted.weights.record["method"]
            if method not in (SINGLE, *(part.label for part in self.plan.parts)):
                raise RepassError(f"{self.plan.weights} is for the method '{method}'. Use that.")
        return {ALONE: {name: replace(nbest, features={}) for name, nbest in first.items()}}

    def run(self, lists: Lists) -> Lists:
        systems = self.systems(lists)
        for name in self.job.sets:
            if len({lists[system][name].ids for system in systems}) > 1:
                raise RepassError("the systems were split differently. Merge before combining.")
        pooled = {name: as_one({s: lists[s][name] for s in systems}) for name in self.job.sets}
        scored = self.with_features({ALONE: pooled})[ALONE]
        votes = {name: self._trusted(gather_votes(nbest)) for name, nbest in scored.items()}
        plugins = {
            part.label: self.job.complete(part, self.record) for part in self._worth_trying(pooled)
        }
        combination = Combination({name: plugin.make() for name, plugin in plugins.items()})
        tuning, done = self.plan.tune, {}
        if tuning:
            dev = tuning.table.on
            for name, own in votes.items():
                self._check_systems(self._fixed(votes[dev]), own, name, self._files(dev))
            self._fitted = self._fit(tuning, votes[dev], combination, plugins)
            done = {dev: self._fitted.held_out}
        elif self._fitted:
            for name, own in votes.items():
                tuned_for = self._fitted.weights.record.get("systems")
                self._check_systems(tuned_for, own, name, str(self.plan.weights))
        self._describe(next(iter(plugins)), votes)
        self._votes = votes
        outputs = {}
        for name, own in votes.items():
            with progress(f"Combining {name}"):
                outputs[name] = done.get(name) or self._combine(combination, own, self._fitted)
        return {ALONE: outputs}

    def _combine(self, combination: Combination, votes: Votes, fitted: Fitted | None) -> NBest:
        if self.plan.alone:
            return combine_alone(combination, votes.nbest, voters_of(votes), fitted)
        return combination.run(votes, fitted)

    def tuned(self, name: str, given: Systems) -> Tuned:
        """Only the method that won goes along, and the features only if it can use them."""
        votes, fitted, weights = self._votes[name], self._fitted, self.plan.weights
        part = next((p for p in self.plan.parts if p.label == self.record["method"]), None)
        unweighed = part and part.use in ("network", "memt")
        plan = replace(
            self.plan,
            parts=[part] if part else [],
            features=[] if unweighed else self.plan.features,
        )
        learnt = None
        if fitted and fitted.arrays:
            learnt = self.job.cache.folder / f"combination-{digest(fitted.arrays)[:16]}.model"
            write_learnt(fitted, learnt)
        trust = weights if isinstance(weights, Mapping) else None
        return replace(
            self._as_tuned(plan, given),
            weights={ALONE: fitted.weights} if fitted else {},
            combining=Combining(voters_of(votes), votes.nbest.form, learnt, trust, self.plan.alone),
        )

    def save(self, stem: Path) -> None:
        if self._fitted:
            write_fitted(self._fitted, Path(f"{stem}.json"))

    def _worth_trying(self, pooled: Mapping[str, NBest]) -> list[Part]:
        parts = {part.label: part for part in self.plan.parts}
        if not self.plan.choice or self._fitted:
            return list(parts.values())
        if metric := (self.plan.tune.metric if self.plan.tune else self.job.metric):
            speech = metric.make().name in ("wer", "cer")
        else:
            speech = all(looks_spoken(nbest) for nbest in pooled.values())
        return [parts[name] for name in usual_methods(speech, bool(self.plan.tune))]

    def _trusted(self, votes: Votes) -> Votes:
        """A table of weights says how far to trust each system, where 1 is usual."""
        if not isinstance(given := self.plan.weights, Mapping):
            return votes
        for name, weight in given.items():
            if votes.fixed and name not in votes.systems:
                cause = f"`weights` names no system: '{name}'. {suggest(name, votes.systems)}"
                raise RepassError(cause, self.job.pipeline.path)
            if weight <= 0:
                cause = f"the weight of '{name}' must be above 0. `only` leaves systems out."
                raise RepassError(cause, self.job.pipeline.path)
        return with_trust(votes, given)

    @staticmethod
    def _fixed(votes: Votes) -> list[str] | None:
        return list(votes.systems) if votes.fixed else None

    def _files(self, name: str) -> str:
        return some(self.job.sets[name].files.values(), 20)

    def _check_systems(self, tuned: list[str] | None, votes: Votes, name: str, origin: str) -> None:
        if tuned is not None and set(tuned) != set(self._fixed(votes) or ()):
            raise RepassError(
                f"weights from {origin} are for the systems {some(tuned, 20)}, but "
                f"{self._files(name)} give {some(votes.systems, 20)}"
                f"{'' if votes.fixed else ', which vary by segment'}. Tune on the same systems."
            )

    def _fit(
        self, plan: TunePlan, dev: Votes, combination: Combination, plugins: Mapping[str, Plugin]
    ) -> Fitted:
        dev_set, judged = self.dev_set(plan, ALONE)

        def make() -> Entry:
            log.info("Tuning the combination on %s", plan.table.on)
            fitted = combination.fit(
                dev, dev_set, plan.table.folds, partial(self._combine, combination)
            )
            arrays = pack(fitted.held_out) if fitted.held_out else {}
            arrays |= {_LEARNT + name: array for name, array in fitted.arrays.items()}
            return Entry(format_weights(fitted.weights), arrays)

        files = [files_named(plugin, self.job.pipeline.root) for plugin in plugins.values()]
        code = code_of(combine_alone)  # which includes Combination's
        key = digest("combination", dev, plugins, files, judged, self.plan.alone, code)
        entry = self.job.cache.remember(key, make)
        weights, arrays = parse_weights(entry.value, self.job.cache.folder / key), entry.columns
        log.info("%s", describe_tuning(weights.record))
        self.record["fitting"] = entry.cost
        learnt = {n.removeprefix(_LEARNT): a for n, a in arrays.items() if n.startswith(_LEARNT)}
        if len(learnt) == len(arrays):
            return Fitted(weights, learnt)
        output, given = unpack(arrays), dev.nbest
        output = replace(output, ids=given.ids, source=given.source, context=given.context)
        return Fitted(weights, learnt, replace(output, form=detect_form(output.texts)))

    def _describe(self, default: str, votes: Mapping[str, Votes]) -> None:
        fitted = self._fitted
        method = fitted.weights.record["method"] if fitted else default
        self.record |= {
            "method": method,
            "weights": dict(fitted.weights) if fitted else {},
            "tuning": dict(fitted.weights.record) if fitted and self.plan.tune else None,
        }
        if fitted is None:
            log.info("Combining by %s, untuned: there is no dev set.", method)
            self.record["trust"] = {
                name: dict(zip(own.systems, own.trust.round(4).tolist(), strict=True))
                for name, own in votes.items()
                if own.fixed
            }
        elif method != SINGLE:
            log.info("Combining by %s.", method)

"""A pass that combines: the systems' lists become one."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from repass.combine import SINGLE
from repass.combine.alone import Voters
from repass.combine.apply import FittedCombination, combine
from repass.combine.base import Fitted
from repass.combine.fit import fit_combination, usual_methods
from repass.combine.stored import read_fitted, write_fitted, write_learnt
from repass.data.form import detect_form
from repass.data.nbest import NBest
from repass.data.packing import pack, unpack
from repass.data.pooling import as_one
from repass.data.weights import format_weights, parse_weights
from repass.errors import RepassError, log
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
    _combination: FittedCombination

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
        plugins = {
            part.label: self.job.complete(part, self.record) for part in self._worth_trying(pooled)
        }
        methods = {name: plugin.make() for name, plugin in plugins.items()}
        tuning, weights = self.plan.tune, self._fitted or self.plan.weights
        assert not isinstance(weights, Path)
        names = [feature.name or feature.label for feature in self.plan.features]
        fit = partial(fit_combination, methods, features=names, alone=self.plan.alone)
        done = {}
        if tuning:
            dev = tuning.table.on
            weights = self._fit(tuning, scored[dev], partial(fit, weights=weights), plugins)
            done = {dev: weights.held_out}
        samples = [name for name in scored if name not in done] or list(scored)
        self._combination = own = fit(None, None, weights=weights, sample=scored[samples[0]])
        self._fitted = own.fitted
        self.record |= {
            "method": own.method,
            "weights": dict(own.fitted.weights) if own.fitted else {},
            "tuning": dict(own.fitted.weights.record) if own.fitted and tuning else None,
        }
        if not own.fitted and own.fixed:
            trust = {name: round(value, 4) for name, value in own.trust.items()}
            self.record["trust"] = dict.fromkeys(scored, trust)
        outputs = {}
        for name, nbest in scored.items():
            with progress(f"Combining {name}"):
                outputs[name] = done.get(name) or combine(own, methods, nbest)
        return {ALONE: outputs}

    def tuned(self, name: str, given: Systems) -> Tuned:
        """Only the method that won goes along, and the features only if it can use them."""
        own, fitted = self._combination, self._fitted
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
        return replace(
            self._as_tuned(plan, given),
            weights={ALONE: fitted.weights} if fitted else {},
            combining=Combining(
                Voters(own.trust, own.fixed), own.form, learnt, own.trust, self.plan.alone
            ),
        )

    def save(self, stem: Path) -> None:
        if self._fitted:
            write_fitted(self._fitted, Path(f"{stem}.json"))

    def _worth_trying(self, pooled: Mapping[str, NBest]) -> list[Part]:
        parts = {part.label: part for part in self.plan.parts}
        if not self.plan.choice or self._fitted:
            return list(parts.values())
        metric = self.plan.tune.metric if self.plan.tune else self.job.metric
        usual = usual_methods(
            next(iter(pooled.values())),
            metric.make() if metric else None,
            tuned=bool(self.plan.tune),
            features=bool(self.plan.features),
        )
        return [parts[name] for name in usual]

    def _fit(
        self,
        plan: TunePlan,
        dev: NBest,
        fit: Callable[..., FittedCombination],
        plugins: Mapping[str, Plugin],
    ) -> Fitted:
        dev_set, judged = self.dev_set(plan, ALONE)

        def make() -> Entry:
            log.info("Tuning the combination on %s", plan.table.on)
            fitted = fit(dev, dev_set, folds=plan.table.folds).fitted
            assert fitted is not None
            arrays = pack(fitted.held_out) if fitted.held_out else {}
            arrays |= {_LEARNT + name: array for name, array in fitted.arrays.items()}
            return Entry(format_weights(fitted.weights), arrays)

        files = [files_named(plugin, self.job.pipeline.root) for plugin in plugins.values()]
        code = code_of(fit_combination), self.plan.weights
        key = digest("combination", dev, plugins, files, judged, self.plan.alone, code)
        entry = self.job.cache.remember(key, make)
        weights, arrays = parse_weights(entry.value, self.job.cache.folder / key), entry.columns
        log.info("%s", describe_tuning(weights.record))
        self.record["fitting"] = entry.cost
        learnt = {n.removeprefix(_LEARNT): a for n, a in arrays.items() if n.startswith(_LEARNT)}
        if len(learnt) == len(arrays):
            return Fitted(weights, learnt)
        output, given = unpack(arrays), dev
        output = replace(output, ids=given.ids, source=given.source, context=given.context)
        return Fitted(weights, learnt, replace(output, form=detect_form(output.texts)))

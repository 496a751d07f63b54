"""A pass that combines: the systems' lists become one."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from repass.combine import SINGLE
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.pooling import as_one
from repass.errors import RepassError, log
from repass.features.apply import check_new
from repass.passes.base import Data, Fit, Fitted, Pass, Sets, Systems, refuse_unknown_keys
from repass.passes.component import Component, Resolver, as_spec
from repass.passes.leaks import refuse_leaks
from repass.passes.runtime import SOLE, Runtime
from repass.passes.scoring import add_features
from repass.passes.tasks import Task
from repass.plugins.find import find
from repass.plugins.options import parameters
from repass.plugins.spec import Spec

if TYPE_CHECKING:  # the methods are slow to import, and most runs combine nothing
    from repass.combine import base
    from repass.combine.apply import FittedCombination

CHOOSE = "combine"  # the pass that chooses its method
_METHODS = ("select", "network", "memt")


@dataclass(frozen=True, kw_only=True)
class FittedCombining(Fitted):
    """Its component is the method that won. There is none if one system's list is kept."""

    kind = "combiner"

    def transform(self, systems: Systems, runtime: Runtime) -> Systems:
        from repass.combine.apply import combine

        combination = self._combination
        pooled = _pooled({name: n for name, n in systems.items() if self.is_for(name)})
        pooled = add_features(self.features, replace(pooled, form=combination.form), runtime)
        if (method := self.component) is None:
            return {SOLE: combine(combination, {}, pooled)}
        output = runtime.ask(
            self.task, method, lambda built: combine(combination, {method.label: built}, pooled)
        )
        return {SOLE: output}

    @property
    def reads_neighbours(self) -> list[str]:
        learns = self.component and not self.settings["alone"]
        return super().reads_neighbours + [each.label for each in self.components[:1] if learns]

    def write_weights(self, stem: Path, runtime: Runtime) -> None:
        from repass.combine.stored import write_fitted

        if fitted := self._combination.fitted:
            write_fitted(fitted, Path(f"{stem}.json"))

    @property
    def _combination(self) -> "FittedCombination":
        from repass.combine import base
        from repass.combine.apply import FittedCombination

        method = self.component.label if self.component else SINGLE
        fitted = base.Fitted(self.weights[SOLE], self.arrays) if self.weights else None
        settings = {**self.settings, "form": Form(**self.settings["form"])}
        return FittedCombination(method, fitted, **settings)


def _pooled(systems: Systems) -> NBest:
    if len({nbest.ids for nbest in systems.values()}) > 1:
        raise RepassError("the systems were split differently. Merge before combining.")
    return as_one(systems).with_language(next(iter(systems.values())).language)


@dataclass(frozen=True, kw_only=True)
class Combining(Pass):
    """Its components are the methods that it may use."""

    fitted, names, offers = FittedCombining, (CHOOSE,), "prepare"

    alone: bool = False
    open_choice: bool = False  # the user named no method, so the task says which to try

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        if self.tune and isinstance(self.weights, Path):
            raise RepassError("a combination takes either a file of `weights` or `tune`, not both.")
        if not isinstance(alone := options.pop("alone", False), bool):
            raise RepassError(f"key 'alone' must be true or false, not {alone!r}.")
        if self.use == CHOOSE:
            methods = _methods(options, resolver)
        else:
            methods = [self._component(options, resolver)]
        if self.features and {method.use for method in methods} <= {"network", "memt"}:
            cause = "only `select` weighs features. Give them to a `rescore` pass after this."
            raise RepassError(cause)
        open_choice = self.use == CHOOSE and "methods" not in options
        return replace(self, components=methods, alone=alone, open_choice=open_choice)

    def check(self, data: Data, runtime: Runtime) -> Sets:
        first, *others = self.systems(data)
        if not others and data.is_as_read(first):
            for name, systems in data.sets.items():
                if systems[first].sizes.max() == 1:
                    cause = f"'{name}' has one hypothesis for each segment."
                    raise RepassError(f"{cause} To combine, give several systems or N-best lists.")
        for method in self.components:
            if not method.borrowed and "lm" not in method.plugin.options:
                method.make()  # refuses options that are out of range
        for at, feature in enumerate(self.features):
            check_new(feature.label, [earlier.label for earlier in self.features[:at]])
        self._given_weights()
        return {name: {SOLE: replace(own[first], features={})} for name, own in data.sets.items()}

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        from repass.combine.fit import fit_combination

        systems = self.systems(data)
        sample = _pooled({system: data.sets[data.sample][system] for system in systems})
        weights = self._given_weights()
        methods = {m.label: runtime.trained(m) for m in self._worth_trying(sample, weights, data)}
        built = {name: runtime.ask(Task, m, lambda made: made) for name, m in methods.items()}
        names = [feature.label for feature in self.features]
        fit = partial(fit_combination, built, features=names, alone=self.alone)
        outputs = {}
        if self.tune:
            dev, view = data.dev(SOLE), runtime.at(self.tune.on)
            pooled = _pooled({system: data.sets[self.tune.on][system] for system in systems})
            scored = add_features(self._ready_features(data, runtime), pooled, view)
            folds = self.tune.folds

            def tune() -> "base.Fitted | None":
                refuse_leaks(scored, self.features, dev.dev_set)
                log.info("Tuning the combination on %s", view.where)
                return fit(scored, dev.dev_set, weights=self.weights, folds=folds).fitted  # type: ignore[arg-type]

            key, using = (scored, self.weights, self.alone, dev.key), [*methods.values()]
            weights = tuned = runtime.once("fitting", key, tune, [*using, *dev.components])
            view.note("tuning", (dev, None))
            outputs = {self.tune.on: {SOLE: tuned.held_out}} if tuned and tuned.held_out else {}
        combination = fit(None, None, weights=weights, sample=sample)
        fitted = FittedCombining(
            use=self.use,
            only=self.only,
            component=methods.get(combination.method),
            features=self._ready_features(data, runtime) if combination.weighs_features else (),
            weights={SOLE: combination.fitted.weights} if combination.fitted else {},
            arrays=combination.fitted.arrays if combination.fitted else {},
            settings={
                "trust": dict(combination.trust),
                "fixed": combination.fixed,
                "form": asdict(combination.form),
                "alone": combination.alone,
                "spoken": combination.spoken,
            },
        )
        return Fit(fitted, self._record(combination, data), outputs)

    def _given_weights(self) -> "Mapping[str, float] | base.Fitted | None":
        from repass.combine.stored import read_fitted

        return read_fitted(self.weights) if isinstance(self.weights, Path) else self.weights

    def _worth_trying(self, sample: NBest, weights: object, data: Data) -> list[Component]:
        from repass.combine import base
        from repass.combine.fit import usual_methods

        if not self.open_choice:
            return list(self.components)
        if isinstance(weights, base.Fitted):
            names = [weights.weights.record["method"]]
        else:
            metric = (self.tune.metric if self.tune else data.metric) or None
            how = {"tuned": bool(self.tune), "features": bool(self.features)}
            names = usual_methods(sample, metric and metric.make(), **how)
        return [method for name in names for method in self.components if method.label == name]

    def _record(self, combination: "FittedCombination", data: Data) -> dict[str, Any]:
        fitted = combination.fitted
        record: dict[str, Any] = {
            "method": combination.method,
            "weights": dict(fitted.weights) if fitted else {},
            "tuning": dict(fitted.weights.record) if fitted and self.tune else None,
        }
        if fitted is None:
            trust = {system: round(value, 4) for system, value in combination.trust.items()}
            record["trust"] = dict.fromkeys(data.sets, trust) if combination.fixed else {}
        return record


def _methods(options: Mapping[str, Any], resolver: Resolver) -> list[Component]:
    """An `lm` goes to every method that takes one."""
    refuse_unknown_keys(options, ["methods", "lm"])
    given = options.get("methods", list(_METHODS))
    if not (isinstance(given, list) and given and all(isinstance(m, str | dict) for m in given)):
        raise RepassError('key \'methods\' must be a list such as ["select", "memt,beam=50"].')
    methods = []
    for spec in (as_spec("combiner", method) for method in given):
        own = parameters(find("combiner", spec.use, resolver.locate))
        shared = {"lm": options["lm"]} if "lm" in options and "lm" in own else {}
        methods.append(
            resolver.component("combiner", Spec(spec.name, spec.use, shared | spec.options))
        )
    if "lm" in options and not any("lm" in parameters(m.plugin.factory) for m in methods):
        raise RepassError("key 'lm' is for network and memt. Give `select` the feature ngram.")
    if len({method.label for method in methods}) < len(methods):
        raise RepassError("key 'methods' has one twice. Name each, as in wide=memt,beam=500.")
    return methods

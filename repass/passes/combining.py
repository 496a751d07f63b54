"""A pass that combines: the systems' lists become one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from repass.checks import FAILED, named_checks
from repass.combine import AGREEMENT, SINGLE
from repass.data.form import Form
from repass.data.lattice.graph import Lattice
from repass.data.nbest import NBest
from repass.data.pooling import as_one
from repass.errors import RepassError, log, segment_name, some
from repass.features.apply import check_new
from repass.passes.base import Data, Fit, Fitted, Pass, Sets, Systems, refuse_unknown_keys
from repass.passes.component import Component, Resolver, as_spec
from repass.passes.leaks import refuse_leaks
from repass.passes.runtime import SOLE, Runtime
from repass.passes.scoring import add_features
from repass.passes.screening import checks_record, given_terms, marked, screen_for, spoken_terms
from repass.passes.tasks import Task
from repass.plugins.find import find
from repass.plugins.options import parameters
from repass.plugins.spec import Spec
from repass.terms import FOUND, MISSING, Terms, has_terms

if TYPE_CHECKING:  # the methods are slow to import, and most runs combine nothing
    from repass.combine import base
    from repass.combine.apply import FittedCombination
    from repass.combine.screening import Screen

CHOOSE = "combine"  # the pass that chooses its method
_METHODS = ("select", "network", "memt", "mbr")


@dataclass(frozen=True, kw_only=True)
class FittedCombining(Fitted):
    """Its component is the method that won. There is none if one system's list is kept."""

    kind = "combiner"

    def transform(self, systems: Systems, runtime: Runtime) -> Systems:
        own = {name: nbest for name, nbest in systems.items() if self.is_for(name)}
        return self.combined(marked(_pooled(own), self._screen, runtime), runtime)

    def combined(self, pooled: NBest, runtime: Runtime) -> Systems:
        from repass.combine.apply import combine

        combination = self._combination
        runtime.note("pooled", pooled)
        pooled = add_features(self.features, replace(pooled, form=combination.form), runtime)
        if (method := self.component) is None:
            return self.finished(combine(combination, {}, pooled), pooled, runtime.set)
        output = runtime.ask(
            self.task, method, lambda built: combine(combination, {method.label: built}, pooled)
        )
        return self.finished(output, pooled, runtime.set)

    def finished(self, output: NBest, inputs: NBest, set_name: str) -> Systems:
        """The method's output, verified against the marked inputs."""
        screen, combination = self._screen, self._combination
        output = replace(output, lattices=None)  # the inputs', which a later pass must not search
        if not combination.spoken or screen.checks or screen.uses_terms(inputs):
            output = screen.verified(output, inputs, combination.trust)
        if (terms := self.settings.get("terms")) is not None and (terms or has_terms(inputs)):
            from repass.correctors.terms.voted import with_terms_corrected

            output = with_terms_corrected(output, inputs, terms, combination.alone)
        firsts = [output.details[row] for row in output.offsets[:-1]] if output.details else []
        for key, what in ((FAILED, "passes the checks"), (MISSING, "has all its terms")):
            if ids := [name for name, own in zip(output.ids, firsts, strict=False) if key in own]:
                message = "No hypothesis %s in %d of %s (%s). The JSONL has '%s' there."
                where = f"the segments of '{set_name}'" if set_name else "the segments"
                log.warning(message, what, len(ids), where, some(map(segment_name, ids)), key)
        return {SOLE: output}

    @cached_property
    def _screen(self) -> "Screen":
        """0.1.0 had neither checks nor terms."""
        from repass.combine.screening import Screen

        return Screen(**self.settings.get("screen", {"terms": None}))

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
        settings = {key: own for key, own in settings.items() if key not in ("screen", "terms")}
        return FittedCombination(method, fitted, **settings)


def _pooled(systems: Systems) -> NBest:
    from repass.combine.recordings.before import prepare

    if len({nbest.ids for nbest in systems.values()}) > 1:
        raise RepassError("the systems were split differently. Merge before combining.")
    return prepare(as_one(systems).with_language(next(iter(systems.values())).language))


@dataclass(frozen=True, kw_only=True)
class Combining(Pass):
    """Its components are the methods that it may use."""

    fitted, names, offers = FittedCombining, (CHOOSE,), "prepare"
    keys: ClassVar = {
        "methods": "For `combine`: the combiners to choose from.",
        "lm": "For `combine`: the n-gram model of `network` and `memt`.",
        "checks": "Checks by name, or true or false; by default on for translations.",
        "terms": "A list or glossary for every segment.",
        "alone": "Combine each segment without statistics of the others.",
    }

    alone: bool = False
    open_choice: bool = False  # no method was named, so speech and translation get their defaults
    checks: Sequence[str] | None = None  # None is all of them for translation, and none for speech
    terms: Path | Terms = ()

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        if self.tune and isinstance(self.weights, Path):
            raise RepassError("a combination takes either a file of `weights` or `tune`, not both.")
        if not isinstance(alone := options.pop("alone", False), bool):
            raise RepassError(f"key 'alone' must be true or false, not {alone!r}.")
        checks, terms = options.pop("checks", None), options.pop("terms", ())
        checks = None if checks is None else named_checks(checks)
        terms = given_terms(terms, resolver) if terms else ()
        if self.use == CHOOSE:
            methods = _methods(options, resolver)
        else:
            methods = [self._component(options, resolver)]
        if self.features and {method.use for method in methods} <= {*_METHODS[1:]}:
            cause = "only `select` weighs features. Give them to a `rescore` pass after this."
            raise RepassError(cause)
        open_choice = self.use == CHOOSE and "methods" not in options
        return replace(
            self,
            components=methods,
            alone=alone,
            open_choice=open_choice,
            checks=checks,
            terms=terms,
        )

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
        labels = [feature.label for feature in self.features]
        for at, label in enumerate(labels):
            check_new(label, [AGREEMENT, *labels[:at]])
        self._given_weights()
        return {name: {SOLE: replace(own[first], features={})} for name, own in data.sets.items()}

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        from repass.combine.fit import fit_combination, is_speech
        from repass.combine.recordings.after import finish

        systems = self.systems(data)
        if len(judged := self._judged(systems, data)) < len(systems):
            return replace(self, only=judged).fit(data, runtime)
        sample = _pooled({system: data.sets[data.sample][system] for system in systems})
        weights = self._given_weights()
        metric = self.tune.metric if self.tune else data.metric
        kinds = [method.use for method in self.components]
        speech = is_speech(sample, metric.make() if metric else None, kinds)
        screen = screen_for(sample, self.checks, self.terms, weights, speech)
        sample = marked(sample, screen, runtime.at(data.sample))
        used = (FOUND in row or MISSING in row for row in sample.details or ())
        if self.terms and screen.terms is not None and not any(used):
            log.warning("None of the terms occurs. Check the file's columns, and their order.")
        tried = self._methods_to_try(weights, speech, sample)
        methods = {method.label: runtime.trained(method) for method in tried}
        built = {name: runtime.ask(Task, m, lambda made: made) for name, m in methods.items()}
        names = [feature.label for feature in self.features]
        fit = partial(
            fit_combination, built, features=names, alone=self.alone, named=not self.open_choice
        )
        held_out = None
        if self.tune:
            dev, view = data.dev(SOLE), runtime.at(self.tune.on)
            pooled = _pooled({system: data.sets[self.tune.on][system] for system in systems})
            pooled = marked(pooled, screen, view)
            scored = add_features(self._ready_features(data, runtime), pooled, view)
            folds = self.tune.folds

            def tune() -> "base.Fitted | None":
                refuse_leaks(scored, self.features, dev.dev_set)
                log.info("Tuning the combination on %s", view.where)
                return fit(scored, dev.dev_set, weights=self.weights, folds=folds).fitted  # type: ignore[arg-type]

            key, using = (
                (scored, self.weights, self.alone, self.open_choice, dev.key),
                [*methods.values()],
            )
            weights = tuned = runtime.once("fitting", key, tune, [*using, *dev.components])
            view.note("tuning", (dev, None))
            view.note("pooled", pooled)
            held_out = tuned and tuned.held_out
        combination = fit(None, None, weights=weights, sample=sample)
        learnt = combination.fitted.weights if combination.fitted else None
        if learnt is not None and screen.checks:
            learnt = replace(learnt, record={**learnt.record, "checks": list(screen.checks)})
        fitted = FittedCombining(
            use=self.use,
            only=self.only,
            component=methods.get(combination.method),
            features=self._ready_features(data, runtime) if combination.weighs_features else (),
            weights={} if learnt is None else {SOLE: learnt},
            arrays=combination.fitted.arrays if combination.fitted else {},
            settings={
                "trust": dict(combination.trust),
                "fixed": combination.fixed,
                "form": asdict(combination.form),
                "alone": combination.alone,
                "spoken": combination.spoken,
                "screen": asdict(screen),
                "terms": spoken_terms(sample, self.terms) if speech else None,
            },
        )
        outputs = {}
        if self.tune and held_out:
            outputs[self.tune.on] = fitted.finished(finish(held_out, pooled), pooled, self.tune.on)
        if data.sample not in outputs:  # pooling and checking it again would be slow
            outputs[data.sample] = fitted.combined(sample, runtime.at(data.sample))
        record = self._record(combination, data) | checks_record(sample, screen, data.sample)
        return Fit(fitted, record, outputs)

    def _judged(self, systems: list[str], data: Data) -> list[str]:
        """Human scores say nothing of a system that nobody scored, so it is not chosen from."""
        dev_set = data.dev(SOLE).dev_set if self.tune else None
        scored = dev_set.metric.ranked_systems(dev_set.references) if dev_set else []
        kept = [system for system in systems if system in scored] or systems
        if others := [system for system in systems if system not in kept]:
            log.warning("Left out, as nobody scored them: %s.", some(others, 20))
        return kept

    def _given_weights(self) -> "Mapping[str, float] | base.Fitted | None":
        from repass.combine.stored import read_fitted

        return read_fitted(self.weights) if isinstance(self.weights, Path) else self.weights

    def _methods_to_try(self, weights: object, speech: bool, sample: NBest) -> list[Component]:
        from repass.combine import base
        from repass.combine.fit import usual_methods

        if not self.open_choice:
            return list(self.components)
        if isinstance(weights, base.Fitted):
            names = [weights.weights.record["method"]]
        else:
            tuned, features = bool(self.tune), bool(self.features)
            whole = any(isinstance(own, Lattice) for own in sample.lattices or ())
            with_lm = any("lm" in {*m.plugin.options, *m.borrowed} for m in self.components)
            names = usual_methods(speech, tuned=tuned, features=features, mbr=whole and not with_lm)
            if not speech and not features and with_lm:
                cause = "the default for translations, `select`, would ignore `lm`."
                raise RepassError(f"{cause} Name a method that uses it, as in --method memt.")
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
    refuse_unknown_keys(options, list(Combining.keys))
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

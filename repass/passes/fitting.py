"""Fitting passes in turn, each on the lists that the one before it gave."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from repass.data.language import Language, detect_language
from repass.data.leaks import as_details
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.sides import SOURCE, side_forms
from repass.errors import RepassError, some, suggest
from repass.passes.base import Data, Dev, Fit, Fitted, Pass, Sets
from repass.passes.chain import advance
from repass.passes.component import Component
from repass.passes.leaks import leaking_columns, warn_of_leaks
from repass.passes.runtime import SOLE, Runtime
from repass.passes.scoring import needs_of
from repass.passes.text import Finished
from repass.tuning.dev_set import DevSet


@dataclass(frozen=True)
class Fitting:
    """Call `prepared`, `check` and `run` in turn."""

    passes: Sequence[Pass]
    sets: Sets
    references: Mapping[str, References]  # of the sets that are tuned on, and no others
    runtime: Runtime
    language: Language | None = None  # of the output; None if only decoding will show it
    metric: Component | None = None
    pipeline: Path | None = None
    files: Mapping[str, Mapping[str, Path]] = field(default_factory=dict)  # by set and system

    @property
    def sample(self) -> str:
        """The set that new input should look like: the last that is not tuned on, or else dev."""
        return ([name for name in self.sets if name not in self.references] or [*self.sets])[-1]

    def prepared(self) -> tuple["Fitting", dict[str, list[str]]]:
        """With the lists' language decided, and without any column that was computed from the
        references. Also gives those columns, by system."""
        sets = in_language(self.sets, self.sample, self.passes, self.language)
        leaks: dict[str, list[str]] = {}
        for tune in {p.tune.on: p.tune for p in reversed(self.passes) if p.tune}.values():
            dev_set = DevSet(self.references[tune.on], self.runtime.metric(tune.metric))
            for system, nbest in sets[tune.on].items():
                find = partial(leaking_columns, nbest, list(nbest.features), dev_set)
                if found := self.runtime.once(
                    "leaks", (nbest, dev_set.references), find, [tune.metric]
                ):
                    leaks[system] = [*leaks.get(system, ()), *found]
                    warn_of_leaks(found)
        sets = {
            name: {
                system: as_details(nbest, leaks.get(system, ())) for system, nbest in own.items()
            }
            for name, own in sets.items()
        }
        return replace(self, sets=sets), leaks

    def check(self, placed: Callable[[int], AbstractContextManager[object]] = nullcontext) -> None:
        """Find what faults can be found before any training. `placed` says where a pass's are."""
        sets, inputs = self.sets, []
        for at, each in enumerate(self.passes):
            inputs.append(self._data(at, sets))
            with placed(at):
                sets = each.check(inputs[-1], self.runtime)
        if SOLE not in (systems := sets[self.sample]):
            cause = f"the systems {some(systems)} are never made one."
            raise RepassError(f'{cause} Add a pass with use = "combine".', self.pipeline)
        for each, data in zip(self.passes, inputs, strict=True):
            each.check_features(data, self.runtime)

    def run(self) -> Iterator[Fit]:
        """Each pass's fit as it is done, with its outputs for all the sets."""
        sets = self.sets
        for at, each in enumerate(self.passes):
            fit = each.fit(self._data(at, sets), self.runtime)
            fitted = self._with_forms(fit.fitted, sets)
            chosen_later = any(later.fitted.chooses for later in self.passes[at:])
            outputs = {
                name: fit.outputs.get(name)
                or advance(fitted, systems, self.runtime.at(name), chosen_later)
                for name, systems in sets.items()
            }
            sets = in_language(outputs, self.sample, self.passes[at + 1 :], self.language)
            yield Fit(fitted, fit.record, sets)

    def output(self, name: str) -> NBest:
        """All three steps, for a caller that wants only the final list of one set."""
        prepared, _ = self.prepared()
        prepared.check()
        *_, last = prepared.run()
        return last.outputs[name][SOLE]

    def _data(self, at: int, sets: Sets) -> Data:
        later, dev = self.passes[at + 1 :], partial(self._dev, at, sets)
        return Data(sets, self.sample, later, dev, self.sets, False, self.pipeline, self.metric)

    def _with_forms(self, fitted: Fitted, sets: Sets) -> Fitted:
        systems, view = sets[self.sample], self.runtime.at(self.sample)
        keys = [key for feature in fitted.features for key in needs_of(feature, view).context]
        sides = {name: side_forms(nbest, [SOURCE, *keys]) for name, nbest in systems.items()}
        forms = {name: nbest.form for name, nbest in systems.items()}
        return replace(fitted, forms=forms, sides=sides if fitted.features else {})

    def _dev(self, at: int, sets: Sets, system: str) -> Dev:
        tune = self.passes[at].tune
        assert tune is not None
        metric, view = self.runtime.metric(tune.metric), self.runtime.apart().at(tune.on, system)
        # People scored the texts as they are now.
        steps = [] if metric.looks_up else self._steps_after(at, sets, system)
        if rewrites := [rewrite for step in steps if (rewrite := step.rewriting(view))]:
            metric = Finished(metric, rewrites)
        optimizer = tune.optimizer.make() if tune.optimizer else None
        references, files = self.references[tune.on], self.files.get(tune.on, {})
        file = files.get(system) or next(iter(files.values()), Path(tune.on))
        return Dev(
            DevSet(references, metric, optimizer, tune.seed, tune.runs, tune.fix),
            file.name,
            (references, tune.fix, tune.runs, tune.folds, tune.seed),
            [tune.metric, *filter(None, [tune.optimizer, *(step.component for step in steps)])],
        )

    def _steps_after(self, at: int, sets: Sets, system: str) -> list[Fitted]:
        """The later text steps that tuning is to see. They learn nothing from the lists."""
        tune = self.passes[at].tune
        assert tune is not None
        later = [(n, each) for n, each in enumerate(self.passes) if n > at]
        names, wanted = [each.use for _, each in later if each.kind == "step"], tune.text_passes
        for use in () if isinstance(wanted, bool) else set(wanted) - set(names):
            cause = f"text_passes: no pass '{use}' follows. {suggest(use, names)}"
            raise RepassError(cause, self.pipeline)
        wanted = names * wanted if isinstance(wanted, bool) else wanted
        # What a later decoder makes of the text cannot be foreseen.
        later = list(
            takewhile(lambda p: not (p[1].kind == "decoder" and p[1].is_for(system)), later)
        )
        sets = in_language(sets, self.sample, (), self.language)
        return [
            each.fit(replace(self._data(n, sets), preview=True), self.runtime).fitted
            for n, each in later
            if each.kind == "step" and each.use in wanted and each.is_for(system)
        ]


def in_language(sets: Sets, sample: str, later: Sequence[Pass], output: Language | None) -> Sets:
    """Every list with the output's language; or, until it is decoded, with that of its script."""
    languages = {}
    for system, nbest in sets[sample].items():
        decoded = any(each.kind == "decoder" and each.is_for(system) for each in later)
        languages[system] = output if output and not decoded else detect_language(nbest.texts)
    return {
        name: {
            system: n
            if n.form.language == languages[system].code
            else n.with_language(languages[system])
            for system, n in systems.items()
        }
        for name, systems in sets.items()
    }

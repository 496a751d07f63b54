"""What the run asks of every pass, and what the kinds of pass do alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from repass.data.nbest import NBest
from repass.data.sides import SOURCE, side_forms
from repass.data.weights import Weights, format_weights, parse_weights
from repass.errors import RepassError, suggest
from repass.features.apply import add_columns
from repass.metrics.base import Metric
from repass.passes.chain import Ready, Tuned
from repass.passes.course import Rewrite, Systems, finishing
from repass.passes.text import Finished
from repass.pipeline.cache import Entry
from repass.pipeline.job import Job
from repass.pipeline.keys import code_of, digest
from repass.pipeline.parts import Part
from repass.pipeline.plan import PassPlan, TunePlan
from repass.pipeline.scoring import Scorer
from repass.report.trace import Ranking
from repass.tuning.dev_set import DevSet

Lists = dict[str, dict[str, NBest]]  # by system, then by set


def of_set(lists: Lists, name: str) -> Systems:
    return {system: sets[name] for system, sets in lists.items()}


class Stage(ABC):
    def __init__(self, plan: PassPlan, job: Job, later: Sequence["Stage"]) -> None:
        self.plan, self.job, self.later = plan, job, later
        self.kind, self.use = plan.kind, plan.use
        self.record: dict[str, Any] = {"use": plan.use}
        self.weights: dict[str, Weights] = {}  # by system
        self.rankings: dict[str, Ranking] = {}  # by system
        self.columns: dict[str, dict[str, None]] = {}  # the names that each feature added
        self.scorers = [Scorer(feature, job) for feature in plan.features]
        if self.scorers or plan.kind == "pass":
            self.record["features"] = {scorer.plan.label: scorer.record for scorer in self.scorers}

    @abstractmethod
    def check(self, lists: Lists) -> Lists:
        """Find faults before any heavy work, and give a likeness of the pass's output.

        The lists are such likenesses: the sets as read, with zeros for the columns to come.
        """

    def check_features(self, lists: Lists) -> None:
        """The part of checking that may have to load models."""
        for system in self.systems(lists) if self.scorers else ():
            sets, keys = lists[system], None
            if self.plan.kind == "pass" and self.untouched(lists, system):
                sets = self.candidates(sets)
                keys = {name: digest(nbest) for name, nbest in sets.items()}
            for scorer in self.scorers:
                scorer.check(sets, keys)

    def untouched(self, lists: Lists, system: str) -> bool:
        """Whether these are the very lists that the pass will get."""
        sets = self.job.sets
        return all(nbest is sets[name].lists.get(system) for name, nbest in lists[system].items())

    def candidates(self, sets: Mapping[str, NBest]) -> dict[str, NBest]:
        """What the features will score."""
        return dict(sets)

    @abstractmethod
    def run(self, lists: Lists) -> Lists: ...

    def tuned(self, name: str, given: Systems) -> Tuned:
        """The pass as it stands after `run`. `given` was its input for the set of that name."""
        return self._as_tuned(self.plan, given)

    def _as_tuned(self, plan: PassPlan, given: Systems) -> Tuned:
        """A feature that differs by set cannot go along, so new lists must bring its columns."""
        sides = [SOURCE, *(key for scorer in self.scorers for key in scorer.context)]
        return Tuned(
            *(plan.kind, plan.use, plan.only, self._ready(plan.parts[0]) if plan.parts else None),
            features=[
                replace(self._ready(scorer.plan), whole_list=scorer.whole_list)
                for scorer in self.scorers
                if scorer.plan in plan.features and not scorer.plan.by_set
            ],
            weights=self.weights,
            on_source=plan.on_source,
            forms={system: nbest.form for system, nbest in given.items()},
            sides={system: side_forms(given[system], sides) for system in given if plan.features},
        )

    def _ready(self, part: Part) -> Ready:
        return Ready(part.name, part.use, self.job.complete(part, {}))

    def save(self, stem: Path) -> None:  # noqa: B027
        """Write any weights, to files that begin with `stem`."""

    def rewriting(self, system: str) -> tuple[str, Rewrite] | None:
        """If this pass rewrites that system's output, a digest of how, and the function."""
        return None

    def decodes(self, system: str) -> bool:
        return self.kind == "decoder" and self.is_for(system)

    def is_for(self, system: str) -> bool:
        return system in self.plan.only or not self.plan.only

    def systems(self, lists: Lists) -> list[str]:
        """Those that the pass is for."""
        for name in self.plan.only:
            if name not in lists:
                advice = suggest(name, filter(None, lists))
                raise RepassError(f"key 'only': there is no system '{name}' here. {advice}")
        return list(filter(self.is_for, lists))

    def with_features(self, lists: Lists) -> Lists:
        """Each feature sees the lists without its neighbours' columns, so it is cached alone."""
        scored = {system: dict(sets) for system, sets in lists.items()}
        places = [(system, name) for system, sets in lists.items() for name in sets]
        keys = {(s, name): digest(lists[s][name]) for s, name in places if self.scorers}
        for scorer in self.scorers:
            scorer.train()
            for system, name in places:
                columns = scorer.columns(name, lists[system][name], keys[system, name], system)
                known = set(scored[system][name].column_names)
                scored[system][name] = nbest = add_columns(scored[system][name], columns)
                added = dict.fromkeys(n for n in nbest.column_names if n not in known)
                self.columns.setdefault(scorer.plan.label, {}).update(added)
            scorer.release()
        return scored

    def tuned_weights(self, key: str, tune: Callable[[], Weights], on: str, system: str) -> Weights:
        """From the cache if they are there. Their record names the dev set's file."""
        cache, dataset = self.job.cache, self.job.sets[on]
        stored = cache.remember(key, lambda: Entry(format_weights(tune()))).value
        weights = parse_weights(stored, cache.folder / key)
        file = dataset.files.get(system, dataset.path)
        return replace(weights, record={**weights.record, "dev": file.name})

    def dev_set(self, plan: TunePlan, system: str) -> tuple[DevSet, str]:
        """The dev set's judge, and a digest of all that it depends on."""
        table, seed = plan.table, self.job.pipeline.file.seed
        references = self.job.sets[table.on].references or []
        seen = table.text_passes
        if isinstance(seen, list):
            steps = [stage.plan.use for stage in self.later if stage.plan.kind == "step"]
            for use in set(seen) - set(steps):
                cause = f"text_passes: no pass '{use}' follows. {suggest(use, steps)}"
                raise RepassError(cause, self.job.pipeline.path)
        # What a later decoder makes of the text cannot be foreseen.
        later = list(takewhile(lambda s: not s.decodes(system), self.later))
        later = [s for s in later if (s.plan.use in seen if isinstance(seen, list) else seen)]
        passes = finishing(later, system)
        metric: Metric = plan.metric.make()
        if passes:
            metric = Finished(metric, list(passes.values()))
        optimizer = plan.optimizer.make() if plan.optimizer else None
        settings = (plan.metric, plan.optimizer, table.fix, table.runs, table.folds, seed)
        key = digest(references, settings, list(passes), code_of(DevSet))
        return DevSet(references, metric, optimizer, seed, table.runs, table.fix), key

"""Saying in the end what each set's passes achieved."""

from collections.abc import Sequence
from typing import Any

from repass.data.pooling import as_one
from repass.metrics.groups import groups_of
from repass.passes.course import ALONE, follow
from repass.pipeline.cache import Entry
from repass.pipeline.job import Job
from repass.pipeline.keys import code_of, digest
from repass.pipeline.sets import same_hypotheses
from repass.pipeline.stages.base import Lists, Stage, of_set
from repass.plugins.options import Plugin
from repass.report.scores import compare, score_texts
from repass.report.trace import PassTrace, SetTrace, Trace


class Evaluation:
    """While there are several systems, the one that scores best on dev stands for them.

    With no dev set it is the best on the set itself, which a combination finds hardest to beat.
    """

    def __init__(
        self, job: Job, metrics: Sequence[Plugin], stages: Sequence[Stage], states: Sequence[Lists]
    ) -> None:
        """`states` are the lists as read, and then after each stage."""
        self._job, self.metrics, self._stages, self._states = job, metrics, stages, states
        self.courses = {
            name: follow(stages, [of_set(at, name) for at in states], bool(metrics))
            for name in job.sets
        }
        self.leaders = {
            name: [self._leader(name, at) for at in range(len(states))] for name in job.sets
        }

    def results(self) -> dict[str, Any]:
        return {name: self._of_set(name) for name in self.courses}

    def trace(self) -> Trace:
        sets = {
            name: SetTrace(
                lists=course.first,
                references=self._job.sets[name].references,
                choices=course.choices(self.leaders[name]),
                systems=course.history[0] or {},
                finishing=list(course.finishing.values()),
                leaders=self.leaders[name],
                whole=self._job.sets[name].rest is None,
            )
            for name, course in self.courses.items()
        }
        passes = [
            PassTrace(stage.kind, self._states[at], self._states[at + 1], stage.rankings)
            for at, stage in enumerate(self._stages)
        ]
        return Trace([metric.make() for metric in self.metrics], sets, passes)

    def _of_set(self, name: str) -> dict[str, Any]:
        job, course = self._job, self.courses[name]
        choices = course.choices(self.leaders[name])
        dataset, lists, baseline = job.sets[name], course.first, self.leaders[name][0]
        as_read = all(nbest is dataset.lists.get(system) for system, nbest in lists.items())
        first, last = choices[0] or [], choices[-1]
        record: dict[str, Any] = {
            "segments": len(first),
            "hypotheses": dataset.hypotheses
            if as_read
            else sum(len(n.texts) for n in lists.values()),
            "tuned_on": any(same_hypotheses(dataset, job.sets[on]) for on in job.tuned_on),
            "changed": last and sum(old != new for old, new in zip(first, last, strict=True)),
        }
        if baseline != ALONE:
            record["baseline"] = baseline
        references = dataset.references
        if not self.metrics or references is None or last is None:
            return record
        if baseline != ALONE:
            record["systems"] = self._scores(name, 0)

        def make() -> Entry:
            read = next(iter(dataset.lists.values()))
            whole = all(nbest.ids == read.ids for nbest in lists.values())
            nbest, steps = as_one(lists) if whole else None, list(course.finishing.values())
            given = (references, choices, steps, groups_of(nbest or read))
            return Entry([compare(metric.make(), nbest, *given) for metric in self.metrics])

        given = (lists, references, choices, self.metrics, list(course.finishing))
        main, *others = job.cache.remember(digest("scores", given, code_of(compare)), make).value
        return record | dict(main) | ({"other_metrics": others} if others else {})

    def _leader(self, name: str, at: int) -> str:
        choices = self.courses[name].history[at] or {ALONE: []}
        judges = [*sorted(self._job.tuned_on), name]
        for dev_set in judges if len(choices) > 1 and self.metrics else ():
            if self._job.sets[dev_set].references and self.courses[dev_set].history[at]:
                scores = self._scores(dev_set, at)
                best = max if self.metrics[0].make().higher_is_better else min
                return best(scores, key=scores.__getitem__)
        return next(iter(choices))

    def _scores(self, name: str, at: int) -> dict[str, float]:
        choices = self.courses[name].history[at] or {}
        references, metric = self._job.sets[name].references or [], self.metrics[0]

        def make() -> Entry:
            return Entry({s: score_texts(metric.make(), t, references) for s, t in choices.items()})

        key = digest("systems", choices, references, metric, code_of(score_texts))
        return dict(self._job.cache.remember(key, make).value)

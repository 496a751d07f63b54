"""Scoring each set after each pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from repass.data.nbest import NBest
from repass.data.references import References
from repass.passes.base import Fitted, Sets, Systems
from repass.passes.component import Component
from repass.passes.history import History, history_of
from repass.passes.runtime import SOLE, Runtime
from repass.pipeline.sets import DataSet, same_hypotheses
from repass.report.scores import score_set, score_texts
from repass.report.trace import SetTrace

Notes = Mapping[tuple[str, str, str], Any]  # see `Runtime.note`


class Evaluation:
    """Scores each set. Until systems are combined, the baseline is the best one on dev.

    With no dev set it is the best on the set itself, which a combination finds hardest to beat.
    """

    def __init__(
        self,
        sets: Mapping[str, DataSet],
        tuned_on: Collection[str],
        metrics: Sequence[Component],
        passes: Sequence[Fitted],
        states: Sequence[Sets],
        notes: Sequence[Notes],
        runtime: Runtime,
    ) -> None:
        """`states` are the lists as read, and then after each pass."""
        self.sets, self.planned, self.states, self.runtime = sets, metrics, states, runtime
        self.metrics = [runtime.metric(metric) for metric in metrics]
        self._tuned_on, self._passes = tuned_on, passes
        # What the scores depend on: the metrics, and the steps that the oracle goes through.
        self.using = [*metrics, *(p.component for p in passes if p.kind == "step" and p.component)]
        self._histories = {
            name: self._history([state[name] for state in states], notes, runtime.at(name))
            for name in sets
        }
        self.traces = {
            name: replace(
                _trace(history, sets[name].references, self._leaders(name)),
                whole=sets[name].rest is None,
            )
            for name, history in self._histories.items()
        }

    def results(self) -> dict[str, Any]:
        return {name: self._of_set(name) for name in self.sets}

    def trace_of(
        self,
        states: Sequence[Systems],
        references: References | None,
        runtime: Runtime,
        leaders: Sequence[str],
    ) -> SetTrace:
        """For a later shard, which the passes have just transformed with this runtime."""
        return _trace(self._history(states, [runtime.notes or {}], runtime), references, leaders)

    def key_of(self, name: str) -> object:
        """All of a set's trace that its scores depend on, besides `using`."""
        return replace(self.traces[name], finishing=[])

    def _history(
        self, states: Sequence[Systems], notes: Sequence[Notes], runtime: Runtime
    ) -> History:
        proposed: list[NBest] = [
            nbest
            for own in notes
            for (subject, name, _), lists in own.items()
            if (subject, name) == ("proposed", runtime.set)
            for nbest in lists
        ]
        return history_of(self._passes, states, proposed, runtime, bool(self.planned))

    def _of_set(self, name: str) -> dict[str, Any]:
        dataset, trace = self.sets[name], self.traces[name]
        first, last = trace.choices[0] or [], trace.choices[-1]
        record: dict[str, Any] = {
            "segments": len(first),
            "hypotheses": hypotheses_in(dataset, trace),
            "tuned_on": any(same_hypotheses(dataset, self.sets[on]) for on in self._tuned_on),
            "changed": last and sum(old != new for old, new in zip(first, last, strict=True)),
        }
        if trace.leaders[0] != SOLE:
            record["baseline"] = trace.leaders[0]
        if not self.metrics or dataset.references is None or last is None:
            return record
        key = self.key_of(name)
        return record | self.runtime.once(
            "scores", key, lambda: score_set(self.metrics, trace), self.using
        )

    def _leaders(self, name: str) -> list[str]:
        leaders = []
        for at, outputs in enumerate(self._histories[name].outputs):
            scored = [
                other
                for other in (*sorted(self._tuned_on), name)
                if self.sets[other].references and self._histories[other].outputs[at]
            ]
            if outputs and len(outputs) > 1 and self.metrics and scored:
                scores = self._scores(scored[0], at)
                best = max if self.metrics[0].higher_is_better else min
                leaders.append(best(sorted(scores), key=scores.__getitem__))
            else:
                leaders.append(next(iter(outputs or [SOLE])))
        return leaders

    def _scores(self, name: str, at: int) -> dict[str, float]:
        history, references = self._histories[name], self.sets[name].references or []
        outputs, segments = history.outputs[at] or {}, history.segments

        def score() -> dict[str, float]:
            metric = self.metrics[0]
            lists = history.lists[at - 1] if at else history.first
            return {
                s: score_texts(metric, t, references, segments, [lists[s]])
                for s, t in outputs.items()
            }

        return self.runtime.once(
            "systems", (outputs, references, segments), score, self.planned[:1]
        )


def _trace(history: History, references: References | None, leaders: Sequence[str]) -> SetTrace:
    return SetTrace(
        lists=history.first,
        references=references,
        choices=history.choices(leaders),
        systems=history.outputs[0] or {},
        finishing=history.finishing,
        leaders=leaders,
        segments=history.segments,
        candidates=history.candidates,
        outputs=history.lists,
    )


def hypotheses_in(dataset: DataSet, trace: SetTrace) -> int:
    """The number of first-pass hypotheses, as read from files or made by decoders."""
    as_read = all(
        nbest.texts is dataset.lists[system].texts for system, nbest in trace.lists.items()
    )
    return dataset.hypotheses if as_read else sum(len(n.texts) for n in trace.lists.values())

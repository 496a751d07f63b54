"""All that the report says of one set: its figures, and the rows of its table of segments."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from repass.checks import FAILED
from repass.combine import NEW, REJECTED
from repass.correctors.changes import CHANGES, KEYS, changes_in
from repass.data.arrays import Bools, Floats
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts, first_choices
from repass.metrics.groups import describe_units, groups_of
from repass.metrics.significance import Bootstrap
from repass.report.attribution import (
    AttributedOutput,
    InputMatch,
    attribute_words,
    count_attributed,
    inputs_of,
    match_inputs,
)
from repass.report.breakdown import divisions, part_figures
from repass.report.decisions import steps_of, uncombined
from repass.report.depth import oracle_by_depth
from repass.report.diff import word_diff, words_of
from repass.report.paths import without_paths
from repass.report.scores import count_texts
from repass.report.segments import Row, brief_context, by_interest, embedded, within
from repass.report.trace import Trace
from repass.report.transcripts import transcripts
from repass.terms import FOUND, MISSING

_MOST_ALIGNED = 500  # words of a segment, in the table of the inputs that have them


def analyze_set(
    trace: Trace, name: str, budget: int, root: Path, work: Path
) -> tuple[dict[str, Any], str]:
    """The figures, by the first metric; and the texts, embedded in about `budget` bytes at most."""
    own, count, recordings = _SetAnalysis(trace, name), 0, list[Row]()
    if own.firsts is not None and own.unsplit:
        count, recordings = transcripts(own.firsts, own.matches, budget * 3 // 5, root, work)
    budget -= len(embedded(recordings).encode())
    rows = within(budget, by_interest(own.changed | own.flagged, own.effects), own.row)
    listed = {"listed": len(rows), "changes": _changes(rows), "recordings": count}
    return own.figures() | listed, embedded({"rows": rows, "recordings": recordings})


def _changes(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """The figures of the rows that changed, without their texts."""
    changes = []
    for row in filter(lambda row: row["changed"], rows):
        reasons = [step for step in row["steps"] if "contributions" in step]
        reasons = [{key: step[key] for key in step if key != "diff"} for step in reasons]
        figures = {key: row[key] for key in ("id", "effect", "first_pass", "final") if key in row}
        changes.append(figures | {"steps": reasons})
    return changes


class _SetAnalysis:
    def __init__(self, trace: Trace, name: str) -> None:
        self._trace, self._name = trace, name
        self._set = given = trace.sets[name]
        # Split parts have no output until they are merged, and a pipeline may end before that.
        known = [texts for texts in given.choices if texts is not None]
        self._first, self._final = known[0], known[-1]
        self.changed = np.array([old != new for old, new in zip(known[0], known[-1], strict=True)])
        self._segments = given.segments
        self.unsplit = all(nbest.ids == self._segments.ids for nbest in given.lists.values())
        self._groups = groups_of(self._segments)
        scored = trace.metrics and given.references and given.choices[-1] is not None
        self._metric = trace.metrics[0] if scored else None
        # The first pass is what the last decoder made.
        decoded = max(
            (at for at, each in enumerate(trace.passes, 1) if each.kind == "decoder"), default=0
        )
        self._counts = {
            at: self._count(texts, at)
            for at, texts in enumerate(given.choices)
            if texts is not None and not 0 < at <= decoded
        }
        self._before, self._after = self._counts[min(self._counts)], self._counts[max(self._counts)]

    def _count(self, texts: Sequence[str], at: int = 0) -> Floats:
        if self._metric is None or self._set.references is None:
            return np.empty((len(texts), 0))
        return count_texts(
            self._metric, texts, self._set.references, self._segments, self._set.timed(at)
        )

    @cached_property
    def effects(self) -> Floats | None:
        """What the whole set's score would lose if a segment alone went back to its first pass."""
        if self._metric is None:
            return None
        total = self._after.sum(axis=0)
        effects = self._metric.gain(total) - self._metric.gain(total - self._after + self._before)
        return np.where(
            (self._before != self._after).any(axis=1) & (abs(effects) > 1e-12), effects, 0
        )

    def figures(self) -> dict[str, Any]:
        given, metric = self._set, self._metric
        figures: dict[str, Any] = {
            "whole": given.whole,
            "segments": len(self.changed),
            "changed": int(self.changed.sum()),
            "numbered": not Listing(self._segments).keyed,
            "lattices": any(any(nbest.lattices or ()) for nbest in given.lists.values()),
        }
        if self.unsplit and (as_read := given.lists.get(given.leaders[0])):
            figures["restyled"] = list(self._first) != best_texts(as_read)
        if metric and given.references and self.effects is not None:
            figures |= {
                "better": int((self.effects > 0).sum()),
                "worse": int((self.effects < 0).sum()),
                "resampled": describe_units(self._groups, len(self.changed)),
                **self._scores(),
            }
            if self.unsplit:
                figures["oracle_by_depth"] = oracle_by_depth(metric, given, given.references)
        if flags := Counter(kind for own in self._flags for kind in own):
            figures["flags"] = dict(flags)
        figures["breakdowns"] = self._breakdowns()
        return figures | (
            {"words": count_attributed(self._attributions)} if self._attributions else {}
        )

    def _scores(self) -> dict[str, Any]:
        """`pass` indexes the results' passes, and is None for the first pass."""
        assert self._metric
        systems = self._set.systems if len(self._set.systems) > 1 else {}
        outputs = [*self._counts.values(), *map(self._count, systems.values())]
        test, last = Bootstrap(self._metric, outputs, self._groups), len(self._counts) - 1
        stages = []
        for place, at in enumerate(self._counts):
            which = {"pass": at - 1 if at else None, "system": self._set.leaders[at]}
            stages.append(which | asdict(test.interval(place)))
            if place:
                stages[-1]["over_first"] = asdict(test.compare(0, place))
                stages[-1]["over_previous"] = asdict(test.compare(place - 1, place))
        each = {
            system: asdict(test.interval(place)) | {"final_gain": asdict(test.compare(place, last))}
            for place, system in enumerate(systems, last + 1)
        }
        return {"stages": stages} | ({"systems": each} if each else {})

    def _breakdowns(self) -> dict[str, list[dict[str, Any]]]:
        references = self._set.references
        texts = [own[0] for own in references] if references and all(references) else self._first
        lengths = np.array([len(words_of(text)) for text in texts])
        scored = (self._metric, self._before, self._after) if self._metric else None
        return {
            key: [
                {"value": value, **part_figures(mask, self.changed, scored, self._groups)}
                for value, mask in parts.items()
            ]
            for key, parts in divisions(self._segments, lengths).items()
        }

    @cached_property
    def _attributions(self) -> list[AttributedOutput]:
        """Those of the last combination, unless it combined the parts of split segments."""
        for number, each in reversed(list(enumerate(self._trace.passes))):
            if each.kind == "combiner" and self._set.choices[number + 1] is not None:
                return attribute_words(
                    each, self._name, uncombined(self._trace, self._name, number)
                )
        return []

    def matches(self, at: int, words: list[str]) -> Mapping[str, InputMatch]:
        """The inputs against a segment's final words, which are mostly the combination's."""
        if self._attributions and self._attributions[at].words == words:
            return self._attributions[at].inputs
        return match_inputs(words, next(inputs_of(self._set.pooled.part(at, at + 1))))

    @cached_property
    def firsts(self) -> NBest | None:
        """The output's first choices, unless it is still split."""
        given = self._set
        if given.choices[-1] is None:
            return None
        return first_choices([given.lists, *given.outputs][-1][given.leaders[-1]]).in_words()

    @cached_property
    def _flags(self) -> list[dict[str, Any]]:
        """For each segment, what combination and correction noted of its output."""
        kinds = {each.kind for each in self._trace.passes}
        keys = (NEW, FAILED, REJECTED, FOUND, MISSING) if "combiner" in kinds else ()
        flags = []
        for own in (self.firsts and self.firsts.details) or ():
            flags.append({key: own[key] for key in keys if own.get(key)})
            if kinds & {"corrector", "combiner"} and (changes := changes_in(own)):
                flags[-1][CHANGES] = [{key: each.get(key) for key in KEYS} for each in changes]
        return flags

    @property
    def flagged(self) -> Bools:
        """The segments that need a look, though they may not have changed."""
        marks = [FAILED in own or MISSING in own for own in self._flags]
        return np.array(marks or [False] * len(self.changed), bool)

    @cached_property
    def _steps(self) -> Mapping[int, list[dict[str, Any]]]:
        return steps_of(self._trace, self._name, self._segments.ids)

    @cached_property
    def _own_scores(self) -> Floats:
        assert self._metric
        scores = [self._metric.sentence_score(counts) for counts in (self._before, self._after)]
        return np.round(scores, 2).T

    def row(self, at: int) -> Row:
        segments, references = self._segments, self._set.references
        diff = word_diff(self._first[at], self._final[at])
        row: Row = {"at": at, "id": without_paths(segments.ids[at]), "diff": diff}
        row["changed"] = int(self.changed[at])
        if self.effects is not None:
            row["effect"] = float(f"{self.effects[at]:.4g}")
            row["first_pass"], row["final"] = self._own_scores[at].tolist()
        if self._flags and self._flags[at]:
            row["flags"] = self._flags[at]
        if references and references[at]:
            row["references"] = list(references[at])
        if segments.source and segments.source[at]:
            source = segments.source[at]  # a text, or the path of a recording
            row["source"] = without_paths(source) if os.path.lexists(source) else source
        if segments.context and (context := brief_context(dict(segments.context[at]))):
            row["context"] = context
        # A step that is the whole change need not repeat it.
        row["steps"] = [
            step | {"diff": None} if step["diff"] == diff else step
            for step in self._steps.get(at, ())
        ]
        if self._attributions:
            attributed = self._attributions[at]
            row["words"] = " ".join(word.lstrip() for word in attributed.words[:_MOST_ALIGNED])
            row["word_count"] = len(attributed.words)
            row["inputs"] = [
                [
                    name,
                    [place for place in own.lacks if place < _MOST_ALIGNED],
                    {place: text for place, text in own.instead.items() if place < _MOST_ALIGNED},
                ]
                for name, own in attributed.inputs.items()
            ]
        return row

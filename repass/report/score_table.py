"""Several systems in one table: their scores, and each one's gain over a baseline."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import RepassError, suggest
from repass.metrics.base import Metric
from repass.metrics.groups import Groups, describe_units
from repass.metrics.significance import Bootstrap, holm
from repass.report.forms import warn_of_unlike_forms
from repass.report.markup import html_table, latex_table, markdown_table, text_table
from repass.report.scores import count_texts

_TABLES = {"text": text_table, "markdown": markdown_table, "latex": latex_table}
_SAMPLES_A_TEST = 200  # so that the least p-value is still 0.01 after Holm's correction


class Output(NamedTuple):
    texts: Sequence[str]
    references: References
    segments: NBest | None = None  # any list of the set: metrics get its ids, source and context
    timed: Sequence[NBest] = ()  # lists that have the texts' word details


@dataclass(frozen=True)
class Row:
    """One system by one metric. Intervals are at 95%. The baseline has no gain."""

    system: str
    metric: str
    signature: str
    score: float
    low: float | None  # None for a single segment, as are the gain's interval and p-values
    high: float | None
    gain: float | None = None  # positive is better, also for an error rate
    gain_low: float | None = None
    gain_high: float | None = None
    p_value: float | None = None
    p_holm: float | None = None  # corrected for the number of systems that were tested


@dataclass(frozen=True, repr=False)
class ScoreTable:
    """`table[system]` or `table[system, metric]` is one of the `rows`."""

    rows: Sequence[Row]
    baseline: str
    resampled: str
    samples: int
    seed: int

    def __getitem__(self, key: str | tuple[str, str]) -> Row:
        system, metric = key if isinstance(key, tuple) else (key, self.rows[0].metric)
        for name, known in ((system, self._systems), (metric, self._metrics)):
            if name not in known:
                raise RepassError(f"no row for {name!r}. {suggest(str(name), known)}")
        return next(row for row in self.rows if (row.system, row.metric) == (system, metric))

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    @property
    def score(self) -> float:
        """Of the only system, by the first metric."""
        if len(self._systems) > 1:
            raise RepassError(f"name the system, as in [{self._systems[-1]!r}].score.")
        return self.rows[0].score

    def to(self, format: Literal["text", "markdown", "latex", "json"]) -> str:
        if format == "json":
            first = {key: getattr(self.rows[0], key) for key in ("metric", "score", "signature")}
            return json.dumps(first | asdict(self))
        if format not in _TABLES:
            raise RepassError(f"no format {format!r}. {suggest(format, [*_TABLES, 'json'])}")
        return "\n".join(_TABLES[format](self._cells(), self._notes()))

    def __repr__(self) -> str:
        return self.to("text")

    def _repr_html_(self) -> str:
        return "\n".join(html_table(self._cells(), self._notes()))

    @property
    def _systems(self) -> list[str]:
        return list(dict.fromkeys(row.system for row in self.rows))

    @property
    def _metrics(self) -> dict[str, str]:
        return {row.metric: row.signature for row in self.rows}

    def _cells(self) -> list[list[str]]:
        """With several metrics there is room only for half an interval's width."""
        tests, brief = len(self._systems) - 1, len(self._metrics) > 1
        interval = [] if brief else ["95% interval"]
        tested = ["gain", *interval, "p (Holm)" if tests > 1 else "p"] if tests else []
        heading = [text for name in self._metrics for text in (name.upper(), *interval, *tested)]
        lines = {system: [system] for system in self._systems}
        for row in self.rows:
            lines[row.system] += _figures(row.score, row.low, row.high, "", brief)
            if row.gain is None:
                lines[row.system] += ["baseline", *[""] * len(tested)][: len(tested)]
            else:
                lines[row.system] += _figures(row.gain, row.gain_low, row.gain_high, "+", brief)
                lines[row.system].append(
                    "-" if row.p_holm is None else f"{max(row.p_holm, 0.001):.3f}"
                )
        return [["system", *heading], *lines.values()]

    def _notes(self) -> list[str]:
        method = f"Bootstrap: {self.samples} resamples of {self.resampled}, seed {self.seed}."
        if self.rows[0].low is None:
            method = "A single segment has no interval or p-value."
        elif len(self._metrics) > 1:
            method += " ± is half the 95% interval."
        notes = [method]
        if (tests := sum(row.p_holm is not None for row in self.rows) // len(self._metrics)) > 1:
            notes.append(f"Each p is corrected for {tests} paired tests; the intervals are not.")
        return [*notes, *(f"{name.upper()}: {text}" for name, text in self._metrics.items())]


def _figures(
    value: float, low: float | None, high: float | None, sign: str, brief: bool
) -> list[str]:
    if low is None or high is None:
        return [f"{value:{sign}.2f}", *([] if brief else ["-"])]
    if brief:
        return [f"{value:{sign}.2f} ± {(high - low) / 2:.2f}"]
    return [f"{value:{sign}.2f}", f"{low:{sign}.2f} to {high:{sign}.2f}"]


def compare_systems(
    outputs: Mapping[str, Output],
    metrics: Sequence[Metric],
    groups: Groups | None = None,
    baseline: str | None = None,
    samples: int | None = None,
    seed: int = 1,
) -> ScoreTable:
    """The outputs are of the same segments in the same order. The first is the default baseline."""
    for metric in metrics:
        texts = {system: output.texts for system, output in outputs.items()}
        if scored := metric.references_by_output(texts, next(iter(outputs.values())).references):
            outputs = {s: outputs[s]._replace(references=own) for s, own in scored.items()}
    systems = list(outputs)
    baseline = systems[0] if baseline is None else baseline
    if baseline not in outputs:
        raise RepassError(f"the baseline '{baseline}' is no system. {suggest(baseline, systems)}")
    base, references = systems.index(baseline), outputs[baseline].references
    others = [at for at in range(len(systems)) if at != base]
    samples = max(1000, _SAMPLES_A_TEST * len(others)) if samples is None else samples
    for system, output in outputs.items():
        warn_of_unlike_forms(f"'{system}'", metrics[0], *output[:3])
    rows: list[Row] = []
    for number, metric in enumerate(metrics):
        namesakes = sum(earlier.name == metric.name for earlier in metrics[:number])
        name = f"{metric.name}#{namesakes + 1}" if namesakes else metric.name
        counts = [count_texts(metric, *output) for output in outputs.values()]
        bootstrap = Bootstrap(metric, counts, groups, samples=samples, seed=seed)
        own = [
            Row(system, name, metric.signature(references), **asdict(bootstrap.interval(at)))
            for at, system in enumerate(systems)
        ]
        tests = [bootstrap.compare(base, at) for at in others]
        corrected = holm([test.p_value for test in tests if test.p_value is not None])
        for at, test, p_holm in zip_longest(others, tests, corrected):
            gained = replace(own[at], gain=test.gain, gain_low=test.low, gain_high=test.high)
            own[at] = replace(gained, p_value=test.p_value, p_holm=p_holm)
        rows += own
    return ScoreTable(tuple(rows), baseline, describe_units(groups, len(references)), samples, seed)

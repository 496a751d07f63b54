"""What a run achieved on one set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.references import References, ignored_spans
from repass.metrics.base import Metric
from repass.metrics.groups import describe_units, groups_of
from repass.metrics.oracle import oracle_rows
from repass.metrics.significance import paired_bootstrap
from repass.report.trace import SetTrace


def count_texts(
    metric: Metric,
    texts: Sequence[str],
    references: References,
    segments: NBest | None = None,
    timed: Sequence[NBest] = (),
) -> Floats:
    """The counts of final output: one text a segment, its subwords already merged.

    The metric gets the ids, source, context and language of `segments`, any list of this set.
    If the metric or an ignored span needs a text's word details, they are looked up in `timed`
    and then there.
    """
    offsets = np.arange(len(texts) + 1)
    if segments is None:
        return metric.counts(NBest(list(map(str, range(len(texts)))), offsets, texts), references)
    nbest = NBest(
        segments.ids,
        offsets,
        texts,
        form=Form(language=segments.form.language),
        details=_details(texts, [*timed, segments])
        if metric.reads_details or any(map(ignored_spans, references))
        else None,
        source=segments.source,
        context=segments.context,
        side_forms=segments.side_forms,
    )
    return metric.counts(nbest, references)


def _details(texts: Sequence[str], lists: Sequence[NBest]) -> list[Mapping[str, Any]]:
    """Those of the first row of each text's segment that has its words, in any case."""
    known: dict[tuple[int, str], Mapping[str, Any]] = {}
    for nbest in lists:
        rows = zip(nbest.segment_of.tolist(), nbest.texts, nbest.details or (), strict=False)
        for at, text, details in rows if len(nbest) == len(texts) else ():
            known.setdefault((at, text.lower()), details)
    return [known.get((at, text.lower()), {}) for at, text in enumerate(texts)]


def score_texts(
    metric: Metric,
    texts: Sequence[str],
    references: References,
    segments: NBest | None = None,
    timed: Sequence[NBest] = (),
) -> float:
    return float(metric.score(count_texts(metric, texts, references, segments, timed).sum(axis=0)))


def count_set(metric: Metric, traced: SetTrace, systems: bool) -> dict[str, Floats]:
    """Each segment's counts: after each pass by its number, for `oracle`, and for `system NAME`."""
    references = traced.references or ()
    choices = enumerate(traced.choices)
    outputs = {str(at): (texts, traced.timed(at)) for at, texts in choices if texts is not None}
    if systems and len(traced.systems) > 1:
        outputs |= {
            f"system {s}": (texts, [traced.lists[s]]) for s, texts in traced.systems.items()
        }
    counts = {
        name: count_texts(metric, texts, references, traced.segments, timed)
        for name, (texts, timed) in outputs.items()
    }
    if nbest := traced.oracle_list:
        counts["oracle"] = count_oracle(metric, nbest, references, traced.finishing)
    return counts


def scores_of(metric: Metric, totals: Mapping[str, Floats], passes: int) -> dict[str, Any]:
    """The scores in a set's record, from the sums of `count_set`."""
    scores = {name: float(metric.score(own)) for name, own in totals.items()}
    systems = {n.removeprefix("system "): s for n, s in scores.items() if n.startswith("system ")}
    return ({"systems": systems} if systems else {}) | {
        "first_pass": scores["0"],
        "passes": [scores.get(str(number + 1)) for number in range(passes)],
        "final": scores[str(passes)],
        "oracle": scores.get("oracle"),
    }


def score_set(metrics: Sequence[Metric], traced: SetTrace) -> dict[str, Any]:
    """All the scores of a set that has references and an output, as results.json holds them."""
    records: list[dict[str, Any]] = []
    passes, groups = len(traced.choices) - 1, groups_of(traced.segments)
    for metric in metrics:
        counts = count_set(metric, traced, systems=not records)
        record = {"metric": metric.name, "signature": metric.signature(traced.references or ())}
        totals = {name: own.sum(axis=0) for name, own in counts.items()}
        test = asdict(paired_bootstrap(metric, counts["0"], counts[str(passes)], groups))
        test["resampled"] = describe_units(groups, len(counts["0"]))
        records.append(record | scores_of(metric, totals, passes) | test)
    return records[0] | ({"other_metrics": records[1:]} if records[1:] else {})


def count_oracle(
    metric: Metric,
    nbest: NBest,
    references: References,
    finishing: Sequence[Callable[[NBest], NBest]],
) -> Floats:
    oracle = nbest.take(oracle_rows(metric, metric.counts(nbest, references), nbest.offsets))
    for rewrite in finishing:
        oracle = rewrite(oracle)
    return metric.counts(oracle, references)

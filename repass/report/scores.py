"""What a run achieved on one set."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.references import References
from repass.metrics.base import Metric
from repass.metrics.groups import Groups, describe_units, groups_of
from repass.metrics.oracle import oracle_rows
from repass.metrics.resolve import make_metric
from repass.metrics.significance import paired_bootstrap
from repass.plugins.find import find
from repass.plugins.options import parameters
from repass.plugins.spec import parse_spec


def make_metrics(specs: Sequence[str], tokenize: str | None = None) -> list[Metric]:
    """The tokeniser goes to the metrics that have one. It is warned of only if none has."""
    heeded = [
        spec for spec in specs
        if "tokenize" in parameters(find("metric", parse_spec("metric", spec).use))
    ] or specs  # fmt: skip
    return [make_metric(spec, tokenize if spec in heeded else None) for spec in specs]


def count_texts(metric: Metric, texts: Sequence[str], references: References) -> Floats:
    """The counts of final output: one text a segment, its subwords already merged."""
    nbest = NBest.from_lists([[text] for text in texts]).with_texts(texts, Form())
    return metric.counts(nbest, references)


def score_texts(metric: Metric, texts: Sequence[str], references: References) -> float:
    return float(metric.score(count_texts(metric, texts, references).sum(axis=0)))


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


def compare(
    metric: Metric,
    nbest: NBest | None,
    references: References,
    choices: Sequence[Sequence[str] | None],
    finishing: Sequence[Callable[[NBest], NBest]] = (),
    groups: Groups | None = None,
) -> dict[str, Any]:
    """`choices` are the first pass's texts, then each later pass's, if it has a line a segment.

    The oracle is chosen among the texts as they came, and then goes through `finishing`. Lists
    of sentences that were split from the segments are no `nbest`, and have no oracle. The paired
    test resamples `groups`, or else those of `nbest`.
    """
    counts = [
        None if texts is None else count_texts(metric, texts, references) for texts in choices
    ]
    scores = [None if each is None else float(metric.score(each.sum(axis=0))) for each in counts]
    best = None
    if nbest is not None:
        best = float(metric.score(count_oracle(metric, nbest, references, finishing).sum(axis=0)))
    first, *_, last = [each for each in counts if each is not None]
    groups = groups or (None if nbest is None else groups_of(nbest))
    return {
        "metric": metric.name,
        "signature": metric.signature(references),
        "first_pass": scores[0],
        "passes": scores[1:],
        "final": scores[-1],
        "oracle": best,
        **asdict(paired_bootstrap(metric, first, last, groups)),
        "resampled": describe_units(groups, len(first)),
    }

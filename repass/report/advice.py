"""Warnings about what a finished run shows, each with what to try.

Those about one step are given by that step: see docs/report.md.
"""

from collections.abc import Mapping
from typing import Any

from repass.combine import SINGLE
from repass.data.filters import count_distinct
from repass.data.nbest import NBest
from repass.data.ranking import best_rows, best_texts
from repass.data.references import References
from repass.errors import log
from repass.metrics.base import Metric
from repass.metrics.oracle import oracle_rows
from repass.report.forms import warn_of_unlike_forms
from repass.report.overlap import is_long, letters
from repass.report.trace import SetTrace, Trace, Tuning

_LEVEL = 0.05
_LEAST_ROOM = 0.5  # in points, or else
_LEAST_SHARE = 0.05  # of the first pass's score, if that is less
_SHARED = 0.05  # of a set's segments


def advise(trace: Trace, results: Mapping[str, Any]) -> None:
    """Log the warnings. They follow from the results alone, so a cached run repeats them."""
    tuned_on = [name for name, scores in results["sets"].items() if scores["tuned_on"]]
    chooses = any(step.kind in ("pass", "combiner") for step in trace.passes)
    # A combiner that keeps one system has already warned of that.
    kept_single = any(each.get("method") == SINGLE for each in results["passes"])
    for name, scores in results["sets"].items():
        if "gain" in scores and ((chooses and not kept_single) or scores["changed"]):
            no_room = chooses and _warn_of_set_without_room(name, scores, trace)
            _warn_of_gain(name, scores, bool(tuned_on), no_room)
        if "gain" in scores:
            own = trace.sets[name]
            output, references = own.choices[-1] or (), own.references or ()
            what = f"The output for '{name}'"
            warn_of_unlike_forms(what, trace.metrics[0], output, references, own.segments)
        for dev in tuned_on if name not in tuned_on else ():
            _warn_of_shared_segments(name, dev, trace.sets)
    for step in trace.passes:
        for ranking in step.rankings.values():
            if tuning := ranking.tuning:
                _warn_of_overfitting(tuning.dev_set.metric, ranking.weights.record)
                moved = [name for name in ranking.weights.sparse if ranking.weights[name]]
                _warn_of_sparse_weights(tuning, moved)


def advise_on_tuning(
    dev: NBest, references: References, metric: Metric, record: Mapping[str, Any]
) -> None:
    """For tuning outside a pipeline. The oracle is sought only if the gain was small."""
    warn_of_unlike_forms("The dev list", metric, best_texts(dev), references, dev)
    _warn_of_overfitting(metric, record)
    start = record["start_score"]
    if dev.sizes.max() > 1 and _is_little(abs(record["dev_score"] - start), start):
        counts = metric.counts(dev, references)
        ends = best_rows(dev), oracle_rows(metric, counts, dev.offsets)
        first_pass, oracle = (float(metric.score(counts[rows].sum(axis=0))) for rows in ends)
        _warn_of_no_room("The dev lists", metric, first_pass, oracle, dev)


def _is_little(room: float, first_pass: float) -> bool:
    return room <= min(_LEAST_ROOM, _LEAST_SHARE * abs(first_pass))


def _warn_of_no_room(
    what: str, metric: Metric, first_pass: float, oracle: float, nbest: NBest | None
) -> bool:
    """Whether even the best choices would gain next to nothing. `nbest` may show why."""
    if not _is_little((oracle - first_pass) * (1 if metric.higher_is_better else -1), first_pass):
        return False
    why = ""
    if nbest is not None:
        distinct = count_distinct(nbest) / len(nbest)
        why = f" A segment has {distinct:.1f} distinct hypotheses on average."
    log.warning(
        "%s leave no room to gain: even the best choices score %s %.2f, against %.2f for the "
        "first pass.%s Ask for longer or more varied lists, add a different system, or check "
        "that the references belong to these segments.",
        *(what, metric.name.upper(), oracle, first_pass, why),
    )
    return True


def _warn_of_overfitting(metric: Metric, record: Mapping[str, Any]) -> None:
    """`record` is the tuned weights' record. It shows overfitting only if tuning had folds."""
    start, tuned, unseen = (record.get(k) for k in ("start_score", "dev_score", "cross_validated"))
    if start is None or unseen is None or tuned == start:
        return
    if unseen <= start if metric.higher_is_better else unseen >= start:
        log.warning(
            "Tuning took dev %s from %.2f to %.2f, but to %.2f on the parts that it had not seen, "
            "so the weights fit noise. Add dev data, drop features, or average several runs.",
            *(metric.name.upper(), start, tuned, unseen),
        )


def _warn_of_set_without_room(name: str, scores: Mapping[str, Any], trace: Trace) -> bool:
    """The oracle only selects. It does not limit a combination, unless the inputs all agree."""
    if scores["oracle"] is None or not _is_little(scores["gain"], scores["first_pass"]):
        return False
    first, *others = trace.sets[name].lists.values()
    if any(step.kind == "combiner" for step in trace.passes):
        pooled = trace.sets[name].pooled
        if count_distinct(pooled) > (1 + _LEAST_SHARE) * len(pooled):
            return False
    ends = scores["first_pass"], scores["oracle"]
    what = f"The {'systems' if others else 'lists'} of '{name}'"
    return _warn_of_no_room(what, trace.metrics[0], *ends, None if others else first)


def _warn_of_gain(name: str, scores: Mapping[str, Any], tuned: bool, no_room: bool) -> None:
    """A test set only reports. Any advice is for dev, so that the test guides no choice."""
    metric = scores["metric"].upper()
    if scores["p_value"] is None:  # a single segment: the table says that there is no test
        if scores["gain"] < 0:
            log.warning("'%s' got worse by %.2f %s.", name, -scores["gain"], metric)
        return
    figures = f"95% interval {scores['low']:+.2f} to {scores['high']:+.2f}"
    figures += f", p = {scores['p_value']:.3f} over {scores['resampled']}"
    if scores["gain"] < 0 and scores["p_value"] < _LEVEL:
        advice = "Tune on a dev set, which shows the passes that help."
        if scores["tuned_on"]:
            advice = "See in the table which pass loses, and tune it for this metric or drop it."
        elif tuned:
            advice = (
                "Keep the first pass for such data. Check that the dev set is like it, in system, "
                "domain and style of references; and by `folds`, that the weights do not fit "
                "noise, as MERT's do more readily than MIRA's."
            )
        message = "'%s' got worse by %.2f %s, which is more than noise (%s). %s"
        log.warning(message, name, -scores["gain"], metric, figures, advice)
    elif no_room or scores["p_value"] < _LEVEL:
        return
    elif not scores["changed"]:
        advice = "The weights that were chosen on dev agree with the first pass here."
        if scores["tuned_on"] or not tuned:
            advice = "Try features that know more than the first pass, such as a language model."
        log.warning("No segment of '%s' changed. %s", name, advice)
    else:
        advice = "It may be chance; only a larger test set could tell."
        if scores["tuned_on"]:
            advice = "Try stronger features, longer lists or a larger dev set."
        message = "The %s of %.2f %s on '%s' is within noise (%s). %s"
        change = "loss" if scores["gain"] < 0 else "gain"
        log.warning(message, change, abs(scores["gain"]), metric, name, figures, advice)


def _warn_of_shared_segments(name: str, dev: str, sets: Mapping[str, SetTrace]) -> None:
    ours, tuned = _fingerprints(sets[name]), set(_fingerprints(sets[dev]))
    shared = sum(each in tuned for each in ours)
    if shared and shared >= _SHARED * len(sets[name].references or ()):
        log.warning(
            "%d segments of '%s' are also in '%s', which was tuned on, so any gain is inflated. "
            "Remove them from '%s'.",
            *(shared, name, dev, dev),
        )


def _fingerprints(traced: SetTrace) -> list[tuple[str, tuple[str, ...]]]:
    """Each long reference with its hypotheses. Only a copied segment repeats both."""
    nbest = next(iter(traced.lists.values()))
    if len(traced.references or ()) != len(nbest):
        return []
    spans = zip(traced.references or (), nbest.offsets[:-1], nbest.offsets[1:], strict=True)
    return [
        (line, tuple(nbest.texts[start:end]))
        for references, start, end in spans
        if references and is_long(line := letters(references[0]))
    ]


def _warn_of_sparse_weights(tuning: Tuning, names: list[str]) -> None:
    """Sparse weights are regularised and seldom active, so one for each segment is allowed."""
    count, segments = len(set(names) - set(tuning.init or ())), len(tuning.dev_set.references)
    if count > segments:
        log.warning(
            "%d dev segments are few for %d sparse weights, so gains may not carry over. "
            "Add dev data, keep only frequent features, or measure the gain with `folds`.",
            *(segments, count),
        )

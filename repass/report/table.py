"""Results in words and columns, for the terminal."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import mean, stdev
from typing import Any

from repass.report.markup import cell, text_table


def results_table(results: Mapping[str, Any]) -> str:
    scored = {name: scores for name, scores in results["sets"].items() if "final" in scores}
    lines = []
    every = [[scores, *scores.get("other_metrics", ())] for scores in scored.values()]
    labels = [f"{name} (tuned on)" if s["tuned_on"] else name for name, s in scored.items()]
    baselines = list(dict.fromkeys(s["baseline"] for s in scored.values() if "baseline" in s))
    # The first pass is what the last decoder gave, so no pass up to that one has a column.
    start = max(
        (at for at, step in enumerate(results["passes"], 1) if "decoder" in step), default=0
    )
    passes = _pass_names(results["passes"])[start:]
    for sets in zip(*every, strict=True):
        names = [sets[0]["metric"].upper(), "best system" if baselines else "first pass"]
        heading = [*names, *passes, "oracle", "gain", "95% interval", "p"]
        lines += text_table([heading, *map(partial(_row, start), labels, sets)])
        lines += ["", *dict.fromkeys(scores["signature"] for scores in sets), ""]
    if baselines:
        lines[-1:] = [f"The best system is {', '.join(baselines)}; the oracle only selects.", ""]
    lines = lines[:-1]
    tested = {name: s for name, s in scored.items() if s["p_value"] is not None}
    if units := [f"{name}, {s['resampled']}" for name, s in tested.items() if "resampled" in s]:
        lines.append(f"Resampled: {'; '.join(units)}.")
    if len(tested) < len(scored):
        lines.append("A single segment has no interval or p-value (-).")
    if any(None in scores["passes"][start:] for scores in scored.values()):
        lines.append("There is no score (-) while segments are split into sentences.")
    for name, scores in results["sets"].items():
        if name not in scored:
            changed = f"{scores['segments']} segment" + "s" * (scores["segments"] != 1)
            if (
                results["passes"][start:]
                and scores["changed"] is not None
                and "baseline" not in scores
            ):
                changed = f"{scores['changed']} of {changed} changed"
            lines.append(f"{name}: {changed}. Scores would need references and a metric.")
    return "\n".join(map(cell, lines))


def _pass_names(passes: Sequence[Mapping[str, Any]]) -> list[str]:
    """Passes with the same name get their numbers in the pipeline, as weights' files do."""
    names = [step.get("method", step["use"]) for step in passes]
    return [
        f"{name} {number}" if names.count(name) > 1 else "rescored" if name == "rescore" else name
        for number, name in enumerate(names, 1)
    ]


def _row(start: int, label: str, scores: Mapping[str, Any]) -> list[str]:
    values = [scores["first_pass"], *scores["passes"][start:], scores["oracle"]]
    tested = scores["p_value"] is not None
    return [
        label,
        *("-" if value is None else f"{value:.2f}" for value in values),
        f"{scores['gain']:+.2f}",
        f"{scores['low']:+.2f} to {scores['high']:+.2f}" if tested else "-",
        f"{scores['p_value']:.3f}" if tested else "-",
    ]


def describe_tuning(record: Mapping[str, Any]) -> str:
    name = record["metric"].split("|")[0].upper()
    how = "tuned on" if record.get("tuned", True) else "untuned"
    text = f"Dev {name}, {how}: {record['start_score']:.2f} -> {record['dev_score']:.2f}"
    if len(runs := record["run_scores"]) > 1:
        text += f"; {len(runs)} runs from {min(runs):.2f} to {max(runs):.2f}"
        text += f" (mean {mean(runs):.2f}, deviation {stdev(runs):.2f})"
        if record["dev_score"] not in (*runs, record["start_score"]):
            text += ", whose weights are averaged, as that is steadier on new data"
    if (kept := record.get("step_kept")) is not None:
        share = f"{kept:.0%} of the tuned change" if kept else "no change of the weights"
        text += f"; the dev set is small, and supports {share}"
    if "cross_validated" in record:
        text += f"; cross-validated {record['cross_validated']:.2f}"
    return text

"""What each pass did to each segment, and why: the features' votes, or the inputs' words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from repass.data.nbest import NBest
from repass.data.ranking import best_rows, best_texts, eligible
from repass.report.diff import word_diff
from repass.report.influence import contributions
from repass.report.trace import Ranking, Trace

_MOST_NAMED = 12
OTHERS = "all others"

Step = dict[str, Any]


def uncombined(trace: Trace, name: str, number: int) -> list[str]:
    """What a combination is to be compared with: the choices of the best of its inputs."""
    inputs = trace.passes[number].inputs
    leader = trace.sets[name].leaders[number]
    return best_texts(inputs.get(leader, next(iter(inputs.values())))[name])


def steps_of(trace: Trace, name: str, ids: Sequence[str]) -> dict[int, list[Step]]:
    """For a set's segments, by position, each change that a pass made to a system's choice."""
    passes = trace.passes
    places = {segment: at for at, segment in enumerate(ids)}
    steps = defaultdict(list)
    for number, each in enumerate(passes):
        on_input = each.kind == "step" and any(p.kind == "decoder" for p in passes[number:])
        if on_input or each.kind in ("decoder", "cut"):
            continue
        for system, sets in each.outputs.items():
            output, ranking = sets[name], each.rankings.get(system)
            if each.kind == "combiner":
                old = uncombined(trace, name, number)
            elif (given := each.inputs[system][name]) is not output:
                old = best_texts(given)
            else:
                continue
            unsplit = output.ids == ids
            for at, step in _changes(old, output, ranking, name):
                # The parts of a split segment are ID/1, ID/2 and so on.
                place = at if unsplit else places.get(output.ids[at].rpartition("/")[0])
                if place is not None:
                    steps[place].append({"pass": number, "system": system, **step})
    return steps


def _changes(
    old: Sequence[str], output: NBest, ranking: Ranking | None, name: str
) -> Iterator[tuple[int, Step]]:
    if len(old) != len(output):
        return
    new = best_texts(output)
    changed = [at for at in range(len(new)) if old[at] != new[at]]
    reasons = _reasons(ranking, name, old, new, changed) if ranking else {}
    for at in changed:
        yield at, {"diff": word_diff(old[at], new[at]), **reasons.get(at, {})}


def _reasons(
    ranking: Ranking, name: str, old: Sequence[str], new: Sequence[str], changed: Sequence[int]
) -> dict[int, Step]:
    """Only where the weights made the choice, and the earlier one was among the candidates."""
    scored = ranking.scored[name]
    if len(scored) != len(new):
        return {}
    texts, bounds = scored.in_words().texts, scored.offsets.tolist()
    chosen = best_rows(scored, ranking.weights)
    losers = {}
    for at in changed:
        own = texts[bounds[at] : bounds[at + 1]]
        if old[at] in own and texts[chosen[at]] == new[at]:
            losers[at] = bounds[at] + own.index(old[at])
    rows, winners = np.array(list(losers.values()), np.int64), chosen[list(losers)]
    names, parts = contributions(scored, ranking.weights, ranking.columns, rows, winners)
    sound = eligible(scored)
    return {
        at: {"rank": row - bounds[at] + 1, "contributions": _largest(names, own)}
        | ({} if sound[losers[at]] else {"broken": True})
        for at, row, own in zip(losers, winners.tolist(), parts.tolist(), strict=True)
    }


def _largest(names: Sequence[str], parts: Sequence[float]) -> Mapping[str, float]:
    pairs = sorted(zip(names, parts, strict=True), key=lambda pair: -abs(pair[1]))
    pairs = [pair for pair in pairs if abs(pair[1]) > 1e-9 * abs(pairs[0][1])]
    if pairs[_MOST_NAMED + 1 :]:
        pairs[_MOST_NAMED:] = [(OTHERS, sum(part for _, part in pairs[_MOST_NAMED:]))]
    return {name: float(f"{part:.4g}") for name, part in pairs}

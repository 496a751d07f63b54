"""From scored arcs to an N-best list of paths, with each word's confidence and times."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from repass.combine.network.networks import Networks, word_starts
from repass.combine.network.paths import Graph, LmArcs, best_paths, no_lm
from repass.combine.words import key
from repass.data.arrays import Floats, Ids, Ints, group_of, offsets_of, take_groups
from repass.data.nbest import SCORE, NBest
from repass.data.word_details import CONFIDENCES, DURATIONS, STARTS
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

LM = "network_lm"
_SMALLEST, _LARGEST = 30_000, 1_000_000  # arcs in a task


@dataclass(frozen=True)
class Paths:
    nbest: NBest
    arcs: Ints  # row r has those from offsets[r] to offsets[r + 1], one for each slot
    offsets: Ints

    @property
    def best(self) -> Ints:
        """The arcs of every segment's first row."""
        return self.arcs[take_groups(self.offsets, self.nbest.offsets[:-1])[0]]


def weigh(nets: Networks, columns: Mapping[str, Floats], weights: Mapping[str, float]) -> Graph:
    scores = np.zeros(len(nets.is_word))
    for name, values in columns.items():
        scores += weights.get(name, 0.0) * values
    return Graph(nets.arcs.segments, nets.arcs.slots, scores)


def decode(
    nets: Networks,
    columns: Mapping[str, Floats],
    lm_arcs: LmArcs | None,
    weights: Mapping[str, float],
    size: int,
) -> Paths:
    """The best `size` paths, less any that read as a better one. A column has an arc's values."""
    graph = weigh(nets, columns, weights)
    counts, arcs, log_probs = _search(graph, lm_arcs, weights.get(LM, 0.0), size)
    segment = np.repeat(np.arange(len(nets)), counts)
    offsets = offsets_of(np.diff(graph.slots)[segment])
    said, bounds = _words_only(nets, arcs, offsets)
    texts = nets.writer.write(nets.representatives[said], bounds)
    inputs, firsts = nets.votes.nbest, offsets_of(counts)
    for number, (start, end) in enumerate(pairwise(inputs.offsets.tolist())):
        if len(set(inputs.texts[start:end])) == 1:
            texts[firsts[number]] = inputs.texts[start]
    distinct: dict[tuple[int, str], int] = {}
    for row, pair in enumerate(zip(segment.tolist(), texts, strict=True)):
        distinct.setdefault(pair, row)
    rows, owner = np.array(list(distinct.values())), group_of(offsets)
    features = {
        name: np.bincount(owner, values[arcs], len(texts))[rows] for name, values in columns.items()
    }
    if lm_arcs:
        features[LM] = log_probs[rows]
    total = sum(weights.get(name, 0.0) * values for name, values in features.items())
    sizes, texts = np.bincount(segment[rows]), [text for _, text in distinct]
    nbest = NBest(
        ids=inputs.ids,
        offsets=offsets_of(sizes),
        texts=texts,
        features={**features, SCORE: _never_rising(np.asarray(total), offsets_of(sizes))},
        form=inputs.form,
        source=inputs.source,
        context=inputs.context,
    )
    kept, offsets = take_groups(offsets, rows)
    return Paths(nbest, arcs[kept].astype(np.int64), offsets)


def _search(graph: Graph, lm_arcs: LmArcs | None, weight: float, size: int) -> tuple[Any, ...]:
    if lm_arcs is None:  # then it takes less time than sending it would
        return best_paths(graph, no_lm(), weight, size)
    spans = cut_evenly(np.diff(graph.arcs[graph.slots]).tolist(), _SMALLEST, _LARGEST)
    parts = spread_each(partial(_search_span, graph, lm_arcs, weight, size), spans)
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def _search_span(
    graph: Graph, lm_arcs: LmArcs, weight: float, size: int, span: range
) -> tuple[Ints, Ids, Floats]:
    part = graph._replace(slots=graph.slots[span.start : span.stop + 1])
    return best_paths(part, lm_arcs, weight, size)


def with_word_details(nets: Networks, paths: Paths, confidences: Floats) -> NBest:
    """A word of several tokens is as sure as the least sure, and lasts as long as all of them."""
    nbest = paths.nbest
    said, bounds = _words_only(nets, paths.arcs, paths.offsets)
    firsts, offsets = _written_words(nets, said, bounds, nbest)
    lists = {CONFIDENCES: np.minimum.reduceat(confidences[said], firsts).round(3)}
    if len(nets.hyps.starts):
        starts, ends = (_mean_time(nets, t)[said] for t in (nets.hyps.starts, nets.hyps.ends))
        starts, ends = np.fmin.reduceat(starts, firsts), np.fmax.reduceat(ends, firsts)
        for start, end in pairwise(offsets.tolist()):
            _mend_times(starts[start:end], ends[start:end])
        lists |= {STARTS: starts.round(3), DURATIONS: (ends.round(3) - starts.round(3)).round(3)}
    spans = list(pairwise(offsets.tolist()))
    details: list[dict[str, Any]] = [{} for _ in spans]
    for name, values in lists.items():
        numbers, lacking = values.tolist(), offsets_of(np.isnan(values))[offsets].tolist()
        for row, (start, end) in enumerate(spans):
            if lacking[row] == lacking[row + 1]:
                details[row][name] = numbers[start:end]
    return replace(nbest, details=details)


def _words_only(nets: Networks, arcs: Ids | Ints, offsets: Ints) -> tuple[Ints, Ints]:
    places = np.flatnonzero(nets.is_word[arcs])
    return arcs[places].astype(np.int64), np.searchsorted(places, offsets)


def _never_rising(totals: Floats, offsets: Ints) -> Floats:
    """The search added the same numbers in another order, so ties may have come apart."""
    inner = np.ones(len(totals), bool)
    inner[offsets[:-1]] = False
    while len(rising := np.flatnonzero(inner & (np.diff(totals, prepend=0) > 0))):
        totals[rising] = totals[rising - 1]
    return totals


def _written_words(nets: Networks, said: Ints, bounds: Ints, nbest: NBest) -> tuple[Ints, Ints]:
    """The first token of each word between spaces, and the rows' offsets among those."""
    opens = word_starts(nets.words.flags[nets.representatives[said]], bounds)
    counts = np.diff(offsets_of(opens)[bounds]).tolist()
    for row, text in enumerate(nbest.texts):
        if counts[row] and text.count(" ") + bool(text) != counts[row]:
            # The writer has dropped a mark, so follow the letters.
            rest, at = " " + " ".join(map(key, text.split())), 0
            for token in range(bounds[row], bounds[row + 1]):
                name = nets.words.key_names[nets.arcs.keys[said[token]]]
                opens[token] = rest.startswith(f" {name}", at)
                if opens[token] or rest.startswith(name, at):
                    at += len(name) + int(opens[token])
    firsts = np.flatnonzero(opens)
    return firsts, np.searchsorted(firsts, bounds)


def _mean_time(nets: Networks, times: Floats) -> Floats:
    weights = nets.hyps.weights[nets.row_of] * ~np.isnan(times)
    with np.errstate(invalid="ignore"):
        return nets.sum_tokens(weights * np.nan_to_num(times)) / nets.sum_tokens(weights)


def _mend_times(starts: Floats, ends: Floats) -> None:
    """Words with no time go between their neighbours, and no word starts before the last."""
    timed = np.flatnonzero(~np.isnan(starts))
    if 0 < len(timed) < len(starts):
        edges = np.stack([starts[timed], ends[timed]], axis=1).ravel()
        places, at = np.stack([timed, timed + 0.999], axis=1).ravel(), np.arange(len(starts))
        starts[:], ends[:] = np.interp([at, at + 0.999], places, edges)
    np.maximum.accumulate(starts, out=starts)
    np.maximum(ends, starts, out=ends)

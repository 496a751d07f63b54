"""From scored arcs to an N-best list of paths, with each word's confidence and times."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from repass.combine.network.networks import Networks
from repass.combine.network.paths import Graph, LmArcs, best_paths, no_lm
from repass.combine.network.printing import Printed, Style, print_paths
from repass.combine.network.switches import constrain_switches
from repass.data.arrays import Floats, Ids, Ints, group_of, offsets_of, take_groups
from repass.data.nbest import SCORE, NBest
from repass.data.units import CLOSES, COMPOUND, FIGURE, IN_WORD, OPENS, PROTECTED
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

LM = "network_lm"
_BARRED = 100.0  # the cost of a stray tag
_SMALLEST, _LARGEST = 30_000, 1_000_000  # arcs in a task


class Paths(NamedTuple):
    nbest: NBest
    printed: Printed  # its rows


def weigh(nets: Networks, columns: Mapping[str, Floats], weights: Mapping[str, float]) -> Graph:
    scores = np.where(nets.stray_tags, -_BARRED, 0.0)
    for name, values in columns.items():
        scores += weights.get(name, 0.0) * values
    return Graph(nets.arcs.segments, nets.arcs.slots, scores)


def decode(
    nets: Networks,
    columns: Mapping[str, Floats],
    lm_arcs: LmArcs | None,
    weights: Mapping[str, float],
    size: int,
    style: Style,
) -> Paths:
    """The best `size` paths of each segment, without duplicate texts.

    Each column has a value for each arc. A path keeps its features even if it is changed for
    printing, so the list stays in the order of the search.
    """
    graph = weigh(nets, columns, weights)
    counts, arcs, log_probs = _search(graph, lm_arcs, weights.get(LM, 0.0), size)
    segment = np.repeat(np.arange(len(nets)), counts)
    offsets = offsets_of(np.diff(graph.slots)[segment])
    features = {
        name: np.bincount(group_of(offsets), values[arcs], len(segment)).astype(np.float64)
        for name, values in columns.items()
    } | ({LM: log_probs} if lm_arcs else {})
    printed = print_paths(
        nets, _with_safe_switches(nets, graph, arcs, segment), offsets, segment, style
    )
    texts = printed.words.texts()
    inputs, firsts = nets.votes.nbest, offsets_of(counts)
    for number, (start, end) in enumerate(pairwise(inputs.offsets.tolist())):
        # A unanimous text is kept, unless it lost a word such as <unk>: its details would not fit.
        given, first = inputs.texts[start], firsts[number]
        unanimous = len(set(inputs.texts[start:end])) == 1
        if unanimous and len(given.split()) == len(texts[first].split()):
            texts[first] = given
    distinct: dict[tuple[int, str], int] = {}
    for row, pair in enumerate(zip(segment.tolist(), texts, strict=True)):
        distinct.setdefault(pair, row)
    rows = np.array(list(distinct.values()))
    features = {name: values[rows] for name, values in features.items()}
    total = sum(weights.get(name, 0.0) * values for name, values in features.items())
    sizes, texts = np.bincount(segment[rows]), [text for _, text in distinct]
    nbest = NBest(
        ids=inputs.ids,
        offsets=offsets_of(sizes),
        texts=texts,
        features={**features, SCORE: _non_increasing(np.asarray(total), offsets_of(sizes))},
        form=inputs.form,
        source=inputs.source,
        context=inputs.context,
    )
    at = take_groups(printed.words.offsets, rows)[0]
    return Paths(nbest, Printed(printed.words.take(rows), printed.arcs[at]))


def best_words(nets: Networks, graph: Graph, lm_arcs: LmArcs | None, lm_weight: float) -> Ints:
    """The word arcs of every segment's best path, which is not printed."""
    arcs = _with_safe_switches(
        nets, graph, _search(graph, lm_arcs, lm_weight, 1)[1], np.arange(len(nets))
    )
    return arcs[nets.is_word[arcs]]


def _with_safe_switches(nets: Networks, graph: Graph, found: Ids, segment: Ints) -> Ints:
    arcs = found.astype(np.int64)
    words, flags = nets.words, nets.words.flags.copy()
    # Another system may spell out an address, or digits whose value we cannot read, as many words.
    digits = np.array([name[0].isdecimal() for name in words.spelling_names], bool)[words.spellings]
    flags[digits | (flags & (PROTECTED | OPENS | CLOSES) == PROTECTED)] |= COMPOUND
    if nets.reordered or (flags & (FIGURE | COMPOUND | IN_WORD)).any():
        constrain_switches(graph, nets.tokens, flags, nets.reordered, arcs, segment)
    return arcs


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


def _non_increasing(totals: Floats, offsets: Ints) -> Floats:
    """Each total capped at the one before it, as rounding may have split the search's ties."""
    inner = np.ones(len(totals), bool)
    inner[offsets[:-1]] = False
    while len(rising := np.flatnonzero(inner & (np.diff(totals, prepend=0) > 0))):
        totals[rising] = totals[rising - 1]
    return totals

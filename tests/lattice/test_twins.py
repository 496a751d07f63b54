"""Each compiled routine against going through every path of a small lattice."""

import json
import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from repass.data.lattice.consensus import consensus
from repass.data.lattice.graph import Lattice
from repass.data.lattice.oracle import closest_text
from repass.data.lattice.paths import as_list
from repass.data.lattice.records import from_record, to_record
from repass.data.lattice.union import column_of, union, with_shares
from repass.errors import RepassError

WORDS = st.sampled_from(["", "a", "b", "c", "ab"])
SCORES = st.integers(-24, 4).map(lambda eighths: eighths / 8)  # whose sums are exact, and may tie


@st.composite
def graphs(draw):
    """Arcs in any order among nodes of any numbers, with dead ends; and the start and the end."""
    nodes = draw(st.lists(st.integers(-3, 99), min_size=2, max_size=7, unique=True))
    others = st.lists(st.integers(0, len(nodes) - 1), min_size=2, max_size=2, unique=True)
    spine = sorted({0, len(nodes) - 1, *draw(st.sets(st.integers(0, len(nodes) - 1)))})
    pairs = [*pairwise(spine), *map(sorted, draw(st.lists(others, max_size=9)))]
    arcs = [(nodes[a], nodes[b], draw(WORDS), draw(SCORES)) for a, b in pairs]
    return draw(st.permutations(arcs)), nodes[0], nodes[-1]


def lattice_of(arcs, start, end):
    sources, targets, words, scores = zip(*arcs, strict=True)
    columns = {"score": scores, "words": [bool(word) for word in words]}
    return Lattice.from_arcs(
        sources, targets, range(len(arcs)), words, columns, start=start, end=end
    )


def every_path(arcs, start, end):
    """Each one's text and score."""
    if start == end:
        return [("", 0.0)]
    return [
        (f"{word} {text}".strip(), score + rest)
        for source, target, word, score in arcs
        if source == start
        for text, rest in every_path(arcs, target, end)
    ]


def paths_in(lattice, totals=None):
    words = [lattice.words[label] for label in lattice.labels]
    scores = lattice.scores["score"] if totals is None else totals
    arcs = [*zip(lattice.sources, lattice.targets, words, scores, strict=True)]
    return every_path(arcs, 0, lattice.nodes - 1)


def posteriors(paths):
    total = sum(math.exp(score) for _, score in paths)
    return [(text.split(), math.exp(score) / total) for text, score in paths]


@given(graphs())
def test_sorting_keeps_every_path_and_nothing_else(graph):
    lattice = lattice_of(*graph)
    assert sorted(paths_in(lattice)) == sorted(every_path(*graph))
    assert (lattice.sources < lattice.targets).all()
    assert set(lattice.sources) == set(range(lattice.nodes - 1))
    assert set(lattice.targets) == set(range(1, lattice.nodes))


@given(graphs())
def test_an_arc_back_to_the_start_is_a_cycle(graph):
    arcs, start, end = graph
    with pytest.raises(RepassError, match="cycle"):
        lattice_of([*arcs, (end, start, "a", 0.0)], start, end)


@given(graphs(), st.integers(1, 12), st.sampled_from([0.0, -1.0, 2.0]))
def test_the_best_paths_are_the_best_distinct_texts(graph, count, bonus):
    best = {}
    for text, score in every_path(*graph):
        best[text] = max(best.get(text, -math.inf), score + bonus * len(text.split()))
    nbest = as_list(["u"], [lattice_of(*graph)], count, {"score": 1.0, "words": bonus})
    totals = (nbest.features["score"] + bonus * nbest.features["words"]).tolist()
    assert totals == sorted(best.values(), reverse=True)[:count]
    assert totals == [best[text] for text in dict.fromkeys(nbest.texts)]


@given(graphs(), st.lists(WORDS, max_size=5).map(" ".join), st.booleans())
def test_the_oracle_is_the_closest_path(graph, reference, letters):
    split = (lambda text: [*text.replace(" ", "")]) if letters else str.split
    edits = {t: Levenshtein.distance(split(t), split(reference)) for t, _ in every_path(*graph)}
    assert edits[closest_text(lattice_of(*graph), reference, split)] == min(edits.values())


@given(graphs())
def test_the_risk_of_mbr_bounds_its_expected_errors(graph):
    lattice = lattice_of(*graph)
    found = consensus(lattice, lattice.scores["score"])
    said = [lattice.words[label] for label in found.labels if label]
    errors = sum(p * Levenshtein.distance(said, own) for own, p in posteriors(every_path(*graph)))
    assert errors <= found.risk + 1e-9
    assert found.posteriors.sum(axis=1) == pytest.approx(1)
    assert found.confidences == pytest.approx(found.posteriors.max(axis=1))


@given(
    st.lists(st.tuples(st.lists(WORDS, max_size=4).map(" ".join), SCORES), min_size=1, max_size=5)
)
def test_on_separate_paths_the_risk_is_exact_and_at_most_the_best_path_s(paths):
    arcs = []
    for at, (text, score) in enumerate(paths):
        nodes = [0, *(10 * at + 2 + n for n in range(len(text.split()))), 1]
        steps = zip(nodes, nodes[1:], ["", *text.split()], [score, 0, 0, 0, 0], strict=False)
        arcs += steps
    lattice = lattice_of(arcs, 0, 1)
    found = consensus(lattice, lattice.scores["score"])

    def errors(words):
        return sum(p * Levenshtein.distance(words, own) for own, p in posteriors(paths))

    said = [lattice.words[label] for label in found.labels if label]
    assert found.risk == pytest.approx(errors(said), abs=1e-3)
    assert errors(said) <= errors(as_list(["u"], [lattice], 1).texts[0].split()) + 1e-3


@given(graphs(), graphs(), st.sampled_from([0.1, 0.5, 0.8]))
def test_a_union_gives_each_system_its_share(one, other, share):
    both = union({"x": lattice_of(*one), "y": lattice_of(*other)})
    totals = both.totals({column_of("x"): 1.0, column_of("y"): 1.0})
    found = paths_in(both, with_shares(both, totals, [share, 1 - share]))
    expected, got = {}, {}
    for graph, part in ((one, share), (other, 1 - share)):
        for words, chance in posteriors(every_path(*graph)):
            expected[" ".join(words)] = expected.get(" ".join(words), 0) + part * chance
    for text, score in found:
        got[text] = got.get(text, 0) + math.exp(score)
    assert got == pytest.approx(expected)


@given(graphs())
def test_a_record_gives_the_same_lattice_back(graph):
    lattice = union({"x": lattice_of(*graph)})  # whose times are unknown
    again = from_record(json.loads(json.dumps(to_record(lattice), allow_nan=False)))
    assert sorted(paths_in(again)) == sorted(paths_in(lattice))
    assert np.isnan(again.times).all()

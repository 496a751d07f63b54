"""The network's kernels, each against a plain twin."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from repass.combine.network import align, place
from repass.combine.network.band import bands
from repass.combine.network.paths import Graph, LmArcs, best_paths, no_lm, posteriors
from repass.combine.network.reorder import reorder
from repass.data.anchors import anchors, edit_operations
from repass.data.arrays import offsets_of
from repass.data.tokens import number_words
from repass.models.ngram.estimate import estimate_ngram


def hypotheses_of(texts):
    tokens = number_words(texts)
    letters, none = align.letter_pairs(tokens.words), np.zeros(0)
    return place.Hypotheses(tokens.ids, tokens.offsets, np.ones(len(texts)), letters, none, none)


def columns(texts):
    """The network as a list of slots, each with a word or None for every text."""
    hyps = hypotheses_of(texts)
    slots = align.align(hyps, np.array([0, len(texts)]), False).tolist()
    table = [[None] * len(texts) for _ in range(max(slots, default=-1) + 1)]
    for row, text in enumerate(texts):
        for word, slot in zip(text.split(), slots[hyps.offsets[row] :], strict=False):
            table[slot][row] = word
    return table


def pair_cost(word, other):
    if other is None:
        return place._GAP
    one, two = align.letter_pairs([word, other]).tolist()
    likeness = (one & two).bit_count() / (one | two).bit_count()
    return 0 if word == other else place._OTHER - place._ALIKE * likeness


def step_cost(word, slot):
    if not any(slot):
        return 1
    return np.mean([pair_cost(word, other) if word else bool(other) for other in slot])


def least_cost(words, slots):
    costs = [0, *itertools.accumulate(step_cost(None, slot) for slot in slots)]
    for word in words:
        above, costs = costs, [costs[0] + 1]
        for j, slot in enumerate(slots):
            take, skip = above[j] + step_cost(word, slot), costs[j] + step_cost(None, slot)
            costs.append(min(take, skip, above[j + 1] + 1))
    return costs[-1]


sentences = st.lists(st.sampled_from(["a", "an", "and", "cat", "cats", "dog"]), max_size=12)


@given(st.lists(sentences.filter(bool).map(" ".join), min_size=2, max_size=4))
def test_the_last_row_is_placed_at_the_least_cost(texts):
    table = columns(texts)
    assert [" ".join(filter(None, row)) for row in zip(*table, strict=True)] == texts
    paid = sum(step_cost(slot[-1], slot[:-1]) for slot in table)
    assert paid == pytest.approx(least_cost(texts[-1].split(), columns(texts[:-1])))


def test_words_spelt_alike_share_a_slot():
    assert columns(["the old harbour wall", "the harbor wall"])[2] == ["harbour", "harbor"]
    assert columns(["the harbour old wall", "the harbor wall"])[1] == ["harbour", "harbor"]


def test_anchors_are_in_order_on_both_sides():
    one = np.arange(30, dtype=np.int32)
    here, there = anchors(one, np.r_[one[24:], one[:24]])
    assert (here.tolist(), there.tolist()) == (list(range(21)), list(range(6, 27)))


@pytest.mark.parametrize("kinds", [2, 3000])
def test_long_texts_cut_at_anchors_need_no_more_edits(kinds):
    rng = random.Random(0)
    one = rng.choices(range(1, kinds + 1), k=18_000)
    other = [word * (rng.random() < 0.9) for word in one[:5000] + one[6000:]]
    edits = edit_operations(one, other)
    assert len(edits) == Levenshtein.distance(one, other)
    one, other = ("".join(map(chr, each)) for each in (one, other))
    assert edits.apply(one, other) == other


@pytest.mark.parametrize("kinds", [1, 3, 5000])
def test_a_band_is_connected_and_its_area_linear(kinds):
    rng = np.random.default_rng(kinds)
    path = rng.integers(kinds, size=40_000).astype(np.int32)
    keys = np.r_[path[:9000], rng.integers(kinds, size=5000), path[25_000:]].astype(np.int32)
    for low, high in bands(keys, keys * np.nan, path, path * np.nan):
        assert (low[0], high[-1]) == (0, len(path))
        assert (low[1:] <= high[:-1]).all()
        assert (np.diff([low, high]) >= 0).all()
        assert (high - low).sum() < 400 * len(path)


def test_a_band_gives_what_the_full_table_does(monkeypatch):
    rng = random.Random(0)
    truth = [f"w{rng.randrange(300)}" for _ in range(1500)]
    rows = [[w if rng.random() < 0.9 else "x" for w in truth if rng.random() < 0.97] for _ in "abc"]
    texts = [" ".join(row) for row in (rows[0][:300] + rows[0][900:], *rows[1:])]
    banded = columns(texts)
    monkeypatch.setattr(align, "_LONG", 10**6)
    assert banded == columns(texts)


@pytest.mark.parametrize(
    ("text", "expected", "moved"),
    [
        ("on monday we met in the town hall", "we met in the town hall on monday", 2),
        ("we met monday in the big hall", "we met in the big hall monday", 1),
        ("the people met the mayor", "the people met the mayor", 0),
    ],
)
def test_phrases_move_into_the_skeletons_order(text, expected, moved):
    skeleton = "we met in the town hall on monday"
    tokens = number_words([skeleton, text])
    order, count = reorder(tokens.ids, tokens.offsets, np.array([0, 0]))
    assert " ".join(tokens.words[key] for key in tokens.ids[order]) == f"{skeleton} {expected}"
    assert count == moved


def plainly_linked(words, skeleton):
    links = {}

    def match(i, j):
        size, taken = 0, set(links.values())
        while words[i + size :] and words[i + size :][:1] == skeleton[j + size :][:1]:
            if i + size in links or j + size in taken:
                break
            size += 1
        return size, -abs(i / len(words) - j / len(skeleton)), -j

    for least, (i, word) in itertools.product((4, 3, 2, 1), enumerate(words)):
        size, _, minus_j = max(match(i, j) for j in range(len(skeleton)))
        if size >= least and (size > 1 or words.count(word) == skeleton.count(word) == 1):
            links |= {i + n: n - minus_j for n in range(size)}
    return links


def plainly_reordered(words, skeleton):
    links = plainly_linked(words, skeleton)
    rises = []  # the longest that ends at each linked word
    for i in sorted(links):
        earlier = [rise for rise in rises if links[rise[-1]] < links[i]]
        rises.append([*max(earlier, key=len, default=[]), i])
    stays = max(rises, key=len, default=[])

    def place(i):
        if i in stays or i not in links:
            return i, 0
        nearest = min(stays, key=lambda other: abs(links[i] - links[other]))
        return nearest, links[i] - links[nearest]

    return sorted(range(len(words)), key=place), len(links) - len(stays)


@given(sentences.filter(bool), st.randoms(use_true_random=True))
def test_reordering_equals_a_plain_account(skeleton, rng):
    skeleton = [rng.choice([word, word, *"uvwxyz"]) for word in skeleton * 2]
    cuts = sorted(rng.choices(range(len(skeleton)), k=4))
    phrases = [skeleton[a:b] for a, b in itertools.pairwise([0, *cuts, len(skeleton)])]
    words = [word for phrase in rng.sample([*phrases, ["dog"]], 5) for word in phrase]
    tokens = number_words([" ".join(skeleton), " ".join(words)])
    order, moved = reorder(tokens.ids, tokens.offsets, np.array([0, 0]))
    found = (order[len(skeleton) :] - len(skeleton)).tolist()
    assert (found, moved) == plainly_reordered(words, skeleton)


@pytest.mark.parametrize("weight", [None, 0.7])
@pytest.mark.parametrize("seed", range(4))
def test_paths_and_posteriors_equal_enumeration(seed, weight):
    rng = random.Random(seed)
    lm = estimate_ngram([" ".join(rng.choices("abc", k=5)) for _ in range(30)], 3, ())
    slots = [rng.sample(["a", "b", "c", "a b", ""], rng.randint(1, 3)) for _ in range(6)]
    words, offsets = [word for slot in slots for word in slot], offsets_of(list(map(len, slots)))
    scores = np.array([rng.gauss(0, 1) for _ in words])
    graph = Graph(np.array([0, 0, 6]), offsets, scores)  # the first segment is empty
    lm_arcs = LmArcs(lm.trie, lm.start, *lm.encode(words)) if weight else no_lm()
    every = np.array(list(itertools.product(*map(range, offsets[:-1], offsets[1:]))))
    log_probs = lm.score([" ".join(words[arc] for arc in path) for path in every]).log_probs
    totals = scores[every].sum(axis=1) + (weight or 0) * log_probs
    best = np.argsort(-totals)[:15]

    counts, arcs, found = best_paths(graph, lm_arcs, weight or 0.0, 15)
    assert counts.tolist() == [1, len(best)]
    assert arcs.tolist() == every[best].ravel().tolist()
    assert found[1:] == pytest.approx(log_probs[best] * bool(weight), abs=1e-4)
    chances = np.exp(totals) / np.exp(totals).sum()
    expected = np.bincount(every.ravel(), np.repeat(chances, 6))
    assert np.exp(posteriors(graph, lm_arcs, weight or 0.0)) == pytest.approx(expected, abs=1e-5)

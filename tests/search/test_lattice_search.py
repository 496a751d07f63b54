"""The lattice search beside its exact twin, which scores every path."""

import math
from dataclasses import replace

import numpy as np
import pytest

from repass.data.lattice.graph import Lattice
from repass.data.lattice.paths import as_list
from repass.data.nbest import reordered
from repass.data.ranking import totals
from repass.features.apply import add_columns, name_columns, score_by_steps, score_columns
from repass.search.lattice import STEPS, expand
from repass.search.respelling import respelled
from repass.search.steppers import stepper_for
from tests.search.toy import WORDS, Repeats, all_paths, lattice, listed

WEIGHTS = {"score": 0.7, "ac": 0.2, "f0": 0.9, "f0_oov": -1.5, "f1": 0.6, "f2": 1.3}


def search(lattices, features, count=8, beam=10_000, threshold=math.inf, like=None):
    nbest = reordered(like or listed([""]), [0] * len(lattices))
    made = [stepper_for(f, f"f{n}", f"f{n}", WEIGHTS, nbest) for n, f in enumerate(features)]
    expanded = expand(lattices, made, WEIGHTS, beam, threshold)
    found = as_list(nbest.ids, expanded, count, WEIGHTS | {STEPS: 1})
    rows = list(zip(found.texts, totals(found, WEIGHTS | {STEPS: 1}), strict=True))
    return [dict(rows[found.offsets[at] : found.offsets[at + 1]]) for at in range(len(found))]


def twin(own, features, count=8, like=None):
    paths = all_paths(own, WEIGHTS)
    scored = nbest = replace(listed(paths), form=(like or listed([""])).form)
    for at, each in enumerate(features):
        scored = add_columns(scored, name_columns(score_columns(each, "f", nbest), f"f{at}"))
    every = totals(scored, WEIGHTS) + np.array([*paths.values()])
    return {nbest.texts[row]: every[row] for row in np.argsort(-every)[:count]}


@pytest.mark.parametrize(
    "kinds",
    [["ngram"], ["ngram", "length", None], ["ngram", "nplm", "discriminative"], ["ngram", "rnnlm"]],
    ids=str,
)
def test_a_wide_search_equals_scoring_every_path(feature, kinds):
    rng, features = np.random.default_rng(0), [feature(k) if k else Repeats() for k in kinds]
    # An LSTM's histories merge on their last words, so it is exact only for paths as short.
    lattices = [lattice(rng, n) for n in range(2, 6 if "rnnlm" in kinds else 9) for _ in range(4)]
    for own, found in zip(lattices, search(lattices, features), strict=True):
        assert found == pytest.approx(twin(own, features), abs=1e-4)


def test_a_joint_model_s_search_equals_stepping_along_every_path(feature):
    joint, own = feature("nnjm", context="left"), lattice(np.random.default_rng(4), 7)
    paths = all_paths(own, WEIGHTS)
    like = listed(["a red cat", *paths])  # the first choice sets the length that links assume
    steps = score_by_steps(joint, "f", like)["f"][1:]
    every = dict(zip(paths, WEIGHTS["f0"] * steps + [*paths.values()], strict=True))
    assert search([own], [joint], 10**4, like=like) == [pytest.approx(every, abs=1e-4)]


def test_an_empty_lattice_gives_an_empty_text(feature):
    rng, features = np.random.default_rng(0), [feature("ngram"), Repeats()]
    empty, other = lattice(rng, 1), lattice(rng, 5)
    assert search([empty], features) == [{"": 0}]
    found = search([empty, other, empty], features)
    assert found == [{"": 0}, pytest.approx(twin(other, features)), {"": 0}]


def test_words_are_put_in_the_model_s_form(feature):
    like = listed([""], "mixed")
    like = replace(like, form=replace(like.form, punctuation="attached"))
    lm = feature("ngram", order=2)
    lm.needs = replace(lm.needs, form=replace(lm.needs.form, punctuation="split"))
    own = lattice(np.random.default_rng(1), 7, ["Cat,", "the", "RED", "hat?"])
    assert search([own], [lm], like=like) == [pytest.approx(twin(own, [lm], like=like))]


def test_terms_are_found_where_the_first_pass_doubts_them(feature):
    words = ["red", "bed", "hat", "hut"]
    scores = {"score": [-0.5, 0, -0.5, 0]}
    own = Lattice.from_arcs([0, 0, 1, 1], [1, 1, 2, 2], range(4), words, scores, end=2)
    # A beam of one keeps "red" only by its advance.
    (found,) = search([own], [feature("terms")], 1, beam=1)
    assert found == pytest.approx({"red hat": 0.9 - 0.7})


def test_pruning_keeps_true_scores_and_each_lattice_to_itself(feature):
    rng, features = np.random.default_rng(2), [feature("ngram"), feature("nplm")]
    lattices = [lattice(rng, 8) for _ in range(12)]
    together, lost = search(lattices, features, 1, beam=1, threshold=3), 0
    for own, found in zip(lattices, together, strict=True):
        assert [pytest.approx(found, abs=1e-4)] == search([own], features, 1, beam=1, threshold=3)
        ((text, total),), every = found.items(), twin(own, features, 10**6)
        assert total <= every[text] + 1e-4
        lost += total < max(every.values()) - 1e-4
    assert 0 < lost < len(lattices)


def test_merging_keeps_a_long_network_small(feature):
    sources, size = np.arange(300).repeat(len(WORDS)), 300 * len(WORDS)
    scores = {"score": np.zeros(size)}
    own = Lattice.from_arcs(sources, sources + 1, np.arange(size) % 6, WORDS, scores, end=300)
    stepper = stepper_for(feature("ngram", order=3), "f0", "f0", WEIGHTS, listed([""]))
    assert expand([own], [stepper], WEIGHTS, 10_000, math.inf)[0].nodes < 300 * len(WORDS) ** 2


def test_a_word_with_a_broken_score_is_avoided_if_it_can_be():
    class NoCats(Repeats):
        def step(self, states, words):
            return [-math.inf if word == "cat" else 0 for word in words], states

    def choice(*words):
        scores = {"score": [0, -50]}
        own = Lattice.from_arcs([0, 0], [1, 1], [0, 1], words, scores, end=1)
        return list(search([own], [NoCats()], 1, threshold=5)[0])

    assert (choice("cat", "hat"), choice("cat", "cat")) == (["hat"], ["cat"])


def test_respelling_keeps_scores_and_shares_out_times():
    table, own = {"cat": "c a t", "the": "", "red": "a"}, lattice(np.random.default_rng(3), 7)
    expected = {}
    for text, total in sorted(all_paths(own, WEIGHTS).items(), key=lambda pair: pair[1]):
        expected[" ".join(" ".join(table.get(w, w) for w in text.split()).split())] = total
    assert all_paths(respelled(own, table), WEIGHTS) == pytest.approx(expected)
    one = Lattice.from_arcs([0], [1], [0], ["cat"], {"score": [-1]}, [1, 4], end=1)
    assert respelled(one, table).times.tolist() == [[1, 2], [2, 3], [3, 4]]

"""A list scored in pieces is the list scored whole."""

import logging
import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from repass import NBest, Needs, RepassError
from repass.data.reading import read_listing
from repass.data.sides import side_form
from repass.features.apply import build_feature, distinct_texts, score_columns
from repass.passes.component import Component, Resolver
from repass.passes.runtime import Runtime
from repass.passes.scoring import add_features
from repass.plugins.options import Plugin, resolve
from repass.workers.pieces import cut_evenly
from repass.workers.spread import as_start, spread
from tests.workers.tools import events


@pytest.fixture
def nbest(here):
    return read_listing("dev.jsonl").nbest


def in_pieces(plugin, nbest, name=None):
    """The scored list, and the feature's figures."""
    runtime = Runtime(parallel=True)
    scored = add_features([Component(name, "mine", plugin)], nbest, runtime)
    return scored, runtime.report_figures()[name or "mine", ""]


@given(st.lists(st.integers(0, 100), max_size=200), st.integers(1, 300))
def test_pieces_cover_everything_once_within_their_limit(costs, smallest):
    spans = cut_evenly(costs, smallest, 2 * smallest)
    assert [at for span in spans for at in span] == list(range(len(costs)))
    assert all(spans) or not costs
    assert all(sum(costs[at] for at in span) <= 2 * smallest + 100 for span in spans)


def test_the_oov_rate_is_that_of_the_whole_list_and_is_given_once(nbest, repass, caplog):
    repass("train", "ngram", "--text", "text.txt", "-o", "lm.model")
    plugin = resolve("feature", "ngram", {"model": "lm.model"})
    whole = build_feature(plugin)
    caplog.clear()
    with caplog.at_level(logging.INFO, "repass"):
        expected, (found, figures) = score_columns(whole, "lm", nbest), in_pieces(plugin, nbest)
    assert np.array_equal(found.features["ngram"], expected["ngram"])
    assert np.array_equal(found.features["ngram_oov"], expected["oov"])
    score_columns(whole, "lm", distinct_texts(nbest)[0])
    assert figures == whole.figures and whole.figures["oov_rate"] > 0.1
    (message,) = caplog.messages
    assert f"{whole.figures['oov_rate']:.1%} of the words" in message


def test_sparse_names_are_merged_and_a_warning_is_given_once(nbest, caplog):
    plugin = resolve("feature", "scorers.py:Initials", {})
    found = in_pieces(plugin, nbest, "x")[0].sparse
    assert caplog.messages == ["Initials is built.", "Initials is rough."]
    assert [found[row] for row in range(len(found))] == [{f"x_{t[:2]}": 1} for t in nbest.texts]
    assert found.names == tuple(dict.fromkeys(f"x_{text[:2]}" for text in nbest.texts))


class Noting:
    def __init__(self, needs, seen):
        self.needs, self.seen = needs, seen

    def score(self, nbest):
        self.seen.append(nbest.texts)
        self.figures = {"length": np.mean([len(text) for text in nbest.texts])}
        return {"broken": np.full(len(nbest.texts), np.nan)}


def test_each_distinct_text_is_scored_once_across_pieces(nbest, caplog):
    twice = NBest.from_lists([nbest.texts[a:b] for a, b in pairwise(nbest.offsets)] * 2)
    seen = []
    _, figures = in_pieces(Plugin(Noting, {"needs": Needs(text_only=True), "seen": seen}), twice)
    distinct = list(dict.fromkeys(nbest.texts))
    assert len(seen) > 3 and [text for piece in seen for text in piece] == distinct
    assert figures == {"length": pytest.approx(np.mean(list(map(len, distinct))))}
    assert caplog.messages == ["'mine' gave 4800 broken scores; those hypotheses rank last."]


def test_no_piece_has_a_source_that_looks_unlike_the_lists(nbest):
    """Alone, the first and last lines would pass for a text in capitals, and be lower-cased."""
    source = ["加入 WTO"] * 70 + ["加入 Google"] * 160 + ["加入 WTO"] * 70
    cases = []

    class Judging:
        needs = Needs(source=True)

        def score(self, nbest):
            cases.append(side_form(nbest, "source").case)
            return np.zeros(len(nbest.texts))

    in_pieces(Plugin(Judging, {}), replace(nbest, source=source))
    assert len(cases) > 1 and set(cases) == {"mixed"}


def test_a_feature_of_the_whole_list_gets_it(nbest):
    seen = []
    in_pieces(Plugin(Noting, {"needs": Needs(whole_list=True), "seen": seen}), nbest)
    assert seen == [nbest.texts]


@pytest.mark.parametrize("name", ["cache", "consensus", "rank", "length"])
def test_built_in_features_say_if_they_look_across_segments(nbest, name):
    plugin = resolve("feature", name, {})
    expected = score_columns(build_feature(plugin), name, nbest)[name]
    assert np.array_equal(in_pieces(plugin, nbest)[0].features[name], expected)


def test_a_stream_loads_the_feature_once(nbest):
    features, runtime = [Resolver().feature("a=scorers.py:Watched")], Runtime(parallel=True)
    shards = [add_features(features, shard, runtime) for shard in (nbest, nbest.take([0, 1]))]
    assert [shard.features["a"].tolist() for shard in shards] == [
        [text.count("a") for text in texts] for texts in (nbest.texts, nbest.texts[:2])
    ]
    assert len(events("load")) == 1


def test_columns_that_differ_between_pieces_are_refused(nbest):
    class Fickle:
        def score(self, nbest):
            return {nbest.ids[0]: np.zeros(len(nbest.texts))}

    with pytest.raises(RepassError, match="gave 0 for some segments and"):
        in_pieces(Plugin(Fickle, {}), nbest)


def test_a_list_pickles_and_stays_read_only(nbest):
    copy = pickle.loads(pickle.dumps(nbest))
    assert copy.texts == nbest.texts and not copy.features["am"].flags.writeable
    assert np.array_equal(copy.features["am"], nbest.features["am"])


def test_a_task_has_one_thread_in_this_process_too():
    import torch

    def threads(_):
        return {torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())}

    before = torch.get_num_threads()
    try:
        torch.set_num_threads(2)
        with threadpool_limits(2):
            assert list(spread(as_start(threads), [0])) == [{1}]
            assert threads(0) == {2}
    finally:
        torch.set_num_threads(before)

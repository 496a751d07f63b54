from dataclasses import replace

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.data.ranking import totals
from repass.data.sparse import Sparse
from repass.errors import RepassError
from repass.metrics.wer import Wer
from repass.tuning.judge import Judge
from repass.tuning.mira import Mira
from repass.tuning.search import tune_search

SEGMENTS, SIZE = 30, 8
START = {"clue": 0.0, "noise": 1.0}


class Counting(Wer):
    def __init__(self):
        super().__init__()
        self.seen = []

    def counts(self, nbest, references):
        self.seen += [(nbest.ids[s], t) for s, t in zip(nbest.segment_of, nbest.texts, strict=True)]
        return super().counts(nbest, references)


@pytest.fixture
def space():
    """Hypothesis k of each segment has k errors, which the clue tells."""
    texts = [" ".join("x" * k + "a" * (SIZE - k)) for k in range(SIZE)]
    nbest = NBest.from_lists([texts] * SEGMENTS)
    noise = np.random.default_rng(0).normal(size=SEGMENTS * SIZE)
    return nbest.with_features({"clue": -nbest.ranks, "noise": noise})


@pytest.fixture
def judge():
    return Judge([[" ".join("a" * SIZE)]] * SEGMENTS, Counting())


def searcher(space, calls=None):
    def search(weights):
        if calls is not None:
            calls.append(dict(weights))
        scores = totals(space, weights)
        order = np.lexsort((-scores, space.segment_of))
        return space.with_features({"score": scores}).take(order[space.ranks < 3])

    return search


def test_it_finds_what_the_first_list_lacked_and_counts_each_text_once(space, judge):
    calls = []
    weights = tune_search(searcher(space, calls), START, judge, rounds=20)
    assert len(judge.metric.seen) == len(set(judge.metric.seen))
    assert 2 <= len(calls) < 10
    assert weights.record["dev_score"] == judge.score(searcher(space)(weights)) == 0
    assert weights.record["start_score"] == judge.score(searcher(space)(START)) > 30
    assert set(weights) == {"clue", "noise"}
    assert weights.record["curves"] == [pytest.approx(weights.record["run_scores"], abs=1e-4)]
    assert weights.record.keys() == judge.tune(space, START).record.keys()


def test_it_stops_at_the_limit(space, judge):
    calls = []
    tune_search(searcher(space, calls), START, judge, rounds=0)
    assert calls == [START]


def test_the_start_is_kept_if_real_runs_are_worse(space, judge):
    def search(weights):
        return searcher(space)(START if dict(weights) == START else {"clue": -1.0})

    weights = tune_search(search, START, judge)
    assert dict(weights) == START
    assert weights.record["dev_score"] == weights.record["start_score"]
    assert min(weights.record["run_scores"]) == 87.5


def test_a_venture_goes_on_where_the_pool_shows_no_gain(space, judge):
    class Fixed:
        takes_sparse = False

        def optimize(self, pool, metric, start, rng):
            return np.array([-1.0, 0.0])  # the worst on any pool

    def search(weights):
        return searcher(space)(START if dict(weights) == START else {"clue": 1.0})

    judge = replace(judge, optimizer=Fixed())
    assert dict(tune_search(search, START, judge)) == START
    assert tune_search(search, START, judge, venture=True).record["dev_score"] == 0


def test_fixed_weights_stay(space, judge):
    weights = tune_search(searcher(space), START, replace(judge, fixed={"noise": 0.5}))
    assert weights["noise"] == 0.5
    assert weights["clue"] > 0


def test_sparse_features_are_pooled(space, judge):
    rows = len(space.texts)
    names = tuple(f"rank_{rank}" for rank in range(SIZE))
    sparse = Sparse(names, np.arange(rows + 1), space.ranks, np.ones(rows))
    space = replace(space, features={"noise": space.features["noise"]}, sparse=sparse)
    weights = tune_search(searcher(space), {"noise": 1.0}, replace(judge, optimizer=Mira()))
    assert weights["rank_0"] > weights["rank_7"]
    assert weights.record["dev_score"] < weights.record["start_score"] / 2


def test_a_warning_is_given_once(space, judge, caplog):
    space = space.with_features({"flat": np.ones(len(space.texts))})
    tune_search(searcher(space), START, judge)
    assert caplog.text.count("Constant within") == 1


def test_a_search_that_loses_segments_is_refused(space, judge):
    with pytest.raises(RepassError, match="gave 1 segments, but there are references for 30"):
        tune_search(lambda weights: space.take([0]), START, judge)

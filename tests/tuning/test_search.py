from dataclasses import replace

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.data.ranking import totals
from repass.data.sparse import Sparse
from repass.errors import RepassError
from repass.metrics.wer import Wer
from repass.tuning.dev_set import DevSet
from repass.tuning.mira import Mira
from repass.tuning.search import tune_search

SEGMENTS, SIZE = 60, 8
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
def dev_set():
    return DevSet([[" ".join("a" * SIZE)]] * SEGMENTS, Counting())


def searcher(space, calls=None):
    def search(weights):
        if calls is not None:
            calls.append(dict(weights))
        scores = totals(space, weights)
        order = np.lexsort((-scores, space.segment_of))
        return space.with_features({"score": scores}).take(order[space.ranks < 3])

    return search


def test_it_finds_what_the_first_list_lacked_and_counts_each_text_once(space, dev_set):
    calls = []
    weights = tune_search(searcher(space, calls), START, dev_set, rounds=20)
    assert len(dev_set.metric.seen) == len(set(dev_set.metric.seen))
    assert 2 <= len(calls) < 10
    assert weights.record["dev_score"] == dev_set.score(searcher(space)(weights)) == 0
    assert weights.record["start_score"] == dev_set.score(searcher(space)(START)) > 30
    assert set(weights) == {"clue", "noise"}
    assert weights.record["curves"] == [pytest.approx(weights.record["run_scores"], abs=1e-4)]
    assert weights.record.keys() == dev_set.tune(space, START).record.keys() - {"optimizer"}


def test_it_stops_at_the_limit(space, dev_set):
    calls = []
    tune_search(searcher(space, calls), START, dev_set, rounds=0)
    assert calls == [START]


def test_the_start_is_kept_if_real_runs_are_worse(space, dev_set):
    def search(weights):
        return searcher(space)(START if dict(weights) == START else {"clue": -1.0})

    weights = tune_search(search, START, dev_set)
    assert dict(weights) == START
    assert weights.record["dev_score"] == weights.record["start_score"]
    assert min(weights.record["run_scores"]) == 87.5


def test_a_search_allowed_worse_weights_goes_on_where_the_pool_shows_no_gain(space, dev_set):
    class Fixed:
        takes_sparse = False

        def optimize(self, pool, metric, start, rng):
            return np.array([-1.0, 0.0])  # the worst on any pool

    def search(weights):
        return searcher(space)(START if dict(weights) == START else {"clue": 1.0})

    dev_set = replace(dev_set, optimizer=Fixed())
    assert dict(tune_search(search, START, dev_set)) == START
    assert tune_search(search, START, dev_set, allow_worse=True).record["dev_score"] == 0


def test_fixed_weights_stay(space, dev_set):
    weights = tune_search(searcher(space), START, replace(dev_set, fixed={"noise": 0.5}))
    assert weights["noise"] == 0.5
    assert weights["clue"] > 0


def test_sparse_features_are_pooled(space, dev_set):
    rows = len(space.texts)
    names = tuple(f"rank_{rank}" for rank in range(SIZE))
    sparse = Sparse(names, np.arange(rows + 1), space.ranks, np.ones(rows))
    space = replace(space, features={"noise": space.features["noise"]}, sparse=sparse)
    weights = tune_search(searcher(space), {"noise": 1.0}, replace(dev_set, optimizer=Mira()))
    assert weights["rank_0"] > weights["rank_7"]
    assert weights.record["dev_score"] < weights.record["start_score"] / 2


def test_a_warning_is_given_once(space, dev_set, caplog):
    space = space.with_features({"flat": np.ones(len(space.texts))})
    tune_search(searcher(space), START, dev_set)
    assert caplog.text.count("Constant within") == 1


def test_a_search_that_loses_segments_is_refused(space, dev_set):
    with pytest.raises(RepassError, match="gave 1 segments, but there are references for 60"):
        tune_search(lambda weights: space.take([0]), START, dev_set)

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.arrays import group_argmax, offsets_of
from repass.data.sparse import Sparse
from repass.metrics.wer import Wer
from repass.tuning.envelope import ErrorSurface, Slopes
from repass.tuning.mert import line_search
from repass.tuning.mira import _blocks, _distinct, _epoch
from repass.tuning.pool import Pool
from repass.tuning.risk import expected_gain

LINE = st.tuples(st.integers(-4, 4), st.integers(-3, 3))  # small, so that many coincide


@given(st.lists(st.lists(LINE, min_size=1, max_size=9), min_size=1, max_size=4))
def test_error_surface_equals_trying_every_interval(segments):
    offsets = offsets_of([len(lines) for lines in segments])
    a, b = np.array([line for lines in segments for line in lines], float).T.copy()
    counts = np.eye(len(a))  # so the totals show exactly which rows are chosen
    steps, totals = ErrorSurface(offsets, counts).along(a, Slopes.of(b, offsets))
    pairs = combinations(range(len(a)), 2)
    crossings = {(a[i] - a[j]) / (b[j] - b[i]) for i, j in pairs if b[i] != b[j]}
    for left, right in pairwise([-99, *sorted(crossings), 99]):
        step = (left + right) / 2
        expected = counts[group_argmax(a + step * b, offsets)].sum(axis=0)
        assert totals[np.searchsorted(steps, step)].tolist() == expected.tolist()


def random_pool(rng, sparse=True):
    offsets = offsets_of(rng.integers(1, 7, 30))
    rows = offsets[-1]
    marks = [
        {f"s_{k}": rng.normal() for k in rng.choice(5, 2)} if sparse else {} for _ in range(rows)
    ]
    counts = np.column_stack([rng.integers(0, 5, rows), np.full(rows, 6)]).astype(float)
    return Pool(offsets, rng.normal(size=(3, rows)), Sparse.from_rows(marks), counts)


@pytest.mark.parametrize("seed", range(5))
def test_line_search_reaches_what_it_claims_and_no_grid_beats_it(seed):
    pool, metric = random_pool(np.random.default_rng(seed), sparse=False), Wer()
    surface = ErrorSurface(pool.offsets, pool.counts)
    step, gain = line_search(surface, metric, pool.dense[0], Slopes.of(pool.dense[1], pool.offsets))

    def at(step):
        return metric.gain(pool.totals(np.array([1, step, 0])))

    assert at(step) == gain >= max(map(at, np.linspace(-20, 20, 801)))


def test_risk_gradient_equals_differences():
    rng = np.random.default_rng(0)
    pool, weights = random_pool(rng), rng.normal(size=8)
    gain, gradient = expected_gain(pool, Wer(), weights)
    nudged = [expected_gain(pool, Wer(), weights + nudge)[0] for nudge in 1e-6 * np.eye(8)]
    assert gradient == pytest.approx((np.array(nudged) - gain) / 1e-6, abs=1e-3)


def test_mira_epoch_equals_the_textbook_update_and_average():
    rng = np.random.default_rng(0)
    pool = random_pool(rng)
    gains, order = rng.normal(size=pool.offsets[-1]), rng.permutation(pool.segments)
    matrix = np.array([pool.scores(axis) for axis in np.eye(8)]).T
    expected, history = np.zeros(8), []
    for segment in order:
        rows = slice(*pool.offsets[segment : segment + 2])
        features, own = matrix[rows], gains[rows]
        hope, fear = np.argmax(features @ expected + own), np.argmax(features @ expected - own)
        change = features[hope] - features[fear]
        if (loss := own[hope] - own[fear] - change @ expected) > 0:
            expected = expected + min(0.3, loss / (change @ change)) * change
        history.append(expected)

    weights, lag = np.zeros(8), np.zeros(8)
    sparse = (pool.sparse.offsets, pool.sparse.columns + 3, pool.sparse.values)
    blocks = _blocks(pool.dense, pool.offsets)
    _epoch(pool.offsets, blocks, sparse, gains, order, 0.3, 0, weights, lag)
    assert weights == pytest.approx(expected)
    assert weights - lag / len(order) == pytest.approx(np.mean(history, axis=0))


def test_distinct_counts_give_back_every_row_even_if_their_keys_collide():
    counts = np.array([[1.0, 2], [2, 1], [1, 2]])
    distinct, kind_of = _distinct(counts)
    assert len(distinct) == 2 and distinct[kind_of].tolist() == counts.tolist()
    counts = np.array([[1e30, 1], [1e30, 2]])
    distinct, kind_of = _distinct(counts)
    assert distinct[kind_of].tolist() == counts.tolist()

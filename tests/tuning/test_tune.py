import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.data.ranking import best_rows
from repass.data.sparse import Sparse
from repass.errors import RepassError
from repass.passes.text import Finished
from repass.plugins.options import make
from repass.tuning.numbers import Numbers
from repass.tuning.tune import tune, tune_numbers
from repass.workers.spread import spreading_over

OPTIMIZERS = ["mert", "mira", "pro", "risk"]
REFERENCE = ["the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog"]


def task(segments=40, seed=0):
    """Lists in which only `left - right` tells the number of errors. Gives that number too."""
    rng = np.random.default_rng(seed)
    errors = np.array([rng.permutation(5) for _ in range(segments)])
    texts = [[" ".join(["zzz"] * n + REFERENCE[n:]) for n in row] for row in errors]
    nbest = NBest.from_lists(texts, -np.sort(rng.random(errors.shape)))
    noise = 2 * rng.normal(size=errors.size)
    nbest = nbest.with_features({"left": noise - errors.ravel(), "right": noise})
    return nbest, [[" ".join(REFERENCE)]] * segments, errors.ravel()


def tuned(nbest, references, optimizer, metric="wer", **settings):
    return tune(nbest, references, make("metric", metric), make("optimizer", optimizer), **settings)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "ter", "wer", "cer"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_learns_under_every_metric_with_wild_scales(optimizer, metric):
    def scaled(nbest):
        left, right = nbest.features["left"], nbest.features["right"]
        return nbest.with_features({"left": left * 1e-7, "right": right * 1e8 + 1e12})

    nbest, references, _ = task()
    weights = tuned(scaled(nbest), references, optimizer, metric)
    unseen, _, errors = task(seed=1)
    assert errors[best_rows(unseen)].mean() > 1.5
    assert errors[best_rows(scaled(unseen), weights)].mean() <= 0.15


@pytest.mark.parametrize("optimizer", OPTIMIZERS[1:])
def test_learns_sparse_features(optimizer):
    nbest, references, errors = task()
    sparse = Sparse.from_rows({f"errors_{n}": 1e-4} for n in errors)
    nbest = replace(nbest, features={"score": nbest.features["score"]}, sparse=sparse)
    weights = tuned(nbest, references, optimizer)
    assert weights.record["dev_score"] == 0
    assert weights.sparse == set(sparse.names)


def test_sparse_features_are_tuned_when_no_optimizer_is_named():
    nbest, references, errors = task()
    sparse = Sparse.from_rows({f"errors_{n}": 1.0} for n in errors)
    nbest = replace(nbest, features={"score": nbest.features["score"]}, sparse=sparse)
    assert tune(nbest, references, make("metric", "wer"), None).record["dev_score"] == 0


def test_mert_leaves_sparse_weights_as_they_start(caplog):
    nbest, references, errors = task()
    nbest = replace(nbest, sparse=Sparse.from_rows({"is_bad": 1} if n else {} for n in errors))
    weights = tuned(nbest, references, "mert", init={"score": 1, "is_bad": -0.01})
    assert (weights["is_bad"], weights.record["dev_score"]) == (-0.01, 0)
    assert "mira tunes them" in caplog.text


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_fixed_weights_stay_and_the_rest_adapt_to_them(optimizer):
    nbest, references, _ = task()
    weights = tuned(nbest, references, optimizer, fixed={"left": 30.0, "score": None})
    assert (weights["left"], weights["score"]) == (30, 1)
    assert weights["right"] == pytest.approx(-30, rel=0.25)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_weight_fixed_with_the_wrong_sign_is_outweighed(optimizer):
    nbest, references, errors = task()
    nbest = nbest.with_features({"harm": errors})
    weights = tuned(nbest, references, optimizer, fixed={"harm": 1.0})
    assert weights["harm"] == 1
    assert weights.record["dev_score"] < 2


def test_fixing_an_unknown_column_is_refused():
    with pytest.raises(RepassError, match="Did you mean 'left'"):
        tuned(*task()[:2], "mert", fixed={"lefty": 1.0})


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_tiny_dev_with_constant_and_identical_features(optimizer, caplog):
    nbest, references, _ = task(segments=10)
    noise = nbest.features["right"]
    nbest = nbest.with_features({"left": noise, "same": np.full(len(noise), 0.1)})
    weights = tuned(nbest, references, optimizer, seed=3, runs=5)
    assert dict(weights) == dict(tuned(nbest, references, optimizer, seed=3, runs=5))
    assert len(weights.record["run_scores"]) == 5
    assert weights.record["dev_score"] <= weights.record["start_score"]
    assert weights["same"] == 0
    assert "of no use in ranking: same" in caplog.text
    assert "'left' and 'right' are identical" in caplog.text
    assert "10 dev segments are few" in caplog.text


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("segments", [1, 3, 10])
def test_a_small_dev_set_does_not_spoil_a_good_start(optimizer, segments):
    def noisy(segments, seed):
        """The score knows the errors roughly, and eight more columns know nothing."""
        nbest, references, errors = task(segments, seed)
        score, *noise = np.random.default_rng(seed).normal(size=(9, len(errors)))
        columns = {f"n{k}": own for k, own in enumerate(noise)} | {"score": score - errors}
        return replace(nbest, features=columns), references, errors

    unseen, _, errors = noisy(300, 99)
    start = errors[best_rows(unseen, {"score": 1})].mean()
    for seed in range(3):
        weights = tuned(*noisy(segments, seed)[:2], optimizer, init={"score": 1})
        assert errors[best_rows(unseen, weights)].mean() < start + 0.05


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("segments", [10, 30])
def test_a_small_dev_set_still_teaches_what_it_plainly_shows(optimizer, segments):
    nbest, references, errors = task(segments)
    nbest = replace(nbest, features={"score": nbest.features["score"], "clue": -errors})
    assert tuned(nbest, references, optimizer).record["dev_score"] == 0


def test_seeds_differ():
    nbest, references, _ = task()
    assert dict(tuned(nbest, references, "mert")) != dict(tuned(nbest, references, "mert", seed=2))


def test_an_optimizer_that_does_harm_is_overruled():
    class Contrary:
        takes_sparse = True

        def optimize(self, pool, metric, start, rng):
            return -start

    nbest, references, _ = task()
    start = {"score": 0.0, "left": 1.0, "right": -0.5}
    assert dict(tune(nbest, references, make("metric", "wer"), Contrary(), init=start)) == start


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_broken_scores_neither_win_nor_spread(optimizer):
    nbest, references, errors = task()
    left = nbest.features["left"].copy()
    left[np.flatnonzero(errors == 4)[:3]] = [np.nan, np.inf, -3.4e38]
    weights = tuned(nbest.with_features({"left": left}), references, optimizer)
    assert np.isfinite(list(weights.values())).all()
    assert weights.record["dev_score"] < 2


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_lists_with_nothing_to_choose(optimizer):
    nbest = NBest.from_lists([["a"], [""]], [[-1], [-2]])
    assert dict(tuned(nbest, [["a"], ["b"]], optimizer)) == {"score": 1}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_list_without_scores_starts_from_its_order(optimizer):
    nbest, references, errors = task()
    nbest = replace(nbest, features={n: nbest.features[n] for n in ("left", "right")})
    record = tuned(nbest, references, optimizer).record
    assert record["start_score"] == pytest.approx(100 * errors[::5].mean() / len(REFERENCE))
    assert record["dev_score"] < 2


def test_a_total_that_the_features_explain_is_left_out():
    nbest, references, _ = task()
    total = nbest.features["left"] + nbest.features["right"] + 100 * nbest.segment_of
    nbest = nbest.with_features({"score": total}).take(np.lexsort((-total, nbest.segment_of)))
    weights = tuned(nbest, references, "mert")
    assert (weights["score"], weights.record["dev_score"]) == (0, 0)


def test_cross_validation_exposes_a_gain_from_noise():
    nbest, references, _ = task()
    rng = np.random.default_rng(0)
    nbest = replace(nbest, features={f"n{k}": rng.normal(size=len(nbest.texts)) for k in range(12)})
    record = tuned(nbest, references, "mert", folds=4, shrink=False).record
    assert record["cross_validated"] > record["dev_score"] + 5


def test_shards_of_numbers_tune_as_the_list_does_and_keep_no_texts():
    nbest, references, errors = task()
    marks = [{"perfect": 1.0} if n == 0 else {f"at_{at // 50}": 1.0} for at, n in enumerate(errors)]
    nbest, metric, shards = (
        replace(nbest, sparse=Sparse.from_rows(marks)),
        make("metric", "wer"),
        [],
    )
    for first in (0, 20):
        rows = range(5 * first, 5 * first + 100)
        shard = replace(nbest.take(rows), sparse=Sparse.from_rows(marks[at] for at in rows))
        shards.append(Numbers.of(shard, metric.counts(shard, references[first : first + 20])))
    alive = weakref.ref(shard)
    del shard
    gc.collect()
    numbers = Numbers.join(shards)
    assert alive() is None and set(numbers.nbest.texts) == {""}
    signature = metric.signature(references)
    weights = tune_numbers(numbers, metric, make("optimizer", "mira"), signature=signature)
    assert weights == tuned(nbest, references, "mira")


@pytest.mark.parametrize(
    ("counts", "cause"), [(np.ones((3, 2)), "for 2 rows"), (np.full((2, 2), np.nan), "not finite")]
)
def test_a_metric_with_faulty_counts_is_refused(counts, cause):
    with pytest.raises(RepassError, match=cause):
        Numbers.of(NBest.from_lists([["a", "b"]]), counts)


@pytest.mark.parametrize("metric", ["bleu", "wer"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_run_has_a_curve_that_reaches_its_score(optimizer, metric):
    nbest, references, _ = task()
    nbest = nbest.with_features({"right": nbest.features["right"].round()})  # none is perfect
    record = tuned(nbest, references, optimizer, metric, runs=2).record
    for curve, score in zip(record["curves"], record["run_scores"], strict=True):
        assert 3 <= len(curve) <= 100
        reached = curve[-1] if optimizer == "risk" else (min if metric == "wer" else max)(curve)
        assert reached == pytest.approx(score, abs=1e-4)


def test_curves_of_an_optimizer_that_notes_nothing_or_very_much():
    class Noting:
        takes_sparse = False

        def __init__(self, points):
            self.points = points

        def optimize(self, pool, metric, start, rng):
            pool.curve.extend(range(self.points))
            return start

    nbest, references, _ = task()
    silent, long = (
        tune(nbest, references, make("metric", "bleu"), Noting(points), shrink=False).record
        for points in (0, 250)
    )
    assert silent["curves"] == [[pytest.approx(silent["start_score"], abs=1e-4)]]
    assert long["curves"] == [list(range(0, 250, 3))]


def test_runs_and_folds_are_tasks_and_give_the_same_in_any_worker():
    class Apart:
        """Does each task in a worker of its own, the last first."""

        def map(self, start, tasks):
            self.tasks = list(tasks)
            done = [pickle.loads(pickle.dumps(start))()(task) for task in self.tasks[::-1]]
            return reversed(pickle.loads(pickle.dumps(done)))

        def release(self, token):
            pass

    nbest, references, _ = task()
    metric = Finished(make("metric", "wer"), [lambda nbest: nbest])  # which cannot be pickled
    given = (nbest, references, metric, make("optimizer", "mira"))
    with spreading_over(workers := Apart()):
        weights = tune(*given, runs=2, folds=3)
    assert len(workers.tasks) == 8
    assert weights == tune(*given, runs=2, folds=3)

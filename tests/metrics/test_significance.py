import numpy as np
import pytest
from scipy import stats

from benchmarks.significance import equal_systems
from repass.errors import RepassError
from repass.metrics.bleu import Bleu
from repass.metrics.groups import Groups
from repass.metrics.significance import Bootstrap, Comparison, Interval, holm, paired_bootstrap
from repass.metrics.wer import Wer


def errors(rate, seed):
    """The counts of 400 segments of 20 words."""
    return np.column_stack([np.random.default_rng(seed).binomial(20, rate, 400), np.full(400, 20)])


def test_with_equal_lengths_it_agrees_with_a_paired_t_test():
    before, after = errors(0.2, 1), errors(0.19, 2)
    result = paired_bootstrap(Wer(), before, after, samples=5000)
    peer = stats.ttest_rel(5 * before[:, 0], 5 * after[:, 0])
    assert result.gain == pytest.approx(5 * (before - after)[:, 0].mean())
    assert (result.low, result.high) == pytest.approx(tuple(peer.confidence_interval()), abs=0.08)
    assert result.p_value == pytest.approx(peer.pvalue, abs=0.03)


def test_better_is_positive_in_either_direction():
    fewer_errors = paired_bootstrap(Wer(), errors(0.3, 1), errors(0.2, 2))
    assert 0 < fewer_errors.low < fewer_errors.gain < fewer_errors.high
    assert fewer_errors.p_value == 2 / 1001
    worse, better = ([[m, m, m, m, 9, 8, 7, 6, 9]] * 5 for m in (2, 3))
    assert paired_bootstrap(Bleu(), np.array(worse), np.array(better)).low > 0


def test_identical_systems_do_not_differ():
    assert paired_bootstrap(Wer(), errors(0.2, 1), errors(0.2, 1)) == Comparison(0, 0, 0, 1)


def test_one_segment_has_no_interval_and_no_p_value():
    bootstrap = Bootstrap(Wer(), [np.array([[4.0, 20]]), np.array([[1.0, 20]])])
    assert bootstrap.compare(0, 1) == Comparison(15, None, None, None)
    assert bootstrap.interval(0) == Interval(20, None, None)


def test_two_segments_that_agree_are_no_proof():
    assert paired_bootstrap(Wer(), np.array([[4, 20]] * 2), np.array([[1, 20]] * 2)).p_value == 0.5


@pytest.mark.parametrize("bounds", [(0, 100), None])
@pytest.mark.parametrize("segments", [2, 3, 5])
def test_intervals_stay_inside_the_range_of_the_metric(bounds, segments):
    metric = Bleu()
    metric.bounds = bounds
    perfect, poor = [9, 8, 7, 6, 9, 8, 7, 6, 9], [2, 0, 0, 0, 9, 8, 7, 6, 9]
    good, bad = np.array([poor] + [perfect] * (segments - 1)), np.array([poor] * segments)
    bootstrap = Bootstrap(metric, [good, bad])
    interval, gain = bootstrap.interval(0), bootstrap.compare(0, 1)
    assert 0 <= interval.low < interval.score < interval.high == 100
    assert -100 <= gain.low < gain.gain < gain.high <= 100


def test_the_seed_decides_the_samples():
    runs = [paired_bootstrap(Wer(), errors(0.2, 1), errors(0.2, 2), seed=s) for s in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_unpaired_counts_are_refused():
    with pytest.raises(RepassError, match="same segments"):
        paired_bootstrap(Wer(), errors(0.2, 1), errors(0.2, 1)[1:])


def test_with_few_groups_it_agrees_with_a_t_test_of_their_means():
    before, after = errors(0.2, 1), errors(0.19, 2)
    groups = Groups("speaker", np.arange(400) // 40)
    result = paired_bootstrap(Wer(), before, after, groups, samples=5000)
    peer = stats.ttest_1samp(5 * (before - after)[:, 0].reshape(10, 40).mean(axis=1), 0)
    assert (result.low, result.high) == pytest.approx(tuple(peer.confidence_interval()), abs=0.1)


def test_too_few_groups_are_not_used():
    before, after = errors(0.2, 1), errors(0.19, 2)
    few = Groups("speaker", np.arange(400) % 7)
    assert paired_bootstrap(Wer(), before, after, few) == paired_bootstrap(Wer(), before, after)


def test_resampling_groups_keeps_false_positives_near_five_percent():
    rng, found = np.random.default_rng(0), np.zeros(2)
    for seed in range(300):
        counts, groups = equal_systems(rng, 12, 10, 0.3)
        tests = [
            paired_bootstrap(Wer(), *counts, g, samples=300, seed=seed) for g in (None, groups)
        ]
        found += [test.p_value < 0.05 for test in tests]
    by_segment, by_group = found / 300
    assert by_segment > 0.2
    assert 0.02 < by_group < 0.08


def test_a_huge_set_gets_the_interval_of_its_standard_error():
    wrong = np.random.default_rng(0).binomial(20, 0.2, 300_000)
    interval = Bootstrap(Wer(), [np.column_stack([wrong, np.full(len(wrong), 20)])]).interval(0)
    assert interval.score == pytest.approx(5 * wrong.mean())
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * stats.sem(5 * wrong), rel=0.1)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []

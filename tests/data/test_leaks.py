"""Columns that were computed from the references."""

import numpy as np
import pytest

from repass.data.leaks import as_details, follows_errors, is_reference_column
from repass.data.nbest import NBest


@pytest.mark.parametrize(
    "name",
    [
        "wer",
        "WER",
        "Wer_norm",
        "hyp.cer",
        "sentBLEU",
        "bleu4",
        "BLEU+1",
        "chrF++",
        "chrF2",
        "TER0",
        "wer%",
        "n_errors",
        "numErrors",
        "word_error_rate",
        "edits",
        "is_oracle",
        "dist_to_ref",
        "correct",
        "comet22",
        "BERTScore",
    ],
)
def test_a_result_is_known_by_its_name(name):
    assert is_reference_column(name)


@pytest.mark.parametrize(
    "name",
    [
        "score",
        "lm",
        "TM0_1",
        "WordPenalty0",
        "power",
        "answer",
        "tower_score",
        "per_word",
        "cluster",
        "error_model",
        "mbr_chrf",
        "consensus_bleu",
        "expected_wer",
        "comet_qe",
        "cometkiwi",
        "WT_wer~who",
        "label_score",
        "prefix",
    ],
)
def test_other_names_are_features(name):
    assert not is_reference_column(name)


def dev_set(segments, depth):
    """A list, its rows' numbers of errors, and their references' lengths."""
    rng = np.random.default_rng(0)
    nbest = NBest.from_lists([[f"w{rank}" for rank in range(depth)]] * segments)
    errors = rng.integers(0, 5, segments * depth).astype(float)
    return nbest, errors, np.repeat(rng.integers(5, 30, segments), depth), rng


@pytest.mark.parametrize("depth", [2, 3, 10])
def test_columns_that_follow_the_errors_are_found(depth):
    nbest, errors, lengths, rng = dev_set(60, depth)
    leaks = {
        "count": errors,
        "rate": (errors / lengths).round(4),
        "accuracy": 100 - 100 * errors / lengths,
        "negated": -0.3 * errors,
    }
    honest = {
        "strong": rng.normal(-errors, 0.05),
        "rounded": rng.normal(-errors, 0.3).round(2),
        "discrete": rng.normal(-errors, 0.7).round(),
        "constant": np.ones(len(errors)),
        "broken": np.full(len(errors), np.nan),
        "score": -errors,
    }
    assert follows_errors(nbest.with_features(leaks | honest), errors) == list(leaks)


def test_a_curve_of_the_errors_is_found_by_its_ties():
    nbest, errors, _, _ = dev_set(40, 10)
    assert follows_errors(nbest.with_features({"x": np.exp(-errors)}), errors) == ["x"]


def test_a_tiny_dev_set_proves_nothing():
    nbest, errors, _, _ = dev_set(4, 3)
    assert follows_errors(nbest.with_features({"x": errors}), errors) == []


def test_a_column_that_is_set_aside_keeps_its_values():
    nbest = NBest.from_lists([["a", "b"]], [[-1, -2]]).with_features({"x": [0, 0.5]})
    nbest = as_details(nbest, ["x"])
    assert (list(nbest.features), nbest.details) == (["score"], ({"x": 0}, {"x": 0.5}))

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from repass.errors import RepassError
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.load import load_ngram
from repass.models.ngram.trie import BOS

TEXTS = ["a b c", "a b d a", "c a b", "b", "", "a b c e", "d d a b", "a b"]


def distribution(model, history):
    words = np.arange(model.vocabulary.size)
    probs = np.exp(model.advance(model.states([model.ids(history.split())]), words)[0])
    probs[BOS] = 0
    return probs


def assert_drawn_from(counts, probs):
    """Outcomes too rare for the test are pooled with the likeliest."""
    expected, counts = probs / probs.sum() * counts.sum(), counts.copy()
    rare, top = expected < 5, expected.argmax()
    expected[top] += expected[rare].sum()
    counts[top] += counts[rare].sum()
    assert chisquare(counts[~rare], expected[~rare]).pvalue > 1e-4


@pytest.mark.parametrize(("order", "prune"), [(1, ()), (2, ()), (4, ()), (3, (1, 1, 2))])
@pytest.mark.parametrize("history", ["<s> <s> <s>", "<s> a b", "d a b", "b x e", "e e d"])
def test_words_are_drawn_as_often_as_their_probability(order, prune, history):
    model = estimate_ngram(TEXTS, order, prune)
    probs = distribution(model, history)
    assert probs.sum() == pytest.approx(1)
    words = model.draw(model.states([model.ids(history.split())]).repeat(50_000), 1)
    assert_drawn_from(np.bincount(words, minlength=len(probs)), probs)


@pytest.mark.parametrize("history", ["also would consider", "to look", "bar", "<s> looking on"])
def test_a_model_that_does_not_sum_to_one_is_drawn_in_proportion(data, history):
    model = load_ngram(data / "formats/arpa/test.arpa")
    probs = distribution(model, history)
    words = model.draw(model.states([model.ids(history.split())]).repeat(100_000), 1)
    assert BOS not in words
    assert_drawn_from(np.bincount(words, minlength=len(probs)), probs)


@pytest.mark.parametrize("history", ["<s>", "a", "b", "x"])
def test_a_model_with_ngrams_below_their_back_off_is_drawn_by_inversion(write, history):
    lines = ["\\data\\", "ngram 1=5", "ngram 2=3", "\\1-grams:", "-1 <unk>", "-99 <s> -0.1"]
    lines += ["-0.7 </s>", "-0.4 a -0.2", "-0.5 b", "\\2-grams:", "-0.3 <s> b", "-2 a a"]
    model = load_ngram(write("x.arpa", "\n".join([*lines, "-0.2 a </s>", "\\end\\"])))
    sums = distribution(model, history).cumsum()
    expected = sums.searchsorted(np.random.default_rng(1).random(500) * sums[-1], "right")
    assert (model.draw(model.states([model.ids([history])]).repeat(500), 1) == expected).all()


def test_sentences_are_drawn_as_often_as_their_probability():
    model = estimate_ngram(TEXTS, 3)
    ids, offsets, log_probs, complete = model.sample_sentences(30_000, 3, 1)
    sentences = [tuple(part) for part in np.split(ids, offsets[1:-1])]
    assert set(np.diff(offsets)[~complete]) == {3} == {np.diff(offsets).max()}
    np.testing.assert_allclose(log_probs[complete], model.score_ids(ids, offsets)[complete])
    rows = np.flatnonzero(complete)
    seen = Counter(sentences[row] for row in rows)
    probs = {sentences[row]: np.exp(log_probs[row]) for row in rows}
    common = [sentence for sentence in seen if probs[sentence] > 1e-3]
    counts, expected = [seen[s] for s in common], [probs[s] for s in common]
    assert_drawn_from(
        np.array([*counts, 30_000 - sum(counts)]), np.array([*expected, 1 - sum(expected)])
    )


def test_the_seed_decides_the_sample():
    model = estimate_ngram(TEXTS, 3)
    first, again, other = (model.sample_sentences(20, 9, seed).ids.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_word_scores_after_padded_histories_sum_to_the_sentence_score():
    model = estimate_ngram(TEXTS, 4)
    ids = model.ids(["<s>", "<s>", "<s>", "a", "b", "x", "a", "</s>"])
    scores = model.advance(model.states([ids[i : i + 3] for i in range(5)]), ids[3:])[0]
    assert scores.sum() == pytest.approx(model.score(["a b x a"]).log_probs[0])


def test_numbers_out_of_range_never_reach_a_kernel():
    model = estimate_ngram(TEXTS, 3)
    for call in (
        lambda: model.score_ids([3, 99], [0, 2]),
        lambda: model.score_ids([3], [0, 2]),
        lambda: model.states([[3, -1]]),
        lambda: model.draw([10**6], 1),
    ):
        with pytest.raises(RepassError, match="are possible"):
            call()

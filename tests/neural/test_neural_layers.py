import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from repass.data.tokens import number_words
from repass.errors import RepassError
from repass.models.neural.corpus import hold_out, read_corpus
from repass.models.neural.device import seeded
from repass.models.neural.dropout import Dropout
from repass.models.neural.lexicon import AdaptiveSoftmax
from repass.models.neural.settings import Options
from repass.models.neural.window import WindowNetwork, WindowShape, distinct_rows, score_windows
from repass.models.vocabulary import UNKNOWN, Vocabulary


def test_the_vocabulary_keeps_the_most_frequent_words():
    tokens = number_words(["c b a <unk> <unk>", "a b a d d"])
    vocabulary = Vocabulary.build(tokens, size=2, min_count=2)
    assert vocabulary == Vocabulary(["a", "b"], left_out=2)
    assert vocabulary.encode(number_words(["b a d <unk> z"])).tolist() == [3, 2, *[UNKNOWN] * 3]
    assert vocabulary.unknown_share == pytest.approx(np.log(1 / 3))


def test_held_out_lines_are_rare_and_never_trained_on():
    lines = ["yes"] * 500 + [f"line {n}" for n in range(250)] * 2
    held = hold_out(lines, 1500, 1, "text")
    assert held.sum() == 50
    assert not held[:500].any()
    assert (held[500:750] == held[750:]).all()


def test_markers_blank_lines_and_overlong_lines_are_dropped(write, caplog):
    corpus = read_corpus(
        write("t", "<s> a b </s>\n\n \nb\na a a a\n"), Options(min_count=1), longest=3
    )
    assert corpus.offsets.tolist() == [0, 2, 3]
    assert corpus.vocabulary == Vocabulary(["b", "a"])
    assert "over 3 words are left out: 1 of 3" in caplog.text


@pytest.mark.parametrize(("content", "cause"), [("\n\n", "no words"), ("a\na\n", "two different")])
def test_too_little_text_is_refused(write, content, cause):
    with pytest.raises(RepassError, match=cause):
        read_corpus(write("t", content), Options(min_count=1))


@pytest.mark.parametrize("words", [5, 600, 601, 100_000])
def test_the_softmax_sums_to_one(words):
    with seeded(0), torch.no_grad():
        lexicon, states = AdaptiveSoftmax(words, 32), torch.randn(2, 32)
        lexicon.gates.normal_()
        every = np.arange(words)
        shared = lexicon.predict(states, every, np.ones_like(every))[0]
        some = every[:: 1 + words // 50]
        alone = lexicon.predict(states[1].expand(len(some), -1), some)[0]
    assert shared.exp().sum().item() == pytest.approx(1, abs=1e-4)
    assert torch.allclose(alone, shared[some], atol=1e-4)


@torch.no_grad()
def test_an_untrained_lexicon_is_the_unigram_model():
    lexicon, counts = AdaptiveSoftmax(4000, 8), np.zeros(4000, int)
    counts[[3, 700, 3500]] = 500_000, 300_000, 200_000
    lexicon.start_from_unigrams(counts)
    words, states = np.array([3, 700, 3500]), torch.zeros(3, 8)
    for scores in lexicon.predict(states, words)[0], lexicon.unnormalized(states, words):
        assert scores.exp().tolist() == pytest.approx([0.5, 0.3, 0.2], abs=0.002)
    with seeded(0):
        drawn = lexicon.sample(torch.zeros(3000, 8))
    assert (drawn.numpy()[:, None] == words).mean(0) == pytest.approx([0.5, 0.3, 0.2], abs=0.03)


def test_dropout_drops_its_share_and_keeps_the_mean():
    with seeded(0):
        dropped = Dropout(0.3)(torch.ones(333, 111))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 2**31 - 1])), max_size=30))
def test_distinct_rows_match_a_dictionary(rows):
    firsts, numbers = distinct_rows(np.array(rows, np.int32).reshape(-1, 2))
    assert [rows[first] for first in firsts] == list(dict.fromkeys(rows))
    assert [rows[first] for first in firsts[numbers]] == rows


@torch.no_grad()
def test_windows_scored_once_equal_windows_scored_each():
    rng = np.random.default_rng(0)
    contexts = rng.choice(np.array([0, 5, 650], np.int32), (200, 3))
    words = rng.choice(np.array([1, 2, 610, 3100], np.int32), 200)
    with seeded(0):
        network = WindowNetwork(WindowShape([3200, 700], [2, 1], 8, [16, 8])).eval()
    states = network(contexts)
    exact = network.lexicon.predict(states, words)[0].numpy()
    raw = network.lexicon.unnormalized(states, words).numpy()
    assert score_windows(network, contexts, words, 4) == pytest.approx(exact, abs=1e-4)
    assert score_windows(network, contexts, words, 4, False) == pytest.approx(raw, abs=1e-4)

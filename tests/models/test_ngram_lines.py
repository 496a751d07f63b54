"""Scoring texts, against splitting them in Python and stepping through the trie word by word."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import generated
from repass.models.ngram.estimate import estimate_ngram

# Words of over 16 bytes that differ only in the middle, and NULs, which look like padding.
KNOWN = ["a", "a\0", "猫", "b" * 8, "b" * 9, "b" * 16, "b" * 8 + "x" + "b" * 8, "<unk>"]
WORDS = [*KNOWN, "\0", "b" * 17, "b" * 8 + "y" + "b" * 8, "c" * 5000]
PIECES = st.sampled_from([*(word + " " for word in WORDS), "\n", "\t", "\xa0", "a"])


@pytest.fixture(scope="module", params=[1, 3])
def model(request):
    rng = np.random.default_rng(0)
    lines = [" ".join(KNOWN[i] for i in rng.integers(len(KNOWN), size=6)) for _ in range(60)]
    return estimate_ngram([*lines, *generated.text(5000)], request.param)


def assert_as_stepped(model, texts):
    words = [[word.decode() for word in text.encode().split()] for text in texts]
    found = model.score(texts)
    for each, log_prob in list(zip(words, found.log_probs, strict=True))[:: 1 + len(texts) // 50]:
        state, total = model.start, 0.0
        for word in model.ids([*each, "</s>"]):
            step, state = model.advance(state, word)
            total += step
        assert log_prob == pytest.approx(total)
    assert found.lengths.tolist() == list(map(len, words))
    known = set(model.words) - {"<unk>"}
    assert found.unknown.tolist() == [sum(word not in known for word in each) for each in words]


@given(st.lists(st.lists(PIECES, max_size=12).map("".join), max_size=8))
def test_odd_texts(model, texts):
    assert_as_stepped(model, texts)


def test_more_texts_and_steps_than_are_held_at_once(model):
    texts = [text for segment in generated.segments(250, 20) for text in segment.hypotheses]
    texts[3000] += "\nba"
    assert_as_stepped(model, texts)

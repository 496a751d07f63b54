import logging

import pytest

from repass.data.nbest import NBest
from tests.serving import assert_serves, load


@pytest.mark.parametrize(
    ("kind", "name"), [("causal", "gpt2"), ("masked", "bert"), ("seq2seq", "bart")]
)
def test_threads_and_batches_change_no_score(tiny, kind, name):
    folder, level = tiny(name), logging.getLogger("transformers").level
    lists = [[f"I like it {n}.", "the cat sat " * n, ""] for n in range(8)]
    nbest = NBest.from_lists(lists, source=[f"On a cat {n}." for n in range(8)])
    assert_serves(lambda: load("feature", kind)(folder), nbest, 2e-4)
    assert logging.getLogger("transformers").level == level

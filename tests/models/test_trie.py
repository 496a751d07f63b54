import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from repass.data.arrays import offsets_of
from repass.models.trie import build_trie, build_tries

TEXTS = st.lists(st.lists(st.sampled_from([0, 1, 256, 70000]), max_size=6), max_size=12)


def ragged(texts):
    return [token for text in texts for token in text], offsets_of([len(text) for text in texts])


def spell(trie, node):
    return [*spell(trie, trie.parent[node]), trie.token[node]] if node else []


@given(TEXTS)
def test_each_prefix_is_one_node(texts):
    trie = build_trie(*ragged(texts))
    prefixes = {tuple(text[:end]) for text in texts for end in range(1, len(text) + 1)}
    assert len(trie) == len(prefixes) + 1
    assert [spell(trie, node) for node in trie.last] == texts
    assert trie.path_sums(trie.token).tolist() == [sum(text) - 1 for text in texts]
    nodes, offsets = trie.paths()
    assert [own[1:].tolist() for own in np.split(trie.token[nodes], offsets[1:])[:-1]] == texts
    assert (np.diff(trie.parent) >= 0).all()
    for depth, level in enumerate(trie.levels()):
        assert {len(spell(trie, node)) for node in range(len(trie))[level]} == {depth}


@given(TEXTS, st.integers(1, 12))
def test_tries_keep_to_the_budget_and_hold_each_text_once(texts, budget):
    found = []
    for rows, trie in build_tries(*ragged(texts), budget):
        assert len(trie) - 1 <= max(budget, trie.depth.max())
        found += [(row, spell(trie, node)) for row, node in zip(rows, trie.last, strict=True)]
    assert sorted(found) == list(enumerate(texts))

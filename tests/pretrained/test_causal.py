import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.form import Form
from repass.data.nbest import NBest
from repass.features.apply import score_by_steps
from repass.features.causal import Causal
from repass.models.pretrained.batches import Span
from repass.models.pretrained.tree import Tree

torch = pytest.importorskip("torch")

TEXTS = ["", "I", "I like it", "I like it.", "I like it", "I like the cat on the mat, a lot", "a"]
ARCHITECTURES = ["gpt2", "llama", "sliding", "scaled", "alibi", "recurrent"]


def token_scores(network, ids):
    logits = network(torch.tensor([ids[:-1]])).logits[0]
    return logits.log_softmax(1)[range(len(ids) - 1), ids[1:]]


def alone(loaded, text, context=""):
    """One sentence at a time, by the library's own logits."""
    network, tokenizer = loaded
    before = tokenizer.encode(context, add_special_tokens=False)
    ids = tokenizer.encode(f"{context} {text}".strip(), add_special_tokens=False)
    scores = token_scores(network, [tokenizer.bos_token_id, *ids, tokenizer.eos_token_id])
    return scores[len(before) :].sum().item()


def score(feature, texts):
    return feature.score(NBest.from_lists([texts]))["causal"]


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_equals_one_sentence_at_a_time(tiny, plain, name):
    """Each boundary counts once, though this tokenizer would add its own."""
    expected = [alone(plain(tiny(name), "CausalLM"), text) for text in TEXTS]
    feature = Causal(tiny(name), raw=True)
    assert score(feature, TEXTS) == pytest.approx(expected, abs=1e-3)
    assert feature.model.head.direct == (name != "scaled")
    assert (feature.model.reach > 0) == (name not in ("alibi", "recurrent"))
    assert feature.model.by_ancestors == (feature.model.reach > 0)


@pytest.mark.parametrize("name", ["gpt2", "llama", "sliding"])
def test_a_tree_in_a_mask_gives_the_same(tiny, name):
    """As on a GPU."""
    feature = Causal(tiny(name), raw=True)
    expected = score(feature, TEXTS)
    feature.model.by_ancestors = False
    assert score(feature, TEXTS) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["gpt2", "alibi"])
@pytest.mark.parametrize("batch_tokens", [1, 5000])
def test_batch_size_and_order_change_nothing(tiny, plain, name, batch_tokens):
    draw = random.Random(1)
    texts = [" ".join(draw.choices(["a", "cat", "sat"], k=draw.randrange(16))) for _ in range(150)]
    feature = Causal(tiny(name), raw=True, batch_tokens=batch_tokens)
    scores = score(feature, texts)
    expected = [alone(plain(tiny(name), "CausalLM"), text) for text in texts]
    assert scores == pytest.approx(expected, abs=1e-3)
    assert score(feature, texts[:40:-1]) == pytest.approx(scores[:40:-1], abs=1e-3)


def test_an_empty_text_gets_the_probability_of_ending_at_once(tiny, plain):
    network, _ = plain(tiny("gpt2"), "CausalLM")
    assert score(Causal(tiny("gpt2")), [""]) == pytest.approx(token_scores(network, [1, 2]))
    assert score(Causal(tiny("gpt2"), end=False), [""]).tolist() == [0]


def test_a_long_text_is_scored_in_overlapping_windows(tiny, plain):
    network, tokenizer = plain(tiny("gpt2"), "CausalLM")
    ids = tokenizer.encode("abcdefghijklmn")
    assert len(ids) == 16
    parts = [(ids[:9], 0), (ids[5:14], 3), (ids[10:], 3)]
    expected = sum(token_scores(network, part)[skip:].sum().item() for part, skip in parts)
    feature = Causal(tiny("gpt2"), raw=True, window=8)
    assert score(feature, ["abcdefghijklmn", "a"])[0] == pytest.approx(expected, abs=1e-3)
    assert np.isfinite(score(Causal(tiny("gpt2")), ["a cat " * 800])).all()


@pytest.mark.parametrize("name", ["llama", "alibi"])
def test_context_is_read_but_not_scored(tiny, plain, name):
    nbest = NBest.from_lists([["I like it", "I"], ["a cat", "", "a mat"], ["on"]])
    contexts = ["", "", "I like it", "I like it", "I like it", "I like it a cat"]
    loaded = plain(tiny(name), "CausalLM")
    expected = [alone(loaded, *pair) for pair in zip(nbest.texts, contexts, strict=True)]
    scores = Causal(tiny(name), raw=True, previous=2).score(nbest)["causal"]
    assert scores == pytest.approx(expected, abs=1e-3)


def test_a_context_longer_than_a_batch_is_read_once_for_a_stride(tiny, plain):
    nbest = NBest.from_lists([[f"a cat {n} sat on", f"a cat {n} sat"] for n in range(20)])
    feature, read = Causal(tiny("llama"), raw=True, previous=19, stride=20, batch_tokens=16), []
    embeddings = feature.model.model.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, given: read.append(given[0].numel()))
    scores, loaded = feature.score(nbest)["causal"], plain(tiny("llama"), "CausalLM")
    expected = alone(loaded, nbest.texts[-1], " ".join(nbest.texts[:-2:2]))
    assert scores[-1] == pytest.approx(expected, abs=1e-3)
    assert sum(read) < len(loaded[1].encode(" ".join(nbest.texts[::2])))


def test_a_long_context_keeps_its_end(tiny, plain):
    nbest = replace(NBest.from_lists([["it"]]), context=[{"prompt": "I like a cat on the"}])
    scores = Causal(tiny("gpt2"), raw=True, context="prompt", window=8).score(nbest)["causal"]
    expected = alone(plain(tiny("gpt2"), "CausalLM"), "it", "a cat on the")
    assert scores == pytest.approx([expected], abs=1e-3)


def test_the_model_reads_natural_text(tiny, plain):
    expected = alone(plain(tiny("gpt2"), "CausalLM"), "I don't know.")
    assert score(Causal(tiny("gpt2")), ["i don 't know ."]) == pytest.approx([expected], abs=1e-3)


def test_special_strings_stay_text(tiny):
    _, [span] = Causal(tiny("llama")).model.spans(["a </s> <s><pad>"], [""])
    assert [token for token in span.tokens if token < 5] == [1, 2]


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=8), min_size=1), st.integers(7, 20)
)
def test_rows_own_each_inner_node_once_and_show_it_its_prefix(texts, longest):
    tree, prefixes = Tree([Span(tuple(text), 1) for text in texts]), []
    for row in tree.rows(longest):
        assert len(row.nodes) <= longest
        for seen in tree.sees(row.nodes[None])[0, row.repeated :]:
            prefixes.append(tuple(tree.trie.token[row.nodes[seen]]))
    assert sorted(prefixes) == sorted({tuple(t[:n]) for t in texts for n in range(1, len(t))})


@pytest.mark.download
def test_distilgpt2(plain):
    name = "distilbert/distilgpt2"
    feature = Causal(name)
    assert feature.model.reach == 1024 and feature.model.head.direct
    scores = score(feature, ["i don 't know .", "i know don 't .", "i don 't", ""])
    texts = ["I don't know.", "I know don't.", "I don't", ""]
    assert scores == pytest.approx([alone(plain(name, "CausalLM"), t) for t in texts], abs=1e-3)
    assert scores[0] > max(scores[1:3])
    _, [span] = feature.model.spans(["a <|endoftext|>"], [""])
    assert span.tokens.count(feature.model.model.tokenizer.eos_token_id) == 2


@pytest.mark.parametrize("name", ["gpt2", "alibi"])
@pytest.mark.parametrize("options", [{}, {"raw": True, "end": False}, {"context": "prompt"}])
def test_steps_add_up_to_the_score(tiny, name, options):
    nbest = NBest.from_lists([["i like it", "", "the cat did n't sit"], ["i like a cat"]])
    prompts = [{"prompt": "the cat"}, {"prompt": ""}]
    nbest = replace(nbest, context=prompts, form=Form("lower", "none"))
    feature = Causal(tiny(name), **options)
    stepped = score_by_steps(feature, "causal", nbest)["causal"]
    assert stepped == pytest.approx(feature.score(nbest)["causal"], abs=1e-3)


def test_steps_go_on_past_the_window(tiny):
    feature, nbest = Causal(tiny("gpt2"), window=8), NBest.from_lists([["the cat sat on it " * 5]])
    stepped = score_by_steps(feature, "causal", nbest)["causal"]
    assert stepped == pytest.approx(feature.score(nbest)["causal"], rel=0.2)

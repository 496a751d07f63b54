from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.lstm_scoring import score_padded
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.nplm import Nplm
from repass.features.rnnlm import Rnnlm
from repass.features.whole_sentence import WholeSentence
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.models.nplm import NplmModel, histories, train_nplm
from repass.models.rnnlm import RnnlmModel, train_rnnlm
from repass.models.whole_sentence.model import WholeSentenceModel
from repass.models.whole_sentence.train import train_whole_sentence

FEATURES = {"forward": Rnnlm, "backward": Rnnlm, "nplm": Nplm}
FEATURES |= dict.fromkeys(["pooled", "bilstm", "plain"], WholeSentence)
WORDS = st.sampled_from(["the", "cat", "sees", "zebra"])
TEXTS = st.lists(st.lists(WORDS, max_size=5).map(" ".join), min_size=1, max_size=8)


def scores(feature, texts):
    return next(iter(feature.score(NBest.from_lists([texts])).values()))


@pytest.mark.parametrize("name", FEATURES)
def test_each_model_prefers_the_grammatical_sentence(models, name):
    texts = ["the cat sees a big dog", "the cat a sees big dog", "the the cat sees a big dog"]
    found = scores(FEATURES[name](models[name]), texts)
    assert found[0] > found[1:].max() + 1


@pytest.mark.parametrize("name", FEATURES)
def test_odd_texts_get_finite_scores_whatever_the_budget_and_order(models, name):
    texts = ["", "the cat", "zebra 斑马", "the cat sees " * 200, "the cat", "<s> the cat </s>"]
    feature = FEATURES[name](models[name])
    together = scores(feature, texts)
    assert np.isfinite(together).all()
    assert together[1] == together[4] == together[5]
    assert feature.figures == {"oov_rate": 2 / 608}
    assert (feature.needs.form.case, feature.needs.text_only) == ("lower", True)
    apart = scores(FEATURES[name](models[name], batch_tokens=1), texts[::-1])
    assert apart[::-1] == pytest.approx(together, abs=1e-3)


@pytest.mark.parametrize("name", ["forward", "backward"])
@settings(max_examples=20)
@given(texts=TEXTS, budget=st.integers(1, 20))
def test_the_trie_equals_padded_batches(models, name, texts, budget):
    model = RnnlmModel(models[name])
    expected = score_padded(model, *model.encode(texts))
    assert model.score_ids(*model.encode(texts), budget) == pytest.approx(expected, abs=1e-4)


def read_alone(network, ids):
    """A whole-sentence network's score, by torch's own LSTM."""
    total = network.bias
    for lstm, output, way in zip(network.lstms, network.output, (1, -1), strict=False):
        values = lstm(network.embedding(np.pad(ids[::way], 1)))[0] @ output * network.scale
        pooled = values.sum() if network.length_term else values.mean()
        total = total + (pooled if network.pooled else values[-1])
    return total.item()


@pytest.mark.parametrize("name", ["pooled", "bilstm", "plain"])
@settings(max_examples=20)
@given(texts=TEXTS, budget=st.integers(1, 20))
def test_the_trie_equals_each_sentence_read_alone(models, name, texts, budget):
    model = WholeSentenceModel(models[name])
    expected = [read_alone(model.network, model.encode([text])[0]) for text in texts]
    assert model.network(*model.encode(texts)).tolist() == pytest.approx(expected, abs=1e-4)
    assert model.network.score(*model.encode(texts), budget) == pytest.approx(expected, abs=1e-4)


def test_markers_are_dropped_in_upper_case_too(models):
    marked, plain = scores(Rnnlm(models["forward"], case="upper"), ["<S> THE </S>", "THE"])
    assert marked == plain


def test_more_nodes_than_one_softmax_takes(models):
    model = RnnlmModel(models["forward"])
    ids = np.random.default_rng(0).integers(1, len(model.vocabulary), 3000, np.int32)
    offsets = np.arange(0, 3001, 10)
    expected = score_padded(model, ids, offsets)
    assert model.score_ids(ids, offsets) == pytest.approx(expected, abs=1e-3)


def test_histories_stop_at_the_sentence_start():
    contexts, words, offsets = histories(np.array([5, 6, 7], np.int32), np.array([0, 2, 2, 3]), 4)
    assert contexts.tolist() == [[0, 0, 0], [0, 0, 5], [0, 5, 6], [0, 0, 0], [0, 0, 0], [0, 0, 7]]
    assert (words.tolist(), offsets.tolist()) == ([5, 6, 0, 0, 7, 0], [0, 3, 4, 6])


def test_unknown_words_share_one_probability(models):
    model = NplmModel(models["nplm"])
    whole = model.score_ids(*model.encode(["the <unk>"]))[0]
    # yak, gnu and emu were left out, and there is one more share for words never seen.
    assert model.score(["the yak", "the zebra"]).log_probs == pytest.approx(whole - np.log(4))


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_samples_come_as_often_as_their_scores_say(models, name):
    model = RnnlmModel(models[name])
    ids, offsets = model.sample(20_000, 5, seed=1)
    assert np.diff(offsets).max() == 5
    top, count = Counter(tuple(ids[a:b]) for a, b in pairwise(offsets)).most_common(1)[0]
    expected = 20_000 * np.exp(model.score_ids(np.array(top), np.array([0, len(top)]))[0])
    assert abs(count - expected) < 5 * expected**0.5


def test_a_line_longer_than_a_batch_is_trained_on(write, tmp_path):
    text = write("t", "".join(f"{'a b ' * n}\n" for n in (300, 301, 302)))
    train_rnnlm(text, output=tmp_path / "m", embedding=8, hidden=8, epochs=6, rate=0.1)
    good, bad = RnnlmModel(tmp_path / "m").score(["a b " * 9, "a a b b " * 4 + "a b"]).log_probs
    assert good > bad + 5


def test_wrong_or_damaged_models_are_refused(models, write, tmp_path):
    with pytest.raises(RepassError, match="kind 'nplm', where 'rnnlm' is needed"):
        Rnnlm(models["nplm"])
    whole = models["forward"].read_bytes()
    stored = load_model(models["forward"], "rnnlm")
    header = {**stored.header, "settings": stored.header["settings"] | {"hidden": 7}}
    save_model(tmp_path / "misshapen", ModelFile("rnnlm", header, stored.arrays))
    flipped = write("flipped", whole[:-1] + bytes([whole[-1] ^ 1]))
    for path in write("cut", whole[:-100]), flipped, tmp_path / "misshapen":
        with pytest.raises(RepassError, match="damaged"):
            Rnnlm(path)


@pytest.mark.parametrize(
    ("train", "options", "cause"),
    [
        (train_rnnlm, {"hidden": 0}, "hidden is 0"),
        (train_rnnlm, {"dropout": 1.0}, "dropout is 1.0"),
        (train_rnnlm, {"rate": float("nan")}, "rate is nan"),
        (train_rnnlm, {"patience": 0}, "patience is 0"),
        (train_nplm, {"order": 1}, "order is 1"),
        (train_nplm, {"epochs": 0}, "epochs is 0"),
        (train_whole_sentence, {"samples": -1}, "samples is -1"),
        (train_whole_sentence, {"noise": "lstm"}, "noise_model"),
    ],
)
def test_bad_options_are_refused(text, tmp_path, train, options, cause):
    with pytest.raises(RepassError, match=cause):
        train(text, output=tmp_path / "m", **options)


def test_the_shared_options_are_checked_as_parameters(repass, text):
    flags = "train", "nplm", "--text", text, "-o", "model"
    assert "'hidden' cannot be 'wide'" in repass(*flags, "--hidden", "wide", status=2).err
    assert "Did you mean 'min_count'" in repass(*flags, "--min-cont", "1", status=2).err

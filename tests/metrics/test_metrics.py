"""What holds for every metric, and the cases that the reference tools do not cover."""

import importlib.util
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.arrays import group_softmax
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.bleu import Bleu
from repass.metrics.chrf import Chrf
from repass.metrics.resolve import make_metric
from repass.metrics.ter import Ter
from repass.metrics.wer import Cer, Wer

every_metric = pytest.mark.parametrize("metric", [Bleu(), Chrf(), Ter(), Wer(), Cer()], ids=type)
text = st.lists(st.sampled_from(["a", "b", "A", "ab.", "中"]), max_size=12).map(" ".join)
lists = st.lists(st.lists(text, min_size=1, max_size=5), min_size=1, max_size=3)


def some_posterior(nbest):
    return group_softmax(np.sin(np.arange(len(nbest.texts))), nbest.offsets)


@every_metric
def test_subword_marks_are_merged(metric):
    marked = NBest.from_lists([["the ca@@ t sat do@@ wn", "the cat s@@ at"]])
    merged = NBest.from_lists([["the cat sat down", "the cat sat"]])
    references, posterior = [["the cat sat down"]], some_posterior(marked)
    assert (metric.counts(marked, references) == metric.counts(merged, references)).all()
    assert metric.expected_score(marked, posterior) == pytest.approx(
        metric.expected_score(merged, posterior)
    )


@pytest.mark.parametrize("name", ["bleu", "chrf", "ter", "wer", "cer", "wer,normalize=quotes"])
@pytest.mark.parametrize(
    ("references", "message"),
    [
        ([["a"]], "references for 1 segments, but hypotheses for 2"),
        ([["a"], []], "segment '1' has no reference"),
        (["a", "b"], "not one string"),
    ],
)
def test_unfit_references_are_refused(name, references, message):
    with pytest.raises(RepassError, match=message):
        make_metric(name).counts(NBest.from_lists([["a"], ["b"]]), references)


@every_metric
@pytest.mark.filterwarnings("error")
def test_scores_keep_their_shape_and_stay_finite(metric):
    counts = metric.counts(NBest.from_lists([["", "x"], ["", "a"]]), [[""], ["a b"]])
    nudged = counts[:, None] + np.array([0, 1e-4, -1e-4, 0.5])[:, None]
    for score in (metric.score, metric.sentence_score):
        assert score(nudged).shape == (4, 4)
        assert np.isfinite(score(nudged)).all()
        assert score(counts[3]).shape == ()
        assert score(counts[:0]).shape == (0,)


@every_metric
def test_scores_are_continuous_in_expected_counts(metric):
    nbest = NBest.from_lists([["", "a", "x a y b z", "a b c d e", "a b c d e f g"]])
    counts = metric.counts(nbest, [["a b c d e"]])
    share = np.linspace(0, 1, 5001)[:, None, None]
    path = (1 - share) * counts[:-1] + share * counts[1:]
    for score in (metric.score, metric.sentence_score):
        assert abs(np.diff(score(path), axis=0)).max() < 0.5


@every_metric
def test_a_metric_can_be_sent_to_another_process(metric):
    nbest, references = NBest.from_lists([["A b, c"]]), [["a b c."]]
    counts = metric.counts(nbest, references)
    assert (pickle.loads(pickle.dumps(metric)).counts(nbest, references) == counts).all()


def test_a_metric_with_no_name_is_called_after_its_class():
    class Brevity(Metric):
        counts = score = None

    assert Brevity().signature([["a"]]) == "brevity"


def test_silence_and_dropped_utterances_count():
    counts = Wer().counts(NBest.from_lists([[""], ["x"]]), [["a b"], [""]])
    assert Wer().score(counts.sum(axis=0)) == 150


def test_a_segment_of_ten_thousand_words():
    words = [f"w{n}" for n in range(10_000)]
    nbest = NBest.from_lists([[" ".join(["x", *words[:5000], *words[5001:]])]])
    references = [[" ".join(words)]]
    assert Wer().counts(nbest, references).tolist() == [[2, 10_000]]
    assert Ter().counts(nbest, references).tolist() == [[2, 10_000]]
    assert Cer().counts(nbest, references)[0, 0] == len("x ") + len("w5000 ")


def test_signatures_name_every_setting():
    one, varied = [["a"], ["b"]], [["a"], ["b", "c"]]
    assert Bleu().signature(one) == "bleu|nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp"
    assert Bleu(order=2).signature(one).endswith("|order:2")
    assert Chrf(beta=1).signature(one).endswith("|beta:1")
    assert Wer().signature(one) == "wer|nrefs:1|case:mixed|normalize:none"
    assert Cer(lowercase=True).signature(varied) == "cer|nrefs:var|case:lc|normalize:none"


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (Bleu, {"tokenize": "13"}, "Did you mean '13a'"),
        (Bleu, {"tokenize": "flores200"}, "downloads a model"),
        (Bleu, {"order": 0}, "1 or more"),
        (Chrf, {"char_order": 0}, "1 or more"),
        (Chrf, {"beta": float("nan")}, "0 or more"),
    ],
)
def test_bad_options_are_refused(kind, options, message):
    with pytest.raises(RepassError, match=message):
        kind(**options)


@pytest.mark.skipif(importlib.util.find_spec("MeCab") is not None, reason="MeCab is installed")
def test_a_missing_tokeniser_gets_its_install_line():
    with pytest.raises(RepassError, match=r"pip install 'sacrebleu\[ja\]'"):
        Bleu("ja-mecab")


def test_only_what_is_used_is_imported():
    script = """
import sys
from repass.data.nbest import NBest
from repass.metrics.wer import Wer
Wer().counts(NBest.from_lists([["a."]]), [["a"]])
assert not {"numba", "sacrebleu", "torch"} & set(sys.modules)
from repass.metrics.bleu import Bleu
Bleu("none").counts(NBest.from_lists([["a."]]), [["a"]])
assert not {"sacrebleu", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("metric", [Bleu(), Bleu("char", True), Chrf(), Chrf(4, 2, 1, True)])
@given(lists=lists)
def test_pairwise_consensus_equals_the_plain_version(metric, lists):
    nbest = NBest.from_lists(lists)
    posterior = some_posterior(nbest)
    plain = Metric.expected_score(metric, nbest, posterior)
    assert metric.expected_score(nbest, posterior) == pytest.approx(plain)


@pytest.mark.parametrize("metric", [Bleu(), Chrf()])
def test_consensus_of_a_list_that_takes_several_blocks(metric):
    rng = np.random.default_rng(1)
    nbest = NBest.from_lists([["a"], [" ".join(rng.choice([*"abcde"], 9)) for _ in range(150)]])
    posterior = some_posterior(nbest)
    plain = Metric.expected_score(metric, nbest, posterior)
    assert metric.expected_score(nbest, posterior) == pytest.approx(plain)


@pytest.mark.parametrize("kind", [Wer, Cer])
@given(lists=lists)
def test_consensus_of_an_error_rate_is_the_rate_of_expected_counts(kind, lists):
    nbest = NBest.from_lists(lists)
    posterior = some_posterior(nbest)

    def expected_count(column):
        metric = kind()
        metric.sentence_score = lambda counts: counts[:, column]
        return Metric.expected_score(metric, nbest, posterior)

    rate = 100 * expected_count(0) / np.maximum(expected_count(1), 1)
    assert kind().expected_score(nbest, posterior) == pytest.approx(rate)


def test_an_unlikely_empty_rival_does_not_decide_the_consensus():
    nbest = NBest.from_lists([["a b c d e f g h i j", ""]])
    assert Wer().expected_score(nbest, np.array([0.8, 0.2])) == pytest.approx([25, 100])


@pytest.mark.parametrize(
    "name", ["bleu", "chrf", "ter", "wer", "cer", "mer", "figures", "nist", "ibm-bleu", "meteor"]
)
def test_consensus_refuses_a_list_that_is_too_deep(name):
    nbest = NBest.from_lists([["a"] * 20_001])
    with pytest.raises(RepassError, match=f"20,001 hypotheses, but consensus by {name.upper()}"):
        make_metric(name).expected_score(nbest, np.ones(20_001))

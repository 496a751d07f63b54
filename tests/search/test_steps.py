"""Along a text, each feature's steps add up to its `score`."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from repass.data.alignment import Links
from repass.data.arrays import offsets_of
from repass.errors import RepassError
from repass.features.apply import score_by_steps, score_columns
from repass.features.base import can_step
from repass.features.ngram import Ngram
from repass.features.term_steps import TermSteps
from repass.models.ngram.kenlm_binary import KenlmBinary
from repass.models.parallel import pair_with_source
from tests.search.toy import Repeats, listed

TEXTS = ["a red cat hat", "", "zebu", "the the red hat a red cat the cat cat zebu a hat red", "red"]


def assert_steps_add_up(feature, nbest):
    whole, stepped = score_columns(feature, "f", nbest), score_by_steps(feature, "f", nbest)
    main, *others = whole
    assert np.ptp(whole[main]) > 0
    total = stepped.pop("f", 0) + stepped.pop(main, 0)
    assert total == pytest.approx(whole[main], abs=1e-4)
    for key in stepped:
        assert key in others and stepped[key] == pytest.approx(whole[key])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("ngram", {"order": 1}),
        ("ngram", {"order": 4}),
        ("rnnlm", {}),
        ("rnnlm", {"layers": 2}),
        ("nplm", {"order": 3}),
        ("length", {}),
        ("length", {"unit": "characters"}),
        ("terms", {}),
        ("discriminative", {"order": 1}),
        ("discriminative", {"order": 3, "context": "prompt"}),
    ],
)
def test_steps_add_up_to_the_score(feature, kind, options):
    own = feature(kind, **options)
    assert can_step(own)
    assert_steps_add_up(own, listed(TEXTS))


@pytest.mark.skipif(not shutil.which("build_binary"), reason="build_binary is not installed")
def test_a_kenlm_binary_steps_as_its_arpa(feature, tmp_path):
    pytest.importorskip("kenlm")
    arpa = feature("ngram", order=4)
    subprocess.run(["build_binary", arpa.path, tmp_path / "x"], check=True, capture_output=True)
    assert_steps_add_up(binary := Ngram(tmp_path / "x"), listed(TEXTS))
    assert binary.prefixes(0).columns[""] == pytest.approx(arpa.prefixes(0).columns[""])


def test_the_kenlm_module_steps_also_without_a_list_of_words(feature, monkeypatch):
    pytest.importorskip("kenlm")
    arpa = feature("ngram", order=4).path
    monkeypatch.setattr("repass.features.ngram.load_scorer", KenlmBinary)
    assert_steps_add_up(own := Ngram(arpa), listed(TEXTS))
    assert not own.prefixes(0).columns[""].any()


def test_a_joint_model_steps_as_it_scores_the_same_links(feature):
    joint, nbest, pairs = feature("nnjm", context="left"), listed([t for t in TEXTS if t]), []
    for text in nbest.texts:
        states = joint.start(nbest)
        for place, word in enumerate(text.split()):
            states = joint.step(states, [word])[1]
            pairs.append((states[0].link, place))
    aligner = joint._model.aligner
    first = aligner.numbered(
        pair_with_source(nbest.take([0]), aligner.source.form, with_links=False)
    )
    whole = aligner.target.model.align(first.source, first.target)[0]
    assert (whole >= 0).sum() > 1 and all(own in (-1, pairs[at][0]) for at, own in enumerate(whole))
    links = Links(offsets_of([len(text.split()) for text in nbest.texts]), np.array(pairs, "i4"))
    assert_steps_add_up(joint, replace(nbest, links=links))


def test_a_model_that_reads_later_words_does_not_step(feature):
    assert not can_step(feature("rnnlm", direction="backward"))
    assert not can_step(feature("nnjm"))


def test_a_term_earns_an_advance_that_is_taken_back():
    terms = TermSteps(["New York (sounds like: noo yawk)"])
    (first,), begun = terms.step(terms.start(listed([""])), ["NEW"])
    assert first == pytest.approx(3 / 7)
    assert terms.end(begun) == terms.step(begun, ["cat"])[0] == [-first]


def test_in_biasing_each_use_counts_and_a_short_term_less():
    terms = TermSteps(["New Jersey", "Al"], biasing=True)
    texts = listed(["new jersey new new jersey", "al"])
    assert score_by_steps(terms, "f", texts)["f"] == pytest.approx([2, 0.25])


def test_a_feature_with_only_steps_scores_a_list():
    nbest = listed(["a a a the", "", "a cat"])
    assert score_columns(Repeats(), "mine", nbest)["mine"].tolist() == [-3, 0, 0]


@pytest.mark.parametrize(
    ("method", "returned", "part"),
    [
        ("start", None, "a list of 1 states"),
        ("step", [0], "must give a pair"),
        ("step", ([0], []), "a list of 1 states"),
        ("end", ["x"], "must give 1 numbers"),
    ],
)
def test_a_wrong_answer_is_explained(method, returned, part):
    faulty = type("Faulty", (Repeats,), {method: lambda *_: returned})
    with pytest.raises(RepassError, match=part):
        score_columns(faulty(), "mine", listed(["a"]))

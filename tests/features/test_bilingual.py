"""The features that read the source, on a word-for-word translation task."""

import random
from dataclasses import replace

import numpy as np
import pytest

from repass.data.alignment import parse_links
from repass.data.files import write_lines
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.aligner import AlignerScore
from repass.features.nnjm import Nnjm
from repass.models.aligner.train import train_aligner
from repass.models.nnjm.train import train_nnjm

SMALL = {"embedding": 16, "hidden": 48, "window": 3, "rate": 0.02, "epochs": 6}


def sentences(count, seed):
    rng = random.Random(seed)
    return [rng.sample(range(15), rng.randint(3, 7)) for _ in range(count)]


def spell(side, words):
    return " ".join(f"{side}{word}" for word in words)


def translate(words):
    """The first two words change places."""
    return spell("t", [words[1], words[0], *words[2:]])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, corpus = tmp_path_factory.mktemp("task"), sentences(600, 1)
    write_lines(folder / "source", (spell("s", words) for words in corpus))
    write_lines(folder / "target", map(translate, corpus))
    links = folder / "links"
    train_aligner(folder / "target", source=folder / "source", output=folder / "ibm", links=links)
    return folder


def train(folder, name, **options):
    train_nnjm(folder / "target", source=folder / "source", output=folder / name, **SMALL | options)
    return folder / name


@pytest.fixture(scope="module")
def model(folder):
    return train(folder, "default")


@pytest.fixture(scope="module")
def lists():
    """New sentences, each with its translation and then one with a wrong last word."""
    corpus = sentences(100, 2)
    wrong = [[*words[:-1], min(set(range(15)) - set(words))] for words in corpus]
    hypotheses = [[translate(a), translate(b)] for a, b in zip(corpus, wrong, strict=True)]
    return NBest.from_lists(hypotheses, source=[spell("s", words) for words in corpus])


def accuracy(scores):
    return np.mean(scores[::2] > scores[1::2])


def test_the_aligner_prefers_the_translation_both_ways(folder, lists):
    columns = AlignerScore(folder / "ibm").score(lists)
    assert list(columns) == ["aligner", "reverse"]
    assert accuracy(columns["aligner"]) == accuracy(columns["reverse"]) == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"direction": "target-to-source"}, {"context": "left", "affiliation": "right"}],
)
def test_a_joint_model_learns_to_translate(folder, lists, options):
    scores = Nnjm(train(folder, "variant", **options)).score(lists)["nnjm"]
    assert accuracy(scores) > 0.95
    assert scores[::2].mean() > -3  # a blind guess gives about -16


def test_the_seed_and_the_links_decide_the_model(folder, model):
    assert train(folder, "same", align=folder / "links").read_bytes() == model.read_bytes()
    write_lines(folder / "poor", ["0-0"] * 600)
    assert train(folder, "other", align=folder / "poor").read_bytes() != model.read_bytes()
    assert train(folder, "other", seed=2).read_bytes() != model.read_bytes()


def test_a_self_normalized_model_can_skip_the_softmax(folder, model, lists):
    path = train(folder, "normalised", self_normalization=0.5)
    exact, quick = (Nnjm(path, normalize=on).score(lists)["nnjm"] for on in (True, False))
    assert 0 < np.abs(exact - quick)[::2].mean() < 1
    with pytest.raises(RepassError, match="needs a self-normalised model"):
        Nnjm(model, normalize=False)


@pytest.mark.parametrize("direction", ["source-to-target", "target-to-source"])
def test_scores_are_finite_and_ignore_order_and_budget(folder, direction):
    path = train(folder, "brief", direction=direction, epochs=1)
    sources = ["s1 s2 s3", "", "new s4"]
    hypotheses = [["t2 t1 t3", "", "t2 t1 t3", "t1 " * 400], ["", "t1"], ["neu t4"]]
    nbest = NBest.from_lists(hypotheses, source=sources)
    backwards = NBest.from_lists([group[::-1] for group in hypotheses[::-1]], source=sources[::-1])
    scores = Nnjm(path).score(nbest)["nnjm"]
    assert np.isfinite(scores).all()
    assert Nnjm(path, batch_tokens=1).score(backwards)["nnjm"][::-1] == pytest.approx(
        scores, abs=1e-3
    )


def test_a_lists_links_are_used_where_there_are_any(model):
    bare = NBest.from_lists([["t2 t1 t3"] * 3], source=["s1 s2 s3"])
    linked = replace(bare, links=parse_links(["0-0 1-1 2-2", "", "1-0 0-1 2-2"], "-"))
    aligned = Nnjm(model).score(bare)["nnjm"]
    wrong, *others = Nnjm(model).score(linked)["nnjm"]
    assert wrong < aligned[0] - 1
    assert others == pytest.approx(aligned[1:], abs=1e-4)
    assert Nnjm(model, realign=True).score(linked)["nnjm"] == pytest.approx(aligned)
    with pytest.raises(RepassError, match="another segmentation"):
        Nnjm(model).score(replace(bare, links=parse_links(["0-0", "5-0", ""], "-")))


def test_the_source_is_converted_and_unknown_words_are_reported(model, caplog):
    feature = Nnjm(model)
    upper, lower = (
        feature.score(NBest.from_lists([["t2 t1 t3 t4"]], source=[source]))["nnjm"]
        for source in ("S1 S2 S3 NEW", "s1 s2 s3 new")
    )
    assert upper == lower
    assert feature.needs.form.case == "lower"
    assert feature.figures == {"oov_rate": 0, "source_oov_rate": 0.25}
    rate = feature.figures["source_oov_rate"]
    rate.report(rate.count, rate.total)
    assert "source side: 25.0%" in caplog.text


def test_wrong_and_damaged_models_are_refused(folder, model, write):
    with pytest.raises(RepassError, match="kind 'aligner', where 'nnjm' is needed"):
        Nnjm(folder / "ibm")
    whole = model.read_bytes()
    for content in (whole[:-100], whole[:-100] + b"x" * 100):
        with pytest.raises(RepassError, match="damaged"):
            Nnjm(write("broken", content))


@pytest.mark.parametrize("option", ["hidden", "dropout", "self_normalization", "epochs"])
def test_negative_options_are_refused(folder, option):
    with pytest.raises(RepassError, match=f"{option} is -1"):
        train(folder, "never", **{option: -1})

"""Tuned and learned votes, on made-up systems whose faults are known."""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from repass.combine.base import Fitted
from repass.combine.network.labels import label_arcs
from repass.combine.network.method import Network
from repass.combine.votes import gather_votes
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.weights import Weights
from repass.errors import RepassError
from repass.metrics.bleu import Bleu
from repass.metrics.wer import Wer
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.models.ngram.train import train_ngram
from repass.tuning.dev_set import DevSet

WORDS = [f"{a}{b}" for a in "bdfgk" for b in "aeiou"]


def make_set(seed, size, systems, names="abc"):
    """`systems` turns a right word into each system's word."""
    rng = random.Random(seed)
    truths = [rng.sample(WORDS, 8) for _ in range(size)]
    heard = [list(zip(*(systems(word, rng) for word in truth), strict=True)) for truth in truths]
    lists = {
        name: NBest.from_lists([[" ".join(each["abcd".index(name)])] for each in heard])
        for name in names
    }
    votes = replace(gather_votes(pool(lists)), trust=np.ones(len(lists)))
    return votes, DevSet([[" ".join(truth)] for truth in truths], Wer())


def two_err_alike(word, rng):
    wrong = rng.choice(WORDS) if rng.random() < 0.2 else word
    return word, wrong, wrong, word


def each_has_a_blind_spot(word, rng):
    """No weights can help: only `a` hears "ba", only `b` hears "de", and some words none does."""
    if rng.random() < 0.05:
        return ("hm",) * 3
    special = {"ba": ("ba", "pa", "pa"), "de": ("te", "de", "te"), "fi": ("vi", "vi", "fi")}
    return special.get(word) or [rng.choice(WORDS) if rng.random() < 0.1 else word for _ in "abc"]


def fit(network, votes, dev_set):
    return network.fit(network.prepare(votes), dev_set)


def run(network, votes, fitted):
    return network.run(network.prepare(votes), fitted)


@pytest.fixture(scope="module")
def learned():
    return fit(Network(vote="learned"), *make_set(0, 300, each_has_a_blind_spot))


def test_the_right_arcs():
    texts = {"a": "a x c uh e", "b": "a b c f", "c": "a b c g"}
    nets = Network().prepare(
        gather_votes(pool({n: NBest.from_lists([[t]]) for n, t in texts.items()}))
    )
    right = label_arcs(nets, [["so a b c ef"]]).right
    names = [*nets.words.key_names, "GAP"]
    assert [names[key] for key in nets.arcs.keys[right]] == ["a", "b", "c", "GAP"]


def test_tuned_weights_follow_a_system_by_name():
    fitted = fit(Network(), *make_set(0, 60, two_err_alike))
    assert "voter" not in fitted.weights  # too small a set to learn from
    votes, dev_set = make_set(1, 60, two_err_alike, "cab")
    assert dev_set.score(run(Network(), votes, None)) > 15
    assert dev_set.score(run(Network(), votes, fitted)) == 0
    with pytest.raises(RepassError, match=r"tuned for a, b, c, not .*d"):
        run(Network(), make_set(1, 5, two_err_alike, "abd")[0], fitted)


def test_a_language_model_in_another_case_settles_ties(write, tmp_path):
    def one_errs(word, rng):
        return rng.choice([(word, word), (word, f"{word}z"), (f"{word}zz", word)])

    train_ngram(write("text", " ".join(WORDS).upper() + "\n"), output=tmp_path / "lm", order=2)
    network = Network(lm=tmp_path / "lm")
    fitted = fit(network, *make_set(0, 40, one_errs, "ab"))
    votes, dev_set = make_set(1, 40, one_errs, "ab")
    assert dev_set.score(run(Network(), votes, None)) > 8
    assert dev_set.score(run(network, votes, None)) < 2  # its untuned weight settles ties too
    output = run(network, votes, fitted)
    assert dev_set.score(output) == 0
    assert output.features["network_oov"].tolist() == [
        len(re.findall("z+", t)) for t in output.texts
    ]
    with pytest.raises(RepassError, match="'lm'"):
        run(Network(), votes, fitted)


def test_a_language_model_of_subwords_is_refused(write, tmp_path):
    train_ngram(write("text", "ba@@ de fi@@ go ku\n" * 20), output=tmp_path / "lm", order=2)
    with pytest.raises(RepassError, match="of subwords"):
        Network(lm=tmp_path / "lm")


def test_the_voter_learns_what_weights_cannot(learned):
    votes, dev_set = make_set(1, 200, each_has_a_blind_spot, "bca")
    tuned = fit(Network(vote="tuned"), *make_set(0, 100, each_has_a_blind_spot))
    assert dev_set.score(run(Network(), votes, tuned)) > 14
    assert dev_set.score(run(Network(), votes, learned)) < 8  # 5 cannot be mended


def test_held_out_output_is_no_better_than_that_of_a_new_set():
    def noise(word, rng):
        return rng.sample([word, rng.choice(WORDS)], 2)

    votes, dev_set = make_set(0, 150, noise, "ab")
    fitted = fit(Network(vote="learned"), votes, dev_set)
    assert dev_set.score(run(Network(), votes, fitted)) < 35
    assert dev_set.score(fitted.held_out) > 42


def test_confidences_are_calibrated(learned):
    votes, dev_set = make_set(2, 300, each_has_a_blind_spot)
    output = run(Network(nbest=1), votes, learned)
    sure = np.concatenate([row["confidences"] for row in output.details])
    words = np.concatenate([text.split() for text in output.texts])
    assert sure[words == "hm"].mean() < 0.1
    assert sure.mean() == pytest.approx(1 - dev_set.score(output) / 100, abs=0.015)


def test_the_voter_is_numbers_and_json(learned, tmp_path):
    header = {"numbers": dict(learned.weights), "record": learned.weights.record}
    save_model(tmp_path / "m", ModelFile("m", json.loads(json.dumps(header)), learned.arrays))
    stored = load_model(tmp_path / "m", "m")
    votes = make_set(1, 20, each_has_a_blind_spot)[0]
    first = run(Network(), votes, learned)
    again = run(Network(), votes, Fitted(Weights(**stored.header), stored.arrays))
    assert (again.texts, again.details) == (first.texts, first.details)


@pytest.mark.parametrize("name", ["voter.lefts", "memory.cues", "calibration", "scale"])
def test_a_damaged_voter_is_refused(learned, name):
    damaged = replace(learned, arrays={**learned.arrays, name: learned.arrays[name][1:]})
    with pytest.raises(RepassError, match="damaged"):
        run(Network(), make_set(1, 3, each_has_a_blind_spot)[0], damaged)


@pytest.mark.parametrize("text", ["", "one", "Just  the same."])
def test_the_voter_returns_identical_inputs(learned, text):
    votes = gather_votes(pool({name: NBest.from_lists([[text]]) for name in "abc"}))
    assert run(Network(), votes, learned).texts == (text,)


@pytest.mark.parametrize("vote", ["plain", "tuned", "learned"])
@pytest.mark.parametrize("texts", [("", ""), ("a", "a"), ("a b", "a c")])
@pytest.mark.parametrize("reference", ["", "a b"])
def test_a_dev_set_of_one_segment(vote, texts, reference):
    votes = gather_votes(pool({str(n): NBest.from_lists([[t]]) for n, t in enumerate(texts)}))
    network = Network(vote=vote)
    fitted = fit(network, votes, DevSet([[reference]], Wer()))
    assert run(network, votes, fitted).texts[0] in texts


def test_the_same_seed_gives_the_same_voter_under_any_metric():
    votes, dev_set = make_set(0, 50, two_err_alike)
    dev_set, network = replace(dev_set, metric=Bleu()), Network(vote="learned", reorder=True)
    one, other = fit(network, votes, dev_set), fit(network, votes, dev_set)
    assert dict(one.weights) == dict(other.weights)
    assert all((one.arrays[name] == other.arrays[name]).all() for name in one.arrays)
    assert dev_set.score(one.held_out) > 95


def test_part_of_a_prepared_set_votes_as_in_the_whole():
    network = Network(nbest=1)
    nets = network.prepare(make_set(0, 30, each_has_a_blind_spot)[0])
    whole, part = network.run(nets, None), network.run(nets.take(np.array([3, 4, 17])), None)
    assert part.ids == ("3", "4", "17")
    assert part.texts == tuple(whole.texts[at] for at in (3, 4, 17))

"""What a server needs of every feature: any thread, and the same scores alone as in a batch."""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from repass.data.files import write_lines
from repass.data.form import detect_form
from repass.data.nbest import NBest
from repass.features.apply import score_columns
from repass.models.discriminative import DiscriminativeModel
from repass.plugins.builtin import BUILT_IN
from tests.serving import assert_serves, load

TINY = {"embedding": 8, "hidden": 8, "epochs": 1}
TRAINED = {"ngram": {}, "rnnlm": TINY, "nplm": TINY, "whole-sentence": TINY}
BILINGUAL = {"nnjm": TINY, "aligner": {}, "osm": {}, "reordering": {}, "lexical": {}}
BILINGUAL |= {"sparse-words": {}}
ALIGNED = ("distortion", "untranslated")
PLAIN = ("length", "rank", "consensus", "checks")
OWN_TEST = ("discriminative", "cache", "column", "command", "causal", "masked", "seq2seq")
OWN_TEST += ("terms", "comet", "metricx", "pair", "embedding", "llm")


def spell(side, words):
    return " ".join(f"{side}{word}" for word in words)


@pytest.fixture(scope="module")
def nbest():
    rng = random.Random(1)
    truths = [rng.sample(range(14), rng.randint(1, 7)) for _ in range(24)]
    lists = [
        [spell("e", [w if rng.random() < 0.8 else rng.randrange(16) for w in t]) for _ in range(5)]
        for t in truths
    ]
    source = [spell("f", words) for words in truths]
    source[3], source[4], lists[3][1], lists[5][2] = "猫 狗 f1", "", "猫 e1 e2", ""
    return NBest.from_lists(lists, [[0, -1, -2, -3, -4]] * 24, source=source)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("served"), random.Random(0)
    corpus = [rng.sample(range(12), rng.randint(2, 6)) for _ in range(100)]
    for side in "ef":
        write_lines(folder / side, (spell(side, words) for words in corpus))

    def train(kind):
        options = TRAINED[kind] if kind in TRAINED else BILINGUAL[kind] | {"source": folder / "f"}
        load("trainer", kind)(folder / "e", output=folder / kind, **options)
        return folder / kind

    return train


def test_no_built_in_feature_is_left_out():
    assert {*TRAINED, *BILINGUAL, *ALIGNED, *PLAIN, *OWN_TEST} == set(BUILT_IN["feature"])


@pytest.mark.parametrize("kind", [*TRAINED, *BILINGUAL, *ALIGNED, *PLAIN])
def test_threads_and_batches_change_no_score(train, nbest, kind):
    files = [] if kind in PLAIN else [train("aligner" if kind in ALIGNED else kind)]
    neural = "epochs" in (TRAINED | BILINGUAL).get(kind, ())
    assert_serves(lambda: load("feature", kind)(*files), nbest, 2e-5 if neural else 1e-12)


def test_so_with_a_discriminative_model_and_a_command(nbest, tmp_path):
    DiscriminativeModel({"e1": 1.5, "e2 e3": -2}, 2, (), nbest.form).save(tmp_path / "model")
    assert_serves(lambda: load("feature", "discriminative")(tmp_path / "model"), nbest)
    program = [sys.executable, "-IS", "-c", "for line in open(0): print(len(line))"]
    assert_serves(lambda: load("feature", "command")(program), nbest.take(np.arange(15)))


def test_so_with_terms(nbest, write):
    glossary = Path(write("terms.tsv", "f1\te1\nf2\te2 e3\n"))
    assert_serves(lambda: load("feature", "terms")(glossary), nbest)


def test_features_of_the_whole_list_serve_threads_too(nbest, write):
    numbers = write("numbers", "".join(f"{row}\n" for row in range(len(nbest.texts))))
    assert_serves(lambda: load("feature", "column")(numbers), nbest)
    assert_serves(load("feature", "cache"), nbest, rounding=None)


def test_each_thread_reads_the_figures_of_its_own_call(train):
    feature, both = load("feature", "ngram")(train("ngram")), threading.Barrier(2)

    def rate(text):
        score_columns(feature, "lm", NBest.from_lists([[text]]))
        both.wait(60)
        return feature.figures["oov_rate"]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(rate, ["e1 e2", "e1 x"])) == [0, 0.5]


def test_all_of_a_whole_recording_shows_its_form():
    assert detect_form(["so we said " * 5000 + "Well, Ann did. " * 2000]).case == "mixed"
    assert detect_form(["so , we said . " * 9000]).punctuation == "split"


def test_one_sentence_is_not_taken_for_another_form_than_its_text():
    assert detect_form(["中国 加入 WTO 了"]).case is None
    assert detect_form(["NO WAY OUT"]).case == "upper"
    assert detect_form(["OK"]).case is None
    assert detect_form(["ask mr. smith ."]).punctuation == "split"
    assert detect_form(['"Why?" "So."']).punctuation == "attached"
    assert detect_form(["We won 5-4."]).punctuation == "attached"

import random
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import torch
from rapidfuzz.distance import Levenshtein

from benchmarks import sequence_tasks as tasks
from repass.models.neural.corpus import read_corpus
from repass.models.neural.settings import Options
from repass.models.rnnlm import RnnlmModel
from repass.models.whole_sentence.model import WholeSentenceModel
from repass.models.whole_sentence.ngram import Ngram
from repass.models.whole_sentence.noise import EditNoise, SampledNoise
from repass.models.whole_sentence.settings import BY_SIZE
from repass.models.whole_sentence.train import NoiseContrast, train_whole_sentence


@pytest.fixture(scope="module")
def corpus(text):
    return read_corpus(text, Options())


def sentences(ids, offsets):
    return [ids[start:end].tolist() for start, end in pairwise(offsets)]


@pytest.mark.parametrize("edits", [1, 3])
def test_edit_noise_is_near_its_sentence_and_fresh(corpus, edits):
    noise = EditNoise(Ngram.estimate(corpus, 3), 200, edits)
    ids, offsets = np.array([2, 2, 3, 4, 5, 6], np.int32), np.array([0, 0, 1, 6, 6])
    made = sentences(*noise.make(ids, offsets, 1))
    true = [sentence for sentence in sentences(ids, offsets) for _ in range(200)]
    distances = {Levenshtein.distance(*pair) for pair in zip(true, made, strict=True)}
    assert distances - {0} == set(range(1, edits + 1))
    assert edits > 1 or 0 not in distances
    assert {len(sentence) for sentence in made[400:600]} >= {4, 5, 6}
    assert made == sentences(*noise.make(ids, offsets, 1))
    assert made != sentences(*noise.make(ids, offsets, 2))


def test_substitutes_follow_the_history(corpus):
    number = {word: n for n, word in enumerate(corpus.vocabulary.words, 2)}
    ids = np.array([number["the"], number["cats"], number["dog"]], np.int32)
    noise = EditNoise(Ngram.estimate(corpus, 2), 600, 1, substitutions_only=True)
    made = sentences(*noise.make(ids, np.array([0, 3]), 1))
    new = Counter(last for _, _, last in made if last != number["dog"])
    assert new[number["see"]] > 0.8 * new.total()


@pytest.mark.parametrize(("from_lstm", "with_reference"), [(0, 0), (0, 1), (1, 1)])
def test_the_loss_is_equation_2(corpus, models, from_lstm, with_reference):
    ngram = Ngram.estimate(corpus, 2)
    sampler = RnnlmModel(models["forward"]) if from_lstm else ngram
    noise, settings = SampledNoise(sampler, 3, 20), replace(BY_SIZE[0], samples=3)
    objective = NoiseContrast(corpus, settings, noise, ngram if with_reference else None)
    network = objective.start().eval()
    true = corpus.ids[: corpus.offsets[5]], corpus.offsets[:6]

    def h(ids, offsets):
        scores = network.score(ids, offsets, 100) + with_reference * ngram.score_ids(ids, offsets)
        return 1 / (1 + 3 * np.exp(sampler.score_ids(ids, offsets) - scores))

    expected = np.log(h(*true)).sum() + np.log(1 - h(*noise.make(*true, 7))).sum()
    with torch.no_grad():
        loss, count = objective.loss(network, (np.arange(5), 7))
    assert (-loss.item(), count) == (pytest.approx(expected, rel=1e-4), 20)


def test_noise_from_an_lstm_is_learnt_from(text, models, tmp_path):
    options = {"embedding": 8, "hidden": 8, "epochs": 1, "rate": 0.03, "order": 1}
    train_whole_sentence(text, output=tmp_path / "m", noise_model=models["forward"], **options)
    header = WholeSentenceModel(tmp_path / "m").header
    before, after = (point["held_out"] for point in header["training"]["curve"])
    assert header["settings"]["noise"] == "lstm"
    assert after < 0.95 * before


def test_it_learns_palindromes_that_a_4_gram_cannot(tmp_path):
    options = tasks.SMALL | {"hidden": 32, "batch": 768, "epochs": 8, "rate": 0.02, "order": 1}
    task = tasks.Task(partial(tasks.palindrome, length=6), tasks.is_palindrome, 2500, options)
    ngram, sentence = tasks.Experiment(task, tmp_path).accuracies()
    assert sentence > 90 > ngram


@pytest.mark.parametrize("name", tasks.TASKS)
def test_tasks_keep_their_sets_apart_and_their_imposters_false(name):
    task, rng = replace(tasks.TASKS[name], sentences=1000), random.Random(0)
    training, dev, test = tasks.split(task, rng)
    assert len({*training, *dev, *test}) == len({*training}) + len({*dev}) + len({*test})
    assert all(map(task.is_valid, test))
    false = tasks.imposters(test, "SUB", " ".join(training).split(), task, rng)
    assert not any(map(task.is_valid, false))
    pairs = zip(test, false, strict=True)
    assert {Levenshtein.distance(one.split(), other.split()) for one, other in pairs} == {1}

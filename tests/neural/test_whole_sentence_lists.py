import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from repass.errors import RepassError
from repass.models.neural.settings import Options
from repass.models.whole_sentence.lists import ListContrast, read_lists
from repass.models.whole_sentence.model import WholeSentenceModel
from repass.models.whole_sentence.settings import BY_SIZE
from repass.models.whole_sentence.train import train_whole_sentence

TINY = {"embedding": 8, "hidden": 8, "epochs": 4, "rate": 0.05, "batch": 200}


def segments(scale=1.0, shift=0.0):
    """The recogniser overrates "the", which the references have more often than "a"."""
    rng = random.Random(0)
    for number in range(240):
        noun, article = rng.choice(["cat", "dog", "fox"]), rng.choice(["the", "the", "a"])
        margin = rng.uniform(3, 4) if article == "the" else rng.uniform(0.1, 1)
        hyps = [(f"the {noun}", 0), (f"a {noun}", -margin), (f"a a {noun} yak", -5)]
        hyps = [{"text": t, "score": s * scale + shift} for t, s in hyps[: 2 + number % 2]]
        yield {"id": str(number), "ref": f"{article} {noun}", "hyps": hyps}


@pytest.fixture
def save(write):
    return lambda records: write("lists.jsonl", "".join(f"{json.dumps(r)}\n" for r in records))


def test_it_learns_what_the_first_pass_misses_and_not_what_is_common(repass, save, tmp_path):
    flags = [f"--{name}={value}" for name, value in TINY.items()]
    repass("train", "whole-sentence", "--text", save(segments()), "-o", tmp_path / "m", *flags)
    model = WholeSentenceModel(tmp_path / "m")
    assert model.header["settings"]["noise"] == "lists" and model.reference is None
    common, underrated = model.score(["the cat", "a cat"]).log_probs
    assert underrated > common + 0.2


def test_the_loss_is_that_of_the_best_hypotheses_in_each_list(save):
    tie = {"id": "tie", "ref": "a b", "hyps": [{"text": t} for t in ("", "a", "b", "c c", "a")]}
    for rank, hypothesis in enumerate(tie["hyps"]):
        hypothesis["score"] = -rank
    lists = read_lists(save([tie, *segments()]), None, Options())
    assert lists.best[:5].tolist() == [False, True, True, False, True]
    objective = ListContrast(lists, replace(BY_SIZE[0], dropout=0.0))
    network = objective.start().eval()
    scores = network.score(lists.corpus.ids, lists.corpus.offsets, 100)[lists.sentences]
    mass, expected = np.exp(scores + lists.log_noise), 0.0
    for number in (0, 1, 2):
        rows = slice(*lists.offsets[number : number + 2])
        expected -= np.log(mass[rows][lists.best[rows]].sum() / mass[rows].sum())
    with torch.no_grad():
        loss, count = objective.loss(network, np.arange(3))
    assert (loss.item(), count) == (pytest.approx(expected, rel=1e-4), 3)


def test_the_units_of_the_scores_do_not_matter(save):
    plain = read_lists(save(segments()), None, Options()).log_noise
    scaled = read_lists(save(segments(300, -1e4)), None, Options()).log_noise
    assert plain.min() < -1 and scaled == pytest.approx(plain, abs=1e-3)


def test_an_impossible_score_leaves_the_others_their_scale(save):
    records = list(segments())
    plain = read_lists(save(records), None, Options()).log_noise
    next(r for r in records if r["ref"].startswith("a"))["hyps"][1]["score"] = -5e9
    odd = read_lists(save(records), None, Options()).log_noise
    assert np.median(odd[odd < 0]) == pytest.approx(np.median(plain[plain < 0]), rel=0.5)


def test_lists_without_scores_go_by_rank(save):
    records = [r | {"hyps": [{"text": h["text"]} for h in r["hyps"]]} for r in segments()]
    first, second, third = read_lists(save(records), None, Options()).log_noise[2:5]
    assert first > second > third


def test_moses_lists_with_a_file_of_references(write, save, tmp_path):
    records = list(segments())
    rows = [(r["id"], h["text"], h["score"]) for r in records for h in r["hyps"]]
    nbest = write("nbest", "".join(f"{n} ||| {t} ||| F= {s} ||| {s}\n" for n, t, s in rows))
    ref = write("ref", "".join(f"{r['ref']}\n" for r in records))
    options = TINY | {"epochs": 1, "architecture": "bilstm"}
    train_whole_sentence(nbest, ref=ref, output=tmp_path / "a", **options)
    train_whole_sentence(save(records), output=tmp_path / "b", **options)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_what_cannot_be_learnt_from_is_refused(save, text, tmp_path):
    def refused(cause, path, **options):
        with pytest.raises(RepassError, match=cause):
            train_whole_sentence(path, output=tmp_path / "m", **options)

    refused("needs N-best lists with references", text, noise="lists")
    refused("with references", save({"id": r["id"], "hyps": r["hyps"]} for r in segments()))
    refused("fewer than two lists", save(r | {"hyps": r["hyps"][:1]} for r in segments()))
    refused("samples does not apply", save(segments()), samples=20)
    refused("noise does not apply", save(segments()), noise="edits")

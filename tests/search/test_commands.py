"""Lattices and CTC frames through `rescore`, a pipeline and a bundle."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import repass as api

SLOTS = [["we", "they"], ["see", "like"], ["red", "old"], ["cats", "hats"], ["now", "here"]]
NOISE = ["uh", "um", "er"]
MINE = """
class Fillers:
    def start(self, nbest):
        return [None] * len(nbest)

    def step(self, states, words):
        return [-(word in ("uh", "um", "er")) for word in words], states

    def end(self, states):
        return [0] * len(states)
"""


@pytest.fixture
def truth(write, repass):
    """The test sentences. In a network, the right one is the last of 1,024 paths.
    In half of the dev set it is easier to find."""
    rng = random.Random(0)
    said = [[rng.choice(slot) for slot in SLOTS] for _ in range(130)]

    def turn(at):
        right = -2.0 if at < 20 else -1.1
        scores = [[rng.uniform(-1.5, -1) for _ in NOISE] + [right] for _ in SLOTS]
        slots = [
            {
                "start": float(place),
                "end": place + 0.5,
                "arcs": [{"word": w, "score": s} for w, s in zip([*NOISE, word], own, strict=True)],
            }
            for place, (word, own) in enumerate(zip(said[at], scores, strict=True))
        ]
        known = {"transcription": " ".join(said[at])} if at >= 10 else {}
        return json.dumps({"id": f"u{at}", **known, "cnet": slots}) + "\n"

    write("test.jsonl", "".join(map(turn, range(10))))
    write("dev.jsonl", "".join(map(turn, range(10, 30))))
    write("text.txt", "".join(" ".join(words) + "\n" for words in said[30:]))
    write("mine.py", MINE)
    return [" ".join(words) for words in said[:10]]


def output(work="out"):
    return Path(work, "output/test.txt").read_text().splitlines()


def run(repass, *passes, test='nbest = "test.jsonl"'):
    tables = "".join(f"[[passes]]\nuse = {each}\n" for each in passes)
    Path("p.toml").write_text(f"[sets]\ntest = {{ {test} }}\n{tables}")
    return repass("run", "p.toml", "--work", "out")


def test_rescore_searches_and_keeps_times_also_in_a_bundle(repass, truth):
    command = "rescore test.jsonl --dev dev.jsonl -f lm=ngram,train=text.txt --metric wer"
    for _ in ("anew", "from the cache"):
        repass(*command.split(), "--work", "out")
        assert output() == truth
    first = json.loads(Path("out/output/test.jsonl").read_text().splitlines()[0])["hyps"][0]
    assert (first["starts"], first["durations"]) == ([0, 1, 2, 3, 4], [0.5] * 5)
    repass("export", "out", "-o", "bundle")
    assert repass("apply", "bundle", "test.jsonl").out.splitlines() == truth
    repass("convert", "test.jsonl", "-o", "own.jsonl")
    segment = json.loads(Path("own.jsonl").read_text().splitlines()[3])
    assert api.load("bundle")(segment) == truth[3]


def test_a_user_s_feature_steers_the_search_and_an_edit_of_it_is_seen(repass, truth, write):
    rescore = '"rescore"\nfeatures = ["f=mine.py:Fillers"]\nweights = { score = 1, f = 2 }'
    run(repass, rescore)
    assert output() == truth
    repass("run", "p.toml", "--work", "two", "-j", 2)
    assert output("two") == truth
    write("mine.py", MINE.replace(', "er"', ""))
    run(repass, rescore)
    assert output() == ["er er er er er"] * 10


def test_a_feature_that_cannot_step_ranks_the_paths(repass, truth, write):
    write("whole.py", "def count(text):\n    return -sum(len(w) == 2 for w in text.split())\n")
    rescore = '"rescore"\nfeatures = ["f=whole.py:count"]\nweights = { score = 1, f = 2 }'
    run(repass, f"{rescore}\npaths = 1024")
    assert [line.split()[1:] for line in output()] == [line.split()[1:] for line in truth]
    run(repass, f"{rescore}\npaths = 1")
    assert set(" ".join(output()).split()) == set(NOISE)


def test_a_step_of_words_rewrites_the_lattices_and_another_warns(repass, truth):
    rescore = '"rescore"\nfeatures = ["f=mine.py:Fillers"]\nweights = { score = 1, f = 2 }'
    run(repass, '"replace"\nwords = { cats = "big cats", now = "" }', rescore)
    assert output() == [t.replace("cats", "big cats").removesuffix(" now") for t in truth]
    assert "Put it after `rescore`" in run(repass, '"normalize"', rescore).err
    assert output() != truth


def test_a_set_takes_its_context_from_another_list(repass, truth, write):
    def lists(lines):
        segments = ({"id": f"u{n}", "terms": t.split(), "hyps": [{"text": ""}]} for n, t in lines)
        write("terms.jsonl", "".join(json.dumps(each) + "\n" for each in segments))

    rescore = '"rescore"\nfeatures = ["terms"]\nweights = { score = 1, terms = 2 }'
    lists(reversed([*enumerate(truth)]))
    run(repass, rescore, test='nbest = "test.jsonl", context = "terms.jsonl"')
    assert output() == truth
    lists(enumerate(truth[:9]))
    assert "lacks u9" in repass("run", "p.toml", "--work", "out", status=2).err


def test_frames_are_searched_with_a_model(repass, truth, write):
    symbols = ["<pad>", "|", *sorted(set("".join(truth)) - {" "}), "x"]
    arrays = {}
    for at, line in enumerate(truth):
        ids = [symbols.index(letter) for letter in line.replace(" ", "|")]
        logits = arrays[f"u{at}"] = np.full((2 * len(ids), len(symbols)), -20.0)
        logits[1::2, 0] = logits[range(0, len(logits), 2), ids] = 0
        logits[0, -1] = logits[-2, -1] = 1
    np.savez("test.npz", **arrays)
    write("vocab.json", json.dumps(symbols))
    rescore = '"rescore"\nfeatures = ["lm=ngram,train=text.txt"]\nweights = { score = 1, lm = 1 }'
    run(repass, rescore, test='nbest = "test.npz", format = "ctc,frame_shift=0.5"')
    assert output() == truth
    first = json.loads(Path("out/output/test.jsonl").read_text().splitlines()[0])["hyps"][0]
    assert first["starts"][:2] == [0, truth[0].index(" ") + 1]

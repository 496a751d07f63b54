"""`rounds` limits the tuning of a search, and is refused where nothing is searched."""

import json
from pathlib import Path

import pytest

PIPELINE = """\
metric = "wer"
[sets]
dev = {{ nbest = "dev.jsonl" }}
[[passes]]
use = "{}"
features = ["ngram,train=text.txt"]
tune = {{ rounds = {} }}
"""


@pytest.mark.parametrize(("rounds", "text"), [(0, "we um"), (2, "we see")])
def test_rounds_limit_a_search_of_lattices(repass, toy, write, rounds, text):
    arcs = [[("we", 0.0)], [("um", -0.6), ("see", -0.8)]]
    slots = [
        {"start": at, "end": at + 1, "arcs": [{"word": w, "score": s} for w, s in own]}
        for at, own in enumerate(arcs)
    ]
    turns = ({"id": f"u{at}", "transcription": "we see", "cnet": slots} for at in range(60))
    write("dev.jsonl", "\n".join(map(json.dumps, turns)))
    repass("run", write("p.toml", PIPELINE.format("rescore", rounds)), "--work", "w")
    assert set(Path("w/output/dev.txt").read_text().splitlines()) == {text}


@pytest.mark.parametrize("use", ["rescore", "select"])
def test_lists_have_no_rounds(repass, toy, write, use):
    said = repass("run", write("p.toml", PIPELINE.format(use, 2)), "--work", "w", status=2).err
    assert "'rounds' is for tuning a decoder, or a search" in said and "Training" not in said

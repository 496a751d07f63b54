"""When rescoring may leave a line empty, and how a run shows that it did."""

import json
from pathlib import Path

import pytest

PIPELINE = """\
metric = "wer"
[sets]
dev  = { nbest = "dev.jsonl" }
test = { nbest = "short.jsonl" }
[[passes]]
use = "rescore"
features = ["ngram,train=text.txt"]
tune = {}
"""


def segment(*texts, **keys):
    hyps = [{"text": text, "score": -1 - 0.1 * rank} for rank, text in enumerate(texts)]
    return json.dumps({**keys, "hyps": hyps}) + "\n"


@pytest.fixture
def run(repass, toy, write):
    def run(silent_dev, option=""):
        more = segment("uh", "", id="silence", ref="") * silent_dev
        write("dev.jsonl", Path("dev.jsonl").read_text() + more)
        lists = segment("", "um uh") + segment("we see old cats now") + segment("um uh um", "")
        write("short.jsonl", lists * 20)
        return repass("run", write("p.toml", PIPELINE + option), "--work", "w").err

    return run


def output():
    return Path("w/output/test.txt").read_text().splitlines()


def emptied():
    return json.loads(Path("w/results.json").read_text())["sets"]["test"]["emptied"]


@pytest.mark.parametrize(("silent_dev", "option"), [(False, ""), (True, "may_empty = false")])
def test_words_stay_unless_tuning_saw_silence(run, repass, silent_dev, option):
    assert "now empty" not in run(silent_dev, option)
    assert output()[:3] == ["", "we see old cats now", "um uh um"]
    assert emptied() == 0 and not Path("w/output/test.emptied.tsv").exists()
    repass("export", "w", "-o", "bundle")
    assert repass("apply", "bundle", "short.jsonl").out.splitlines() == output()


@pytest.mark.parametrize(
    ("silent_dev", "option", "in_shards"), [(True, "", False), (False, "may_empty = true", True)]
)
def test_emptied_lines_are_counted_and_listed_from_one(
    run, monkeypatch, silent_dev, option, in_shards
):
    if in_shards:
        monkeypatch.setattr("repass.passes.inputs.LARGE", 50)
        monkeypatch.setattr("repass.passes.inputs.ROWS", 25)
    said = run(silent_dev, option)
    assert "20 of the segments of 'test' had words and are now empty" in said
    assert ("in shards" in said) == in_shards
    assert output()[:3] == ["", "we see old cats now", ""] and emptied() == 20
    listed = Path("w/output/test.emptied.tsv").read_text().splitlines()
    assert listed == ["line\tfirst pass", *(f"{line}\tum uh um" for line in range(3, 61, 3))]

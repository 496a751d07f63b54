"""A set that goes through in shards comes to what it would have come to whole."""

import json
from pathlib import Path

import numpy as np
import pytest

from repass.metrics.resolve import make_metric
from repass.report import tally
from tests.systems import garbled, sentences

SETS = """
metric = ["wer", "cer"]
keep = 2
[sets]
dev  = { nbest = "dev.jsonl" }
test = { nbest = "test.jsonl" }
"""
RESCORE = '[[passes]]\nuse = "rescore"\nfeatures = {}\ntune = {{}}\n'
LM = '["ngram,train=text.txt"]'
SAME = ("segments", "hypotheses", "changed", "first_pass", "passes", "final", "oracle", "gain")


@pytest.fixture
def run(repass, write, monkeypatch):
    def run(text, work, *more, status=0):
        """The work folder `whole` holds every set whole."""
        monkeypatch.setattr("repass.passes.inputs.LARGE", 10**6 if work == "whole" else 50)
        monkeypatch.setattr("repass.passes.inputs.ROWS", 25)
        done = repass("run", write("p.toml", text), "--work", work, *more, status=status)
        run.said = done.err
        return status or json.loads(Path(work, "results.json").read_text())["sets"]["test"]

    return run


def outputs(work):
    return {file.name: file.read_bytes() for file in Path(work, "output").iterdir()}


def figures(record):
    return [each.get(key) for each in (record, *record.get("other_metrics", ())) for key in SAME]


def assert_alike(one, other):
    for ours, theirs in zip(figures(one), figures(other), strict=True):
        assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_output_and_figures(run, toy, jobs):
    text = (
        SETS + RESCORE.format('["length"]') + RESCORE.format(LM) + '[[passes]]\nuse = "numbers"\n'
    )
    whole, streamed = run(text, "whole"), run(text, "work", "--jobs", jobs)
    assert "Taking test through the passes in shards" in run.said
    assert outputs("work") == outputs("whole") and len(outputs("work")) == 4
    assert_alike(streamed, whole)
    assert 0 < streamed["low"] < streamed["gain"] < streamed["high"]


def test_a_rerun_computes_only_the_shards_that_changed(run, toy, write):
    write(
        "mine.py",
        "def seen(text):\n    print(text, file=open('seen', 'a'))\n    return 'u' in text\n",
    )
    text = SETS + RESCORE.format('["mine.py:seen"]')
    run(text, "work")
    lines = Path("test.jsonl").read_text().splitlines(keepends=True)
    lines[30] = lines[30].replace('"text": "', '"text": "new ')
    write("test.jsonl", "".join(lines))
    write("seen", "")
    run(text, "work")
    assert 4 <= len(Path("seen").read_text().splitlines()) <= 28
    run(text, "whole")
    assert outputs("work") == outputs("whole")


def test_a_fault_in_a_late_shard_leaves_the_last_run_as_it_was(run, toy, write):
    run(SETS + RESCORE.format(LM), "work")
    before = outputs("work"), Path("work/results.json").read_text()
    write("test.jsonl", Path("test.jsonl").read_text() + "{broken\n")
    run(SETS + RESCORE.format('["length"]'), "work", status=2)
    assert "test.jsonl:61" in run.said
    assert (outputs("work"), Path("work/results.json").read_text()) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SETS + RESCORE.format('["cache"]'), "cache"),
        (SETS.replace("cer", "nist") + RESCORE.format(LM), "nist"),
    ],
)
def test_what_needs_the_whole_set_gets_it(run, toy, text, cause):
    whole, large = run(text, "whole"), run(text, "work")
    assert f"held whole for the sake of {cause}" in run.said
    assert outputs("work") == outputs("whole") and large == whole


@pytest.mark.parametrize("shuffled", [False, True])
def test_several_systems_keep_in_step(run, write, shuffled):
    for name, truth in {"dev": sentences(40, 1), "test": sentences(70, 2)}.items():
        write(f"{name}.ref", "\n".join(truth) + "\n")
        for depth, system in enumerate("abc", 1):
            lists = zip(
                *(garbled(truth, 0.2, f"{name}{system}{n}") for n in range(depth)), strict=True
            )
            lines = [
                json.dumps({"id": f"u{at}", "ref": truth[at], "hyps": [{"text": t} for t in texts]})
                for at, texts in enumerate(lists)
            ]
            write(
                f"{name}.{system}.jsonl",
                "\n".join(lines[:: -1 if shuffled and system == "b" else 1]),
            )
    text = 'metric = "wer"\n[sets]\ndev = { systems = "dev.*.jsonl" }\n'
    text += 'test = { systems = "test.*.jsonl" }\n'
    text += '[[passes]]\nuse = "select"\nweights = { a = 2 }\ntune = {}\n'
    whole, streamed = run(text, "whole"), run(text, "work")
    assert "in shards" in run.said and outputs("work") == outputs("whole")
    assert_alike(streamed, whole)
    assert streamed["systems"] == pytest.approx(whole["systems"])


def test_stretches_lose_no_count_as_they_lengthen(monkeypatch):
    monkeypatch.setattr(tally, "_MOST_STRETCHES", 8)
    metric = make_metric("wer")
    counts = np.random.default_rng(0).integers(1, 9, (101, 2, 2)).astype(float)
    total = tally.Tally([metric])
    for part in np.array_split(counts, 7):
        totals = {str(at): part[:, at].sum(axis=0).tolist() for at in (0, 1)}
        total.add(
            {"segments": len(part), "hypotheses": 0, "changed": 0, "totals": [totals]}, {"0": part}
        )
    record = {"changed": 0, "passes": [0.0]}
    total.correct(record)
    first, final = metric.score(counts.sum(axis=0))
    assert (record["first_pass"], record["gain"]) == pytest.approx((first, first - final))
    assert record["resampled"] == "7 stretches of 16 segments"

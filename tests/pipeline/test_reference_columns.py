"""A column that was computed from the references is never a feature."""

import json
import random
from pathlib import Path

import pytest

import repass as api
from tests.systems import garbled, sentences

RESCORE = ("rescore", "test.jsonl", "--dev", "dev.jsonl", "--work", "w", "--metric")


def errors(text, reference):
    return api.evaluate([text], [reference], "wer").score / 100


@pytest.fixture
def lists(write, repass):
    """Gives the rows' error rates, having written them under a name beside a noisy honest score."""

    def lists(key):
        rng, rates = random.Random(0), {}
        for name, truth in {"dev": sentences(30, 1), "test": sentences(30, 2)}.items():
            texts = zip(*(garbled(truth, 0.3, f"{name}{n}") for n in range(4)), strict=True)
            lines = []
            for reference, own in zip(truth, texts, strict=True):
                hyps = [{"text": text, key: errors(text, reference)} for text in own]
                hyps = [hyp | {"lm": rng.gauss(-hyp[key], 0.3), "score": 0} for hyp in hyps]
                rates.setdefault(name, []).extend(hyp[key] for hyp in hyps)
                lines.append(json.dumps({"ref": reference, "hyps": hyps}) + "\n")
            write(f"{name}.jsonl", "".join(lines))
        return rates

    return lists


@pytest.mark.parametrize(("key", "metric"), [("WER", "wer"), ("x7", "wer"), ("x7", "chrf")])
def test_in_a_run_and_in_its_bundle(lists, repass, key, metric):
    lists(key)
    assert key in repass(*RESCORE, metric).err
    results = json.loads(Path("w/results.json").read_text())
    weights, test = results["passes"][0]["weights"], results["sets"]["test"]
    assert key not in weights and weights["lm"] > 0 and test["final"] != test["oracle"]
    repass("export", "w", "-o", "bundle")
    assert repass("apply", "bundle", "test.jsonl").out == Path("w/output/test.txt").read_text()


@pytest.mark.parametrize("key", ["Sentence_BLEU", "x7"])
def test_in_python(lists, key):
    rates = lists("x0")["dev"]
    nbest, references = api.read("dev.jsonl")
    weights = api.tune(nbest.with_features({key: rates}), references, "wer")
    assert not weights.get(key) and not weights.get("x0") and weights["lm"] > 0


def test_from_a_file_of_numbers_it_is_refused(lists, repass, write):
    for name, rates in lists("wer").items():
        write(f"{name}.numbers", "".join(f"{-rate}\n" for rate in rates))
    said = repass(*RESCORE, "wer", "-f", "mine=column:{set}.numbers", status=2).err
    assert "the column mine was computed from the references" in said

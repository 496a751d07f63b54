"""Each warning is given by a run made for it, alone, and again from the cache."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.systems import garbled, sentences

PIPELINE = """\
metric = "wer"
sets = {{ dev = {{ nbest = "dev.jsonl" }}, test = {{ nbest = "test.jsonl" }} }}
features = {{ lm = {{ use = "ngram", train = "text.txt", order = 1 }} }}
[[passes]]
use = "rescore"
features = {features}
tune = {{ on = "dev", {tuning} }}
"""
TEXT = sentences(60, 9)


def segments(seed, count=100, hint=1.0, rates=(0.0, 0.3, 0.5), **columns):
    """`hint` is how well the column of that name tells the best hypothesis."""
    rng, made = random.Random(seed), []
    for reference in sentences(count, seed):
        hyps = [
            {
                "text": garbled([reference], rate, rng.random())[0],
                "hint": rng.random() - 9 * hint * rate,
            }
            for rate in rng.sample(rates, len(rates))
        ]
        for rank, hyp in enumerate(hyps):
            hyp |= {"score": -rank} | {name: value(hyp, rng) for name, value in columns.items()}
        made.append({"ref": reference, "hyps": hyps})
    return made


@pytest.fixture
def warnings(repass, write):
    def run(dev=None, test=None, text=TEXT, features=(), tuning=""):
        for name, own in {"dev": dev or segments(1), "test": test or segments(2)}.items():
            write(
                f"{name}.jsonl",
                "".join(json.dumps({"id": f"u{n}"} | s) + "\n" for n, s in enumerate(own)),
            )
        write("text.txt", "\n".join(text) + "\n")
        pipeline = PIPELINE.format(features=list(features), tuning=tuning).replace(",  }", " }")
        write("p.toml", pipeline)
        both = []
        for _ in range(2):
            shown = repass("run", "p.toml", "--work", "work", "-q").err.splitlines()
            both.append(json.loads(Path("work/results.json").read_text())["warnings"])
            assert shown == [f"warning: {warning}" for warning in both[-1]]
        assert both[0] == both[1]
        return [warning for warning in both[0] if "n-gram discounts" not in warning]

    return run


def test_a_healthy_run_is_silent(warnings):
    assert warnings(features=["lm"], text=sentences(400, 9)) == []


def test_a_small_dev_set(warnings):
    (warning,) = warnings(dev=segments(1, count=15))
    assert warning.startswith("15 dev segments are few for 2 weights")


def test_constant_and_duplicate_features(warnings):
    columns = {"flat": lambda h, _: 1, "twice": lambda h, _: 2 * h["hint"]}
    columns |= {"cost": lambda h, _: 5 - h["hint"]}
    constant, copies = warnings(segments(1, **columns), segments(2, **columns))
    assert "of no use in ranking: flat." in constant
    assert copies.startswith("'hint' and 'twice', 'cost' are identical")


def test_a_gain_within_noise_on_test_asks_for_no_tuning(warnings):
    (warning,) = warnings(test=segments(2, hint=0))
    assert "on 'test' is within noise" in warning and "over 100 segments" in warning
    assert "tun" not in warning and "feature" not in warning


def test_a_significant_loss(warnings):
    (warning,) = warnings(test=segments(2, hint=-1))
    assert warning.startswith("'test' got worse by") and "the dev set is like it" in warning


def test_weights_that_fit_noise(warnings):
    noise = {f"n{at}": lambda _, rng: rng.random() for at in range(6)}
    dev, test = (segments(seed, 240, hint=0, **noise) for seed in (3, 4))
    for each in dev[::2]:  # a first pass that is worth something
        each["hyps"][0]["text"] = each["ref"]
    found = warnings(dev, test, tuning="folds = 5")
    assert sum("the weights fit noise" in warning for warning in found) == 1
    assert any("on 'dev' is within noise" in warning for warning in found)


def test_no_room_to_gain(warnings):
    test = segments(2)
    for each in test:
        each["hyps"] = [hyp | {"text": each["hyps"][0]["text"]} for hyp in each["hyps"]]
    (warning,) = warnings(test=test)
    assert warning.startswith("The lists of 'test' leave no room") and "1.0 distinct" in warning


def test_lists_of_one(warnings):
    found = warnings(segments(1, rates=[0.3]), segments(2, rates=[0.3]))
    assert found[0].startswith("Every dev segment has one hypothesis")
    assert len(found) == 3 and all("no room" in warning for warning in found[1:])


def test_high_oov(warnings):
    found = warnings(features=["lm"], text=TEXT[:4])
    assert len(found) == 2
    assert all(w.startswith("The ngram model: 7") and "are OOV" in w for w in found)


def test_a_few_long_references_in_the_training_text(warnings):
    leaked = [line.capitalize().replace(" ", " , ", 1) + "." for line in sentences(100, 2)[:3]]
    (warning,) = warnings(features=["lm"], text=[*sentences(400, 9), *leaked])
    assert "text.txt holds 3% of the references of 'test'" in warning


def test_lines_that_recur_by_nature_are_no_leak(warnings):
    test, text = segments(2), [*sentences(400, 9), *["yes"] * 50]
    for each in test[:30]:
        each["ref"] = "yes"
    assert warnings(test=test, features=["lm"], text=text) == []
    record = json.loads(Path("work/results.json").read_text())["passes"][0]["features"]["lm"]
    assert record["references_in_training_text"] == {"dev": 0, "test": 0.3}


def test_training_lists_are_checked_by_their_references(warnings):
    lists = [json.dumps({"id": n} | each) for n, each in enumerate(segments(1)[:50])]
    found = warnings(features=["discriminative,train=text.txt"], text=lists)
    assert "text.txt holds 50% of the references of 'dev'" in found[0]


def test_test_segments_that_are_in_dev(warnings):
    (warning,) = warnings(test=[*segments(2), *segments(1)[:10]])
    assert warning.startswith("10 segments of 'test' are also in 'dev'")


def test_more_sparse_weights_than_segments(warnings, write):
    code = "from repass import Sparse\nclass Words:\n def score(self, nbest):\n  return "
    write("own.py", code + "Sparse.from_rows([dict.fromkeys(t.split(), 1) for t in nbest.texts])")
    found = warnings(features=["w=own.py:Words"], tuning='optimizer = "mira"')
    assert sum(bool(re.match(r"100 dev segments are few for \d{3} sparse", w)) for w in found) == 1


def test_the_oracle_does_not_limit_a_combination(repass, write):
    """Each system has one word wrong, so selection gains nothing, but a vote would."""
    write("ref", "a b c d\n" * 3)
    systems = [write(f"s{n}", f"{text}\n" * 3) for n, text in enumerate(["x b c d", "a y c d"])]
    systems.append(write("s2", "a b z d\n" * 3))
    flags = ["--ref", "ref", "--metric", "wer", "--method", "select", "--work", "work"]
    assert "no room" not in repass("combine", "--test", *systems, *flags).err

import gc
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import repass as api
from tests.systems import garbled, sentences

TEXTS, SCORES, TRUTH = [["a b", "a c"], ["d", "e f", "g"]], [[-1, -2], [-1, -2, -3]], ["a c", "e f"]


def plain(name):
    segments = [json.loads(line) for line in Path(f"{name}.jsonl").read_text().splitlines()]
    columns = ([[hyp[key] for hyp in s["hyps"]] for s in segments] for key in ("text", "score"))
    return *columns, [segment["ref"] for segment in segments]


@pytest.mark.parametrize("optimizer", ["mert", "mira"])
def test_weights_choices_and_scores_equal_the_command_lines(repass, toy, write, optimizer):
    write("own.py", "def odd(text):\n    return len(text) % 3\n")
    repass("train", "ngram", "--text", "text.txt", "--order", 2, "-o", "lm")
    for name in ("dev", "test"):
        repass("score", f"{name}.jsonl", "-f", "ngram:lm", "-f", "own.py:odd", "-o", f"{name}2")
    repass("tune", "dev2", "--metric", "wer", "--optimizer", optimizer, "--seed", 3, "-o", "w")
    write("best", chosen := repass("rerank", "test2", "--weights", "w").out)

    lm = api.train("ngram", Path("text.txt").read_text().splitlines(), order=2)
    features = {"ngram": lm, "odd": lambda text: len(text) % 3}
    (texts, scores, references), (test, truth) = plain("dev"), api.read("test.jsonl")
    dev, test = api.score(texts, features, scores=scores), api.score(test, features)
    weights = api.tune(dev, references, "wer", optimizer=optimizer, seed=3)
    assert dict(weights) == json.loads(Path("w").read_text())["weights"]
    best = api.rerank(test, weights)
    assert best == chosen.splitlines() == api.rerank(test, "w") != api.rerank(test)
    weights.save("saved")
    assert repass("rerank", "test2", "--weights", "saved").out == chosen
    table = repass("eval", "a=test.jsonl", "b=best", "--metric", "wer").out
    assert f"{api.evaluate({'a': test, 'b': best}, truth, 'wer')}\n" == table


@pytest.mark.parametrize("tuned", [False, True])
def test_a_combination_equals_the_command_lines(repass, write, tuned):
    truth, sets = {"dev": sentences(60, 1), "test": sentences(20, 2)}, {}
    for name, lines in truth.items():
        sets[name] = {s: garbled(lines, 0.1 * n, n) for n, s in enumerate("abc", 1)}
        for system, texts in (sets[name] | {"ref": lines}).items():
            write(f"{name}/{system}.txt", "\n".join(texts) + "\n")
    dev = ["--dev", "dev/a.txt", "dev/b.txt", "dev/c.txt", "--dev-ref", "dev/ref.txt"] * tuned
    repass("combine", "--test", "test/a.txt", "test/b.txt", "test/c.txt", *dev, "--work", "w")
    given = {"dev": dict(sets["dev"]), "dev_references": truth["dev"]} if tuned else {}
    combined = api.combine_systems(sets["test"], **given)
    assert combined == Path("w/output/test.txt").read_text().splitlines()
    assert (
        api.evaluate({"a": sets["test"]["a"], "all": combined}, truth["test"], "wer")["all"].gain
        > 0
    )


def test_every_kind_of_feature_gets_a_name():
    class Second:
        def score(self, nbest):
            return {"second": nbest.ranks == 1}

    def has(text, word):
        return np.float32(word in text)

    features = [len, lambda t: 1, lambda t: 2, partial(has, word="c"), "n=length", Second()]
    columns = api.score(TEXTS, features, scores={"am": SCORES}).features
    assert list(columns) == ["am", "len", "lambda", "lambda2", "has", "n", "second"]
    assert [column[1] for column in columns.values()] == [-2, 3, 1, 2, 1, 2, 1]


class Frame:
    """Like pandas' own, it goes through its columns' names."""

    ndim = 2

    def __iter__(self):
        return iter(["first", "second"])

    def items(self):
        return zip(self, self.to_numpy().T, strict=True)

    def to_numpy(self):
        return np.array([["a", "b"], ["c", "d"]], object)


@pytest.mark.parametrize(
    "texts", [Frame(), np.array([["a", "b"], ["c", "d"]]), (iter(own) for own in ["ab", "cd"])]
)
def test_arrays_frames_and_generators(texts):
    nbest = api.score(texts, scores=np.array([[2, 1], [4, 3]], np.float32))
    best = api.rerank(nbest, {"score": np.int64(-1)})
    assert best == ["b", "d"] and type(best[0]) is str
    assert api.evaluate(iter(best), zip("bx", "yd", strict=True), "wer").score == 0


def test_a_frame_of_systems_has_one_in_each_column():
    result = api.evaluate(Frame(), ["a", "c"], "wer")
    assert {row.system: row.score for row in result} == {"first": 0, "second": 100}


def test_lists_with_ids_join_by_them(write):
    one, truth = api.read(write("one", "u1 a\nu2 b\n"), references=write("ref", "u2 b\nu1 a\n"))
    other, _ = api.read(write("other", "u2 b\nu1 a\n"))
    result = api.evaluate({"plain": ["a", "x"], "one": one, "other": other}, truth, ["wer", "cer"])
    assert [row.score for row in result] == [50, 0, 0] * 2
    assert result["other", "cer"].gain == 50


def test_labels_group_the_bootstrap():
    lines = sentences(40, 1)
    result = api.evaluate(garbled(lines, 0.2, 1), lines, "wer", by=np.arange(40) // 4)
    assert result.resampled == "10 groups"


def test_markup_shows_as_text():
    weights = api.tune(api.score(TEXTS, {"<i>\x1b": len}), TRUTH, "wer")
    for shown in (weights, api.evaluate({"<i>\x1b": TRUTH}, TRUTH, "wer")):
        assert r"&lt;i&gt;\x1b" in shown._repr_html_() and r"<i>\x1b" in repr(shown)


def test_a_models_file_goes_with_it_unless_it_was_named(tmp_path):
    kept, gone = api.train("ngram", TRUTH, output=tmp_path / "lm.arpa"), api.train("ngram", TRUTH)
    columns = api.score(TEXTS, [f"ngram:{tmp_path / 'lm.arpa'}", gone]).features
    assert columns["ngram"] == pytest.approx(columns["ngram2"], abs=1e-4)
    paths = Path(kept), Path(gone)
    del kept, gone
    gc.collect()
    assert [path.exists() for path in paths] == [True, False]


def test_only_warnings_are_printed():
    code = """if True:
        import sys, repass
        assert "numpy" not in sys.modules and "rerank" in dir(repass)
        dev = repass.score([["a", "b"]] * 30, {"\\x1b": lambda text: 0}, scores=[[2, 1]] * 30)
        repass.tune(dev, ["a"] * 30, "wer", optimizer="risk")
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    constant, cramped = done.stderr.splitlines()
    assert done.stdout == "" and r"in ranking: \x1b." in constant and "no room" in cramped


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.score(TEXTS, scores=[[1, 2], [3, 2, 1]]), "In 1 of 2 segments the first"),
        (lambda: api.score(TEXTS, scores=[[1, np.nan], [3, 2, 1]]), "NaN or infinite"),
        (lambda: api.evaluate(["a"] * 3, [["a"], [*"ab"], [*"abc"]], "wer"), "join them"),
    ],
)
def test_doubtful_input_is_warned_of(caplog, call, message):
    call()
    assert message in caplog.text


def scored():
    return api.score(TEXTS, len, scores=SCORES)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.score(["a b", "c"], len), "not a flat list of strings"),
        (lambda: api.score([["a", float("nan")]]), "hypotheses[0][1] must be a string"),
        (lambda: api.score([[("a", -1)]]), "any scores as scores="),
        (lambda: api.score({"u1": ["a"]}), "Give its .values()"),
        (lambda: api.score([{"a", "b"}]), "A set has no order"),
        (lambda: api.score(iter([])), "read only once"),
        (lambda: api.score((scored(), TRUTH)), "Unpack it"),
        (lambda: api.score(TEXTS, SCORES), "numbers that you have already as scores="),
        (lambda: api.score(TEXTS, scores=[[1, 2], [1]]), "scores[1] has 1 numbers for 3"),
        (lambda: api.score(TEXTS, scores=[-1, -2]), "scores[0] must be a list of numbers"),
        (lambda: api.score(TEXTS, lambda text: None), "but gave None for 'a b'"),
        (lambda: api.score(TEXTS, lambda text: "1"), "must give a number"),
        (lambda: api.score(TEXTS, lambda text: 1 / 0), "ZeroDivisionError while scoring"),
        (lambda: api.score(scored(), len), "already a column 'len'"),
        (lambda: api.score(TEXTS, source=["x"]), "1 source texts for 2 segments"),
        (lambda: api.tune(TEXTS, TRUTH, "wer"), "no columns to weigh"),
        (lambda: api.tune(scored(), [TRUTH], "wer"), "zip(*references)"),
        (lambda: api.tune(scored(), TRUTH * 2, "wer"), "4 references for the 2 segments"),
        (lambda: api.tune(scored(), TRUTH, ["wer", "cer"]), "for one metric"),
        (lambda: api.rerank(TEXTS, {"len": 1}), "no column for the weight of 'len'"),
        (lambda: api.rerank(scored(), {"len": np.inf}), "must be a finite number"),
        (lambda: api.evaluate([TRUTH] * 3, TRUTH, "wer"), "several systems go in a dict"),
        (lambda: api.evaluate({"a": TRUTH, "b": ["x"]}, TRUTH, "wer"), "'b' has 1 segments"),
        (lambda: api.evaluate({"a": TRUTH, "b": TRUTH}, TRUTH, "wer").score, "name the system"),
        (lambda: api.evaluate(TRUTH, TRUTH, "wer", by=[1]), "1 labels for 2 segments"),
        (lambda: api.train("ngram", "a b c"), "no file has that name"),
        (lambda: api.train("ngram", [["a", "b"]]), "join them with spaces"),
        (lambda: api.train("ngram", TRUTH, ordr=2), "Did you mean 'order'"),
        (lambda: api.combine_systems([TRUTH, TRUTH]), "must be a dict"),
        (lambda: api.combine_systems(scored(), dev=scored()), "needs both"),
    ],
)
def test_the_usual_slips(call, message):
    with pytest.raises(api.RepassError, match=re.escape(message)):
        call()


def shared(source, hypothesis, references):
    return len(set(source.split()) & set(hypothesis.split()))


def test_a_function_is_a_metric_and_a_feature_is_one_too():
    systems, source = {"a": ["x y", "z"], "b": ["x", "q"]}, ["x y", "z"]
    result = api.evaluate(systems, ["r", "r"], shared, source=source, features={"size": len})
    assert [(row.metric, row.score) for row in result] == [
        *[("shared", 1.5), ("shared", 0.5)],
        *[("size", 2), ("size", 1)],
    ]


def test_a_combination_takes_the_source_and_features():
    def intact(text, source):
        return float(source.split()[-1] in text)

    systems = {"a": ["Hallo {Name}"], "b": ["Hallo {Name}"], "c": ["Hallo {name}"]}
    given = {"source": ["Hello {name}"], "features": intact}
    assert api.combine_systems(systems, weights={"intact": 100}, **given) == ["Hallo {name}"]
    with pytest.raises(api.RepassError, match="intact"):
        api.combine_systems(systems, **given)


def test_a_whole_run_is_one_call(repass, toy):
    def fillers(text):
        return -sum(word in ("uh", "um") for word in text.split())

    def right(source, hypothesis, references):
        return float(hypothesis in references)

    tables = {
        "metric": right,
        "sets": {name: {"nbest": Path(f"{name}.jsonl")} for name in ("dev", "test")},
        "passes": [{"use": "rescore", "features": [fillers, "length"], "tune": {}}],
    }
    results = api.run(tables, "work")
    assert results == json.loads(Path("work/results.json").read_text())
    assert results["sets"]["test"]["final"] == 1 and Path("work/report.html").exists()
    assert "fillers came from a Python program" in repass("export", "work", "-o", "b", status=2).err
    tables["passes"][0]["features"] = [lambda text: 0]
    assert api.run(tables, "work")["sets"]["test"]["final"] < 1

"""Nothing is computed twice, and nothing stale is reused."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from repass import Form, NBest, Sparse
from repass.data.weights import Weights
from repass.pipeline.cache.codec import decode, encode

SETS = 'metric = "wer"\n[sets]\ndev = { nbest = "dev.jsonl" }\ntest = { nbest = "test.jsonl" }\n'
NOTE = "def note(*what):\n    with open('calls', 'a') as file:\n        print(*what, file=file)\n"


@pytest.fixture
def run(repass, toy, write, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))

    def run(passes, *more, sets=SETS, status=0):
        """Gives what the plug-ins noted in this run."""
        write("calls", "")
        write("p.toml", f"{sets}[[passes]]\n{passes}\n")
        run.said = repass("run", "p.toml", "--work", "work", *more, status=status).err
        return Path("calls").read_text().splitlines()

    return run


def results():
    return json.loads(Path("work/results.json").read_text())


def rescoring(feature):
    return f'use = "rescore"\nfeatures = [{json.dumps(feature)}]\nweights = {{ mine = 1 }}'


def column():
    lines = Path("work/output/test.jsonl").read_text().splitlines()
    return {json.loads(line)["hyps"][0]["mine"] for line in lines}


def is_cached():
    return results()["passes"][0]["features"]["mine"]["sets"]["test"]["cached"]


BESIDE = "from pathlib import Path\nFILE = Path(__file__).parent / 'value.txt'\n"
WAYS = {  # a plug-in, and the file that its value comes from
    "own source": ("def f(text): return {}", "lib/mine.py"),
    "one of two imports": ("import os, helper\ndef f(text): return helper.V", "lib/helper.py"),
    "from a package": ("from pack import inner\ndef f(text): return inner.V", "lib/pack/inner.py"),
    "by importlib": (
        "import importlib\ndef f(text): return importlib.import_module('hel' + 'per').V",
        "lib/helper.py",
    ),
    "data at import": (
        BESIDE + "V = int(FILE.read_text())\ndef f(text): return V",
        "lib/value.txt",
    ),
    "data while scoring": (BESIDE + "def f(text): return int(FILE.read_text())", "lib/value.txt"),
    "a helper's data": ("from reader import V\ndef f(text): return V", "lib/value.txt"),
}


@pytest.mark.parametrize(
    ("way", "jobs"), [*((way, "1") for way in WAYS), ("data while scoring", "2")]
)
def test_an_edit_to_anything_that_a_plug_in_read_is_seen(run, repass, write, way, jobs):
    code, edited = WAYS[way]
    write("lib/mine.py", code)
    write("lib/pack/__init__.py", "")
    write("lib/reader.py", BESIDE + "V = int(FILE.read_text())")
    form = code if edited == "lib/mine.py" else "V = {}" if edited.endswith(".py") else "{}"
    for value, cached in [(1, False), (1, True), (2, False), (2, True)]:
        write(edited, form.format(value))
        run(rescoring("mine=lib/mine.py:f"), "--jobs", jobs)
        assert (column(), is_cached()) == ({value}, cached)
    assert not list(Path("lib").rglob("*.pyc"))
    assert Path(edited).name in repass("export", "work", "-o", "bundle").err
    Path("lib").rename("gone")
    for name in ("helper", "pack", "pack.inner", "reader"):
        sys.modules.pop(name, None)
    repass("apply", "bundle", "test.jsonl", "--allow-code", "-o", "work/output/test.jsonl")
    assert column() == {2}
    for name in ("helper", "pack", "pack.inner", "reader"):
        sys.modules.pop(name, None)


def test_a_helper_that_two_plug_ins_share_counts_for_both(run, write):
    write("shared.py", BESIDE + "V = int(FILE.read_text())")
    for name in ("one", "two"):
        write(f"{name}.py", "import shared\ndef f(text): return shared.V")
    for value in (1, 2):
        write("value.txt", str(value))
        run(rescoring("mine=two.py:f").replace("features = [", 'features = ["one.py:f", '))
        assert column() == {value}


def test_a_variable_that_a_plug_in_reads_counts(run, write, monkeypatch):
    write("mine.py", "import os\ndef f(text): return int(os.environ['LEVEL'])")
    for value, cached in [(1, False), (1, True), (2, False)]:
        monkeypatch.setenv("LEVEL", str(value))
        run(rescoring("mine=mine.py:f"))
        assert (column(), is_cached()) == ({value}, cached)


@pytest.mark.parametrize(
    "code",
    [
        "import subprocess\nV = int(subprocess.check_output(['cat', 'value.txt']))",
        "import safetensors\nV = int(open('value.txt').read())",  # compiled, so it could open more
    ],
)
def test_what_cannot_be_watched_is_reused_only_with_depends(run, write, code):
    write("mine.py", f"{code}\ndef f(text): return V")
    for value, depends, cached in [(1, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1), (2, 1, 0)]:
        write("value.txt", str(value))
        run(rescoring("mine=mine.py:f" + ",depends=value.txt" * depends))
        assert (column(), is_cached()) == ({value}, cached)
        assert ("`depends`" in run.said) != depends


def test_a_program_is_run_again_unless_its_inputs_are_listed(run, write, monkeypatch, tmp_path):
    def program(factor):
        reading = "int(open(sys.argv[1] + '/value').read())"
        code = f"#!{sys.executable}\nimport sys\nfor line in sys.stdin: print({factor} * {reading})"
        write("bin/scorer", code).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for factor, value, depends, cached in [
        *[(1, 1, "", False), (1, 1, "", False)],
        *[(1, 1, ",depends=", False), (1, 1, ",depends=", True)],
        *[(1, 2, ",depends=", False), (3, 2, ",depends=", False)],
    ]:
        program(factor)
        write("model/value", str(value))
        run(rescoring(f"mine=command:scorer model{depends}"))
        assert (column(), is_cached()) == ({factor * value}, cached)


def test_one_edited_text_costs_one_call(run, write):
    write("mine.py", NOTE + "def f(text):\n    note(text)\n    return len(text)")
    first = run(rescoring("mine=mine.py:f"))
    assert len(first) == len(set(first)) > 100
    lines = Path("test.jsonl").read_text().splitlines(keepends=True)
    new = json.dumps({"id": "new", "ref": "x", "hyps": [{"text": "all new", "score": 0}]}) + "\n"
    write("test.jsonl", "".join([new, *lines[::-1]]))
    assert run(rescoring("mine=mine.py:f")) == ["all new"]


PROPOSING = """
class Oracle:
    def candidates(self, nbest):
        note(*nbest.ids)
        rows = [*range(len(nbest.texts)), 0]
        fixed = nbest.context[0]["hint"]
        return nbest.take(rows).with_texts([*nbest.texts, fixed])
"""


def test_a_pass_is_asked_once_for_a_segment_and_its_candidates_count_in_the_oracle(run, write):
    write("mine.py", NOTE + PROPOSING)
    for name in ("dev", "test"):
        hyps = [{"text": "a b", "score": 0}, {"text": "a c", "score": -1}]
        lines = [{"id": f"{name}{n}", "ref": "a d", "hint": "a d", "hyps": hyps} for n in range(9)]
        write(f"{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    passes = 'use = "mine.py:Oracle"\nfeatures = ["length"]\ntune = {}'
    assert run(passes) == [f"{name}{n}" for name in ("dev", "test") for n in range(9)]
    assert (results()["sets"]["test"]["first_pass"], results()["sets"]["test"]["oracle"]) == (50, 0)
    assert run(passes) == []


def test_a_column_from_a_file_follows_its_rows_through_a_users_pass(run, write):
    write("mine.py", "class Last:\n    def candidates(self, n): return n.take([len(n.texts) - 1])")
    for name in ("dev", "test"):
        write(f"{name}.scores", "".join(f"{row}\n" for row in range(240)))
    run(rescoring("mine=column:{set}.scores").replace('"rescore"', '"mine.py:Last"'))
    assert column() == set(range(3, 240, 4))


FAILING = """
import pathlib
from repass import NBest

class Failing:
    def decode(self, inputs, weights):
        note(*inputs.values())
        assert "line 45" not in inputs.values() or pathlib.Path("mended").exists()
        return NBest.from_lists([[line.upper()] for line in inputs.values()])

def step(line):
    return Failing().decode({"": line}, {}).texts[0]
"""


@pytest.mark.parametrize("use", ["Failing", "step"])
def test_a_failure_on_one_line_keeps_the_answers_before_it(run, write, use):
    write("mine.py", NOTE + FAILING)
    lines = [f"line {n}" for n in range(1, 51)]
    write("in.txt", "\n".join(lines) + "\n")
    sets = f'[sets]\ntest = {{ {"source" if use == "Failing" else "nbest"} = "in.txt" }}\n'
    assert run(f'use = "mine.py:{use}"', sets=sets, status=2) == lines[:45]
    write("mended", "")
    assert run(f'use = "mine.py:{use}"', sets=sets) == lines[44:]
    assert Path("work/output/test.txt").read_text().splitlines() == [x.upper() for x in lines]


def test_a_metric_is_asked_once_for_a_text_of_a_segment_and_sees_its_source(run, write):
    code = "def same(source, hypothesis, references):\n    note(source, hypothesis)\n"
    write("mine.py", NOTE + code + "    return float(hypothesis in references)")
    for name in ("dev", "test"):
        write(f"{name}.src", "".join(f"the {name} line {n}\n" for n in range(60)))
    sets = SETS.replace("wer", "mine.py:same")
    for name in ("dev", "test"):
        sets = sets.replace(f'"{name}.jsonl"', f'"{name}.jsonl", source = "{name}.src"')
    passes = 'use = "rescore"\nfeatures = ["ngram,train=text.txt"]\ntune = {}'
    calls = run(passes, sets=sets)
    assert len(calls) == len(set(calls)) == 480
    assert results()["sets"]["test"]["final"] == results()["sets"]["test"]["oracle"]
    assert run(passes.replace("tune = {}", 'tune = { optimizer = "mira" }'), sets=sets) == []


def test_results_come_back_as_they_were_stored():
    nbest = NBest(
        *(
            ["a"],
            [0, 2],
            ["x\ny", "\ud800"],
            {"f": [np.nan, -1e-300]},
            Form("lower", language="tr"),
        ),
        sparse=Sparse.from_rows([{"s": 1.5}, {}]),
        context=[{"\\0type": "array", "n": None}],
    )
    back, weights = decode(encode((nbest, Weights({"f": 0.1}, frozenset("s")))))
    assert (back.texts, back.form, back.context) == (nbest.texts, nbest.form, nbest.context)
    assert back.features["f"].tobytes() == nbest.features["f"].tobytes()
    assert (back.sparse[0], dict(weights), weights.sparse) == ({"s": 1.5}, {"f": 0.1}, {"s"})

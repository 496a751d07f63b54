"""Decoders in a pipeline: sets of input, the cache, tuning and the table."""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

from repass.pipeline.loading import Pipeline
from repass.pipeline.plan import plan_passes

ROOT = Path(__file__).parents[2]
SETS = """
metric = "wer"
[sets]
dev  = { source = "dev.src", ref = "dev.ref" }
test = { source = "test.src", ref = "test.ref" }
"""
MOSES = '[[passes]]\nuse = "moses"\nbinary = "bin/moses"\nconfig = "model/moses.ini"\nnbest = 4\n'
RESCORE = '[[passes]]\nuse = "rescore"\nweights = { TM0_0 = 0, TM0_1 = 1, WordPenalty0 = 0 }\n'


@pytest.fixture
def run(repass, write, standin):
    def run(text, status=0):
        done = repass("run", write("p.toml", text), "--work", "work", status=status)
        run.table = done.out
        return done.err if status else json.loads(Path("work/results.json").read_text())

    return run


def runs():
    return Path("model/runs").read_text().splitlines()


def test_the_first_pass_is_the_decoders_output(run, write, repass):
    plain = run(SETS + MOSES + RESCORE)["sets"]["test"]
    write("test.src", Path("test.src").read_text().upper())
    results = run(SETS + '[[passes]]\nuse = "lowercase"\n' + MOSES + RESCORE)
    test = results["sets"]["test"]
    assert results["warnings"] == [] and len(runs()) == 2
    assert test["passes"] == [None, plain["first_pass"], plain["final"]]
    assert (test["first_pass"], test["hypotheses"]) == (100, 120)
    assert test["oracle"] == test["final"] < 85
    assert run.table.split()[:5] == ["WER", "first", "pass", "rescored", "oracle"]


def test_the_cache_follows_content(run, write):
    run(SETS + MOSES)
    assert run(SETS + MOSES + "timeout = 60\n")["passes"][0]["sets"]["dev"]["cached"]
    assert len(runs()) == 2
    for count, name in enumerate(["model/table", "bin/moses", "model/moses.ini"], 2):
        write(name, Path(name).read_text() + ("z z 0 0\n" if "table" in name else "# more\n"))
        run(SETS + MOSES)
        assert len(runs()) == 2 * count
    write("test.src", "CRASH\n" * 30)
    assert "cannot translate that" in run(SETS + MOSES + "weights = { TM0_1 = 1 }\n", status=2)
    write("test.src", "a\n" * 30)
    run(SETS + MOSES + "weights = { TM0_1 = 1 }\n")
    assert len(runs()) == 8 + 2 + 1, "dev stayed cached"


@pytest.mark.parametrize("optimizer", ["mert", "mira", "pro", "risk"])
def test_tuning_finds_what_the_first_list_lacked(run, repass, optimizer):
    results = run(SETS + MOSES + f'tune = {{ optimizer = "{optimizer}" }}\n')
    assert results["passes"][0]["tuning"]["start_score"] == 100
    assert results["sets"]["test"]["final"] == 0
    assert (
        "UnknownWordPenalty0= 1.0\nWordPenalty0= -1.0\n"
        in Path("work/weights/1.moses.ini").read_text()
    )
    tuned = ("--binary", "bin/moses", "--config", "work/weights/1.moses.ini")
    repass("decode", "moses", "test.src", "-o", "again.txt", *tuned)
    assert Path("again.txt").read_text() == Path("test.ref").read_text()


def test_killed_tuning_resumes(run, write):
    tuned = SETS + MOSES + 'tune = { optimizer = "mira" }\n'
    whole, needed = run(tuned)["passes"][0]["weights"], len(runs())
    Path("work").rename("finished")
    write("model/runs", "")
    write("model/runs-left", "2")
    assert "the power failed" in run(tuned, status=2)
    Path("model/runs-left").unlink()
    assert run(tuned)["passes"][0]["weights"] == whole
    assert len(runs()) == needed + 1


def test_sparse_weights_and_an_awkward_folder(run, write, repass):
    write("model/table", "a #right 0 0\na wrong 1 1\nb b 0 0\nb worse -9 -9\n")
    for name in ("dev", "test"):
        write(f"{name}.src", "a b\n" * 30)
        write(f"{name}.ref", "#right b\n" * 30)
    Path("model").rename("my #1 model")
    tuning = 'arguments = "-sparse"\ntune = { optimizer = "mira", fix = ["TM0_0", "TM0_1"] }\n'
    weights = run(SETS + MOSES.replace("model/", "my #1 model/") + tuning)["passes"][0]["weights"]
    assert weights["TM0_0"] == 0.12345678 and weights["WI_#right"] > 0
    tuned = ("--binary", "bin/moses", "--config", "work/weights/1.moses.ini")
    assert (
        repass("decode", "moses", "dev.src", "-o", "-", "--to", "text", *tuned).out[:9]
        == "#right b\n"
    )


def test_a_commands_weights_are_tuned(run, write):
    write("d.py", """import sys
w = {name: float(value) for name, value in map(str.split, open(sys.argv[1]))}
for at, line in enumerate(sys.stdin):
    doubled = " ".join(word + word for word in line.split())
    rows = [(w["copy"], line.strip(), 1, 0), (w["twice"], doubled, 0, 1)]
    for total, text, copy, twice in sorted(rows, reverse=True):
        print(at, text, f"copy= {copy} twice= {twice}", total, sep=" ||| ")
""")  # fmt: skip
    step = f'[[passes]]\nuse = "command"\nrun = ["{sys.executable}", "d.py", "{{{{weights}}}}"]\n'
    results = run(SETS + step + "weights = { copy = 1, twice = 0 }\ntune = {}\n")
    assert (results["passes"][0]["tuning"]["start_score"], results["sets"]["test"]["final"]) == (
        100,
        0,
    )
    assert Path("work/weights/1.weights").read_text().startswith("copy ")


def test_several_systems_start_from_one_file(run):
    sets = SETS
    for name in ("dev", "test"):
        systems = f'systems = {{ bad = "{name}.src", good = "{name}.src", ready = "{name}.out" }}'
        sets = sets.replace(f'source = "{name}.src"', systems)
        Path(f"{name}.out").write_text("aa\n" * 30)
    passes = MOSES + 'only = "bad"\n' + RESCORE + 'only = "bad"\n'
    passes += MOSES + 'only = "good"\nweights = { TM0_0 = 0 }\n'
    test = run(sets + passes + '[[passes]]\nuse = "select"\n')["sets"]["test"]
    assert (test["baseline"], test["systems"]["bad"], test["systems"]["good"]) == ("good", 100, 0)
    assert Path("work/weights/3.good.moses.ini").exists()


def test_split_segments_are_scored_whole(run, write):
    write("test.src", "a b ! c\nd\n")
    write("test.ref", "aa bb ! cc\ndd\n")
    passes = f'[[passes]]\nuse = "split"\n{MOSES}{RESCORE}[[passes]]\nuse = "merge"\n'
    test = run(SETS + passes)["sets"]["test"]
    assert Path("work/output/test.txt").read_text() == "aa bb ! cc\ndd\n"
    assert (test["segments"], test["first_pass"], test["final"], test["oracle"]) == (2, 80, 0, None)


def test_escaped_references_match(run, write):
    write("test.src", "&quot; q\n")
    write("test.ref", "&quot; q\n")
    assert run(SETS + MOSES)["sets"]["test"]["final"] == 0


EARS = """
from pathlib import Path
from repass import NBest

class Ears:
    audio, piece = True, 2

    def decode(self, inputs, weights):
        heard = [Path(path).read_text() for path in inputs.values()]
        with open("heard", "a") as log:
            print(*inputs, file=log)
        scores = [[1 / len(text), 0] for text in heard]
        return NBest.from_lists([["uh", text] for text in heard], scores)
"""


def test_audio_sets_are_cached_in_pieces_by_content(run, write):
    write("ears.py", EARS)
    for name in ("dev", "test"):
        for n in range(3):
            write(f"{name}/u{n}.wav", f"{name} {n}")
        write(f"{name}.ref", "".join(f"u{n} {name} {n}\n" for n in (2, 0, 1)))
    write("test/wav.scp", "u0 u0.wav\nu1 test/u1.wav\n\nu2 u2.wav\n")
    sets = SETS.replace('source = "dev.src"', 'audio = "dev/*.wav"')
    text = sets.replace('source = "test.src"', 'audio = "test/wav.scp"')
    text += '[[passes]]\nuse = "ears.py:Ears"\n[[passes]]\nuse = "rescore"\ntune = {}\n'
    write("test/u2.wav", "")
    assert "ears.py:12: ZeroDivisionError" in run(text, status=2)
    write("test/u2.wav", "test 2")
    results = run(text)
    assert Path("heard").read_text() == "u0 u1\nu2\nu0 u1\nu2\nu2\n"
    test = results["sets"]["test"]
    assert (test["first_pass"], test["final"], test["tuned_on"]) == (100, 0, False)
    write("test/wav.scp", "u0 u0.wav\nu1 cat u1.wav |\n")
    assert "wav.scp:2: 'u1' is a command" in run(text, status=2)


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (SETS + RESCORE, "needs a decoder of text first"),
        (SETS.replace("source", "audio") + MOSES, "needs a recogniser first"),
        (SETS + MOSES + 'features = ["length"]\n', "no features or folds"),
        (SETS + MOSES + "weights = { TM0_3 = 1 }\n", "no feature 'TM0_3'"),
        (SETS + MOSES + "thread = 2\n", "Did you mean 'threads'"),
        (SETS + '[[passes]]\nuse = "lowercase"\nside = "source"\n' + MOSES, "need no `side`"),
        (SETS + '[[passes]]\nuse = "command"\nrun = "bin/moses"\ntune = {}\n', "takes no weights"),
    ],
)
def test_mistakes_are_found_before_decoding(run, text, part):
    assert part in run(text, status=2)
    assert not Path("model/runs").exists()


def test_the_manuals_examples(run, write, repass, monkeypatch):
    page = (ROOT / "docs/decoders.md").read_text()
    pipeline, code = re.findall(r"^```(?:toml|python)\n(.*?)^```", page, re.M | re.S)
    for name, copy in {"dev.src": "dev.zh", "test.src": "test.zh", "dev.ref": "dev.en"}.items():
        Path(name).rename(copy)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    assert run(pipeline)["sets"]["dev"]["final"] == pytest.approx(100)
    assert Path("work/output/test.txt").read_text() == Path("test.ref").read_text()
    write("echo.py", code)
    listed = repass("decode", "echo.py:Echo", "-", "-o", "-", "--to", "moses", stdin=b"A\n").out
    assert [line.split(" ||| ")[1] for line in listed.splitlines()] == ["A", "a"]


@pytest.mark.parametrize(("recipe", "decoders"), [("i2r-primary", 4), ("speech", 1)])
def test_the_example_pipelines_have_valid_options(write, tmp_path, recipe, decoders):
    path = ROOT / f"recipes/{recipe}.toml"
    text = path.read_text()
    names = set(re.findall(r"\{(\w+)\}", text)) - tomllib.loads(text)["vars"].keys()
    write("lm-text.txt", "")
    pipeline = Pipeline(path, dict.fromkeys(names, str(tmp_path)))
    assert [step.kind for step in plan_passes(pipeline)].count("decoder") == decoders


def test_another_table_takes_the_place_of_the_files_own(run, write):
    write("right", "".join(f"{word} {word}{word} 0 0\n" for word in "abcdef"))
    assert run(f'{SETS}{MOSES}table = "right"\n')["sets"]["test"]["final"] == 0
    assert "gone: no such file" in run(
        f'{SETS}{MOSES}table = {{ tables = ["gone", "right"] }}\n', 2
    )


def test_a_bundle_decodes_with_the_tuned_weights_and_the_users_own_moses(run, repass):
    assert run(SETS + MOSES + "tune = {}\n")["sets"]["test"]["final"] < 50
    said = repass("export", "work", "-o", "bundle").err
    assert "does not hold" in said and "model/moses.ini" in said
    assert "--allow-code" in repass("apply", "bundle", "test.src", status=2).err
    done = repass("apply", "bundle", "--allow-code", stdin=Path("test.src").read_bytes())
    assert done.out == Path("work/output/test.txt").read_text()


def test_moses_is_not_asked_again_for_what_it_finished_before_it_failed(run, write):
    lines = [f"a {n}" for n in range(9)]
    sets = '[sets]\ntest = { source = "test.src" }\n'
    write("test.src", "\n".join([*lines[:6], "CRASH", *lines[7:]]) + "\n")
    assert "cannot translate that" in run(sets + MOSES, status=2)
    write("test.src", "\n".join(lines) + "\n")
    run(sets + MOSES)
    assert runs()[-1] == repr("a 5\na 6\na 7\na 8\n")
    resumed = Path("work/output/test.jsonl").read_text()
    Path("work").rename("resumed")
    run(sets + MOSES)
    assert Path("work/output/test.jsonl").read_text() == resumed


@pytest.mark.parametrize(("output", "asked"), [('"{{output}}"', 6), ('"/dev/stdout"', 50)])
def test_a_command_keeps_its_answers_unless_they_could_be_its_last_words(run, write, output, asked):
    write("d.py", """import os, sys
lines, out = sys.stdin.readlines(), open(sys.argv[1], "a")
print(len(lines), file=open("asked", "w"))
for line in lines:
    if line == "line 45\\n" and not os.path.exists("mended"):
        sys.exit(print("no quota") or out.flush() or 1)
    out.write(line.upper())
""")  # fmt: skip
    write("test.src", "".join(f"line {n}\n" for n in range(1, 51)))
    text = '[sets]\ntest = { source = "test.src" }\n[[passes]]\nuse = "command"\ndepends = []\n'
    text += f'format = "text"\nrun = ["{sys.executable}", "d.py", {output}]\n'
    run(text, status=2)
    write("mended", "")
    run(text)
    assert int(Path("asked").read_text()) == asked
    assert Path("work/output/test.txt").read_text() == Path("test.src").read_text().upper()

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from repass.pipeline.workfolder import WorkFolder

PIPELINE = """\
[vars]
data = "."
order = 2

[sets]
dev  = { nbest = "{data}/dev.jsonl" }
test = { nbest = "{data}/test.jsonl" }

[features]
lm = { use = "ngram", train = "{data}/text.txt", order = "{order}" }

[[passes]]
use = "rescore"
features = ["lm", "length"]
tune = { on = "dev", metric = "wer" }
"""


@pytest.fixture
def run(repass, toy, write):
    def run(*arguments, edit=("", ""), more="", status=0):
        assert edit[0] in PIPELINE
        write("p.toml", PIPELINE.replace(*edit) + more)
        return repass("run", "p.toml", "--work", "work", *arguments, status=status)

    return run


def results():
    return json.loads(Path("work/results.json").read_text())


def recomputed():
    features = [item for step in results()["passes"] for item in step["features"].items()]
    return {name for name, record in features if not record["sets"]["test"]["cached"]}


def references(name):
    return [json.loads(line)["ref"] for line in Path(f"{name}.jsonl").read_text().splitlines()]


def test_output_is_better_and_the_proof_is_printed(run):
    table = run().out
    assert Path("work/output/test.txt").read_text().splitlines() == references("test")
    test = results()["sets"]["test"]
    assert test["first_pass"] == test["gain"] > test["low"] > 0 == test["final"] == test["oracle"]
    assert f"{test['low']:+.2f} to {test['high']:+.2f}" in table
    assert "dev (tuned on)" in table


def test_test_references_change_nothing(run, write):
    run()
    before = Path("work/weights/1.json").read_text()
    write("test.jsonl", Path("test.jsonl").read_text().replace('"ref"', '"note"'))
    assert "would need references" in run("--work", "other").out
    assert Path("other/weights/1.json").read_text() == before
    assert Path("other/output/test.txt").read_text() == Path("work/output/test.txt").read_text()


def test_only_what_changed_is_recomputed(run, write):
    run()
    assert recomputed() == {"lm", "length"}
    assert "Tuning" not in run().err
    assert "Tuning" in run(edit=('"wer"', '"wer", optimizer = "mira"')).err
    assert recomputed() == set()
    run(edit=('"length"', '"rank", "length"'))
    assert recomputed() == {"rank"}
    run("--var", "order=3")
    assert recomputed() == {"lm"}
    write("text.txt", Path("text.txt").read_text().replace("cats", "dogs"))
    run()
    assert recomputed() == {"lm"}


def test_the_cache_goes_by_content_not_by_place(run, write):
    run()
    for name in ("dev.jsonl", "test.jsonl", "text.txt"):
        write(f"moved/{name}", Path(name).read_bytes())
    assert "Training" not in run("--var", "data=moved").err
    assert recomputed() == set()


def test_warnings_are_given_again_from_the_cache(run):
    assert "Constant within every dev segment" in run().err
    assert "Constant within every dev segment" in run().err
    assert any("Constant" in warning for warning in results()["warnings"])


def zeroed_pages(data):
    return b"".join(data[at : at + 3000].ljust(4096, b"\0") for at in range(0, len(data), 4096))


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"junk" + b[4:], zeroed_pages]
)
def test_a_damaged_cache_is_made_again(run, damage):
    table = run().out
    for entry in Path("work/cache").glob("[!.]*"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert run().out == table and recomputed()
    assert run().out == table and not recomputed()


def test_a_killed_run_leaves_no_output_and_resumes(run, write):
    killer = "import os\ndef killer(text):\n    if os.environ.get('DIE'): os.kill(os.getpid(), 9)\n"
    write("killer.py", killer + "    return 0\n")
    edit = ('"length"', '"killer.py:killer"')
    write("p.toml", PIPELINE.replace(*edit))
    command = [sys.executable, "-m", "repass", "run", "p.toml", "--work", "work"]
    assert subprocess.run(command, env=os.environ | {"DIE": "1"}).returncode == -signal.SIGKILL
    assert sorted(path.name for path in Path("work").iterdir()) == ["cache"]
    half_written = write("work/cache/.entry.1234abcd.part", "half")
    said = run(edit=edit).err
    assert "Training" not in said and "Scoring dev with lm" not in said
    assert not half_written.exists()


def test_two_runs_cannot_share_a_folder(run):
    with WorkFolder(Path("work"), []).taken([]):
        assert "another run" in run(status=2).err


def test_paths_are_relative_to_the_file_and_var_paths_to_the_user(repass, toy, write):
    write("sub/p.toml", PIPELINE.replace('data = "."', 'data = ".."'))
    first = repass("run", "sub/p.toml", "--work", "work").out
    assert repass("run", "sub/p.toml", "--work", "work", "--var", "data=.").out == first


def test_references_are_found_by_pattern_or_not_at_all(run, write):
    write("test.jsonl", (text := Path("test.jsonl").read_text()).replace('"ref"', '"note"'))
    edit = ('test.jsonl" }', 'test.jsonl", ref = "ref.*" }')
    assert "would need references" in run(edit=edit).out
    for name in "AB":
        write(f"ref.{name}", "".join(json.loads(line)["ref"] + "\n" for line in text.splitlines()))
    assert "nrefs:2" in run(edit=edit).out


def test_a_second_pass_sees_only_what_the_first_kept(run, write):
    write(
        "few.py",
        "class Few:\n    def score(self, nbest):\n"
        "        assert max(nbest.sizes) == 2\n        return nbest.ranks\n",
    )
    second = '[[passes]]\nuse = "rescore"\ntop = 2\nfeatures = ["few=few.py:Few"]\n'
    assert "rescore 2" in run(more=second + 'tune = { metric = "wer" }').out
    assert results()["sets"]["test"]["passes"] == [0, 0]


def test_given_weights_need_no_dev_references(run):
    run(edit=('tune = { on = "dev", metric = "wer" }', "weights = { lm_oov = -1 }"))
    assert Path("work/output/test.txt").read_text().splitlines() == references("test")


def test_each_set_has_its_own_column_file(run, write):
    for name in ("dev", "test"):
        lines = map(json.loads, Path(f"{name}.jsonl").read_text().splitlines())
        right = [int(hyp["text"] == line["ref"]) for line in lines for hyp in line["hyps"]]
        write(f"{name}.scores", "\n".join(map(str, right)))
    run(edit=('"lm", "length"', '"mine=column:{set}.scores"'))
    assert results()["sets"]["test"]["final"] == 0
    assert "{set}" in run(edit=('"lm", "length"', '"column:dev.scores"'), status=2).err


def test_training_text_that_holds_the_references_is_reported(run, write):
    write("text.txt", Path("text.txt").read_text() + "\n".join(references("test")))
    assert "holds 100% of the references of 'test'" in run().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "metric =",
            "metrc =",
            "p.toml:15: passes.1.tune: unknown key 'metrc'. Did you mean 'metric'?",
        ),
        ("[[passes]]", "[[pases]]", "p.toml:12: unknown key 'pases'. Did you mean 'passes'?"),
        (
            "features = [",
            "featurs = [",
            "p.toml:14: unknown key 'featurs'. Did you mean 'features'?",
        ),
        (
            "test = { nbest",
            "test = { nbst",
            "p.toml:7: sets.test: unknown key 'nbst'. Did you mean 'nbest'?",
        ),
        (
            'order = "{',
            'oder = "{',
            "p.toml:10: feature 'lm' has no option 'oder'. Did you mean 'order'?",
        ),
        ('"{order}"', '"three"', "p.toml:10: trainer 'ngram': 'order' cannot be 'three'"),
        ('"ngram"', '"mine.py"', "as in mine.py:MyScorer"),
        ('"ngram"', '"ngrams"', "p.toml:10: unknown feature 'ngrams'. Did you mean 'ngram'?"),
        ('"length"', '"lenght"', "Did you mean 'length'?"),
        ('"length"', '"lm"', "already a column 'lm'"),
        ('"length"', '"consensus,column=ml"', "needs the column 'ml'"),
        ('"wer"', '"wer", runs = "many"', "p.toml:15: 'passes.1.tune.runs' cannot be 'many'"),
        ('"wer"', '"wer", optimizer = "mira,c=0"', "above 0"),
        ('"wer"', '"wer", fix = ["scor"]', "Did you mean 'score'?"),
        ('"wer"', '"wer"; ', "p.toml:15: not valid TOML"),
        ('on = "dev"', 'on = "test"', "must not be tuned on"),
        ("{data}/text.txt", "test.jsonl", "a file of the set 'test'"),
        ("{data}/text.txt", "{dta}/text.txt", "p.toml:10: {dta} has no value"),
        ("text.txt", "gone.txt", "gone.txt: no such file"),
        ("test.jsonl", "gone.jsonl", "gone.jsonl: no such file"),
        ("dev.jsonl", "text.txt", "no references to tune on"),
        ('test.jsonl"', 'test.jsonl", ref = "text.txt"', "200 lines, but test.jsonl has 60"),
        ("test.jsonl", "text.txt", "lacks the features score"),
        ("tune =", "weights = { lmm = 1 }\ntune =", "'lmm' has a weight but is not in the list"),
        ("[vars]", "version = 2\n[vars]", "Upgrade"),
    ],
)
def test_faults_stop_the_run_before_any_training(run, old, new, message):
    assert message in run(edit=(old, new), status=2).err
    assert not list(Path("work").glob("**/*.model"))


def test_a_misspelt_variable_is_refused(run):
    assert "Did you mean 'data'?" in run("--var", "date=x", status=2).err


def test_a_pass_may_only_prune(run):
    run(edit=("[[passes]]", '[[passes]]\nuse = "rescore"\ntop = 1\n[[passes]]'))
    assert results()["sets"]["test"]["changed"] == 0
    assert (
        "needs `weights`" in run(edit=('tune = { on = "dev", metric = "wer" }', ""), status=2).err
    )


def test_the_set_that_lacks_a_source_is_named(repass, toy, write):
    write("mine.py", "def ratio(text, source):\n    return len(text) / len(source)\n")
    sets = ("test.jsonl", "--dev", "dev.jsonl", "--source", write("test.src", "x\n" * 60))
    done = repass(
        "rescore", *sets, "--metric", "wer", "-f", "mine.py:ratio", "--work", "w", status=2
    )
    assert "'dev' has none" in done.err and "--dev-source" in done.err

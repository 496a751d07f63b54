import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

MOSES = "0 ||| a b ||| LM0= -2 TM0= -1 -1 ||| -1\n0 ||| a c ||| LM0= -1 TM0= -3 -1 ||| -2\n"


def test_the_steps_one_by_one_equal_the_short_way(repass, toy, write):
    repass("train", "ngram", "--text", "text.txt", "--order", "2", "-o", "lm.arpa")
    features = ["-f", "lm=ngram:lm.arpa", "-f", "length"]
    for name in ("dev", "test"):
        repass("score", f"{name}.jsonl", *features, "-o", f"{name}.scored.jsonl.gz")
    repass("tune", "dev.scored.jsonl.gz", "--metric", "wer", "--optimizer", "mert", "-o", "w.json")
    chosen = repass("rerank", "test.scored.jsonl.gz", "--weights", "w.json").out
    repass(
        "rescore", "test.jsonl", "--dev", "dev.jsonl", *features, "--metric", "wer", "--work", "d"
    )
    assert Path("d/output/test.txt").read_text() == chosen != repass("rerank", "test.jsonl").out
    repass("rerank", "test.scored.jsonl.gz", "--weights", "w.json", "-o", "chosen.txt")
    assert Path("chosen.txt").read_text() == chosen
    stored = json.loads(Path("w.json").read_text())
    assert stored["weights"] == json.loads(Path("d/weights/1.json").read_text())["weights"]
    assert (stored["version"], stored["seed"], stored["dev"]) == (1, 1, "dev.scored.jsonl.gz")
    assert stored["metric"].startswith("wer|")


def test_rescore_leaves_a_pipeline_that_runs_from_anywhere(repass, toy, monkeypatch):
    scorer = "awk=command:awk '{print gsub(/u[hm]/, x)}' \"-\""
    arguments = ["test.jsonl", "--dev", "dev.jsonl", "--metric", "wer", "--fix", "score=1"]
    table = repass(
        "rescore",
        *arguments,
        "-f",
        scorer,
        "-f",
        "a=command:awk {print}1{} -",
        "--work",
        "bad",
        status=2,
    )
    assert "is not a line of numbers" in table.err
    table = repass("rescore", *arguments, "-f", scorer, "--work", "d").out
    monkeypatch.chdir("d")
    assert repass("run", "pipeline.toml", "--work", "again").out == table
    assert json.loads(Path("results.json").read_text())["sets"]["test"]["final"] == 0


def test_a_project_can_be_moved_with_its_work_folder(repass, toy, tmp_path, monkeypatch):
    flags = ["--dev", "dev.jsonl", "--metric", "wer", "-f", "length", "--work", "runs/a"]
    table = repass("rescore", "test.jsonl", *flags).out
    monkeypatch.chdir(tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-moved")))
    assert repass("run", "runs/a/pipeline.toml", "--work", "runs/b").out == table


def test_rescore_keeps_a_users_own_pipeline(repass, toy, write):
    own = write("d/pipeline.toml", "# mine\n")
    arguments = ["test.jsonl", "--dev", "dev.jsonl", "--metric", "wer", "--work", "d"]
    assert "would be lost" in repass("rescore", *arguments, status=2).err
    assert own.read_text() == "# mine\n"


def test_info_on_compressed_standard_input(repass):
    info = json.loads(repass("info", "-", "--json", stdin=gzip.compress(MOSES.encode())).out)
    assert (info["format"], info["segments"], info["hypotheses"]) == ("moses", 1, 2)
    assert info["features"] == ["LM0", "TM0_0", "TM0_1", "score"]


def test_convert_there_and_back(repass, write):
    repass("convert", write("a.nbest", MOSES), "-o", "b.jsonl")
    back = repass("convert", "b.jsonl", "-o", "-", "--to", "moses").out
    assert back.replace(".0", "") == MOSES
    assert repass("convert", "b.jsonl", "-o", "-", "--to", "kaldi").out == "0 a b\n"


def test_tuning_writes_weights_that_moses_reads(repass, write):
    write("list", "".join(re.sub(r"(?m)^0", str(n), MOSES) for n in range(10)))
    write("ref", "a c\n" * 10), write("init", "LM0= 1\nTM0= 1 1\n")
    arguments = ["list", "--ref", "ref", "--metric", "chrf", "--init", "init", "--fix", "score=0"]
    repass("tune", *arguments, "--to", "moses", "-o", "w")
    assert [line.split()[0] for line in Path("w").read_text().splitlines()] == ["LM0=", "TM0="]
    assert repass("rerank", "list", "--weights", "w").out == "a c\n" * 10


def test_eval_takes_references_from_a_list_and_ignores_an_idle_tokeniser(repass, toy, write):
    own = repass("eval", "test.jsonl", "--metric", "cer").out
    write("chosen", repass("rerank", "test.jsonl").out)
    outcome = repass("eval", "chosen", "--ref", "test.jsonl", "--metric", "cer", "--tokenize", "zh")
    assert outcome.out == own
    assert "'zh' is ignored" in outcome.err
    mixed = ["eval", "dev.jsonl", "--ref", "test.jsonl", "--metric", "wer"]
    assert "of the same set" in repass(*mixed, status=2).err


def test_eval_counts_silence_and_blank_output(repass, write):
    arguments = [write("hyp", "\nx\n"), "--ref", write("ref", "a b\n\n"), "--metric", "wer"]
    assert json.loads(repass("eval", *arguments, "--json").out)["score"] == 150


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval list --metric blue", "Did you mean 'bleu'?"),
        ("eval list --metric wer", "Give them with --ref"),
        ("eval list --metric wer,lowercas=1", "Did you mean 'lowercase'?"),
        ("info gone", "gone: no such file"),
        ("info list --from mosse", "Did you mean 'moses'?"),
        ("info list --jsno", "unrecognized"),
        ("score list -f ngam:x.arpa -o out", "Did you mean 'ngram'?"),
        ("score list -f ngram -o out", "needs either a model"),
        ("score list -f LM0=length -o out", "already a column 'LM0'"),
        ("score list -f length -o out.txt", "holds no scores"),
        ("score list -f length -o list/out", "not a writable folder"),
        ("score list -f length,unit -o out", "cannot read the feature"),
        ("score list -f own.py:crash -o out", "own.py:2: ZeroDivisionError"),
        ("score list -f own.py:crsh -o out", "Did you mean 'crash'?"),
        ("score list -f gone.py:x -o out", "no such plug-in file"),
        ("train ngram --text list --ordr 2 -o out", "Did you mean 'order'?"),
        ("train ngram -o out", "--text"),
        ("tune list --ref ref --metric wer --runs 0 -o out", "at least 1"),
    ],
)
def test_bad_usage_gets_a_message_and_writes_nothing(repass, write, arguments, message):
    (
        write("list", MOSES),
        write("ref", "a\n"),
        write("own.py", "def crash(text):\n    return 1 / 0\n"),
    )
    outcome = repass(*arguments.split(), status=2)
    assert message in outcome.err
    assert not outcome.out and not list(Path().glob("out*"))


def test_control_characters_do_not_reach_the_terminal(repass, write):
    outcome = repass("info", write("in", json.dumps({"id": "\x1b[2J", "hyps": []})))
    assert "\x1b" not in outcome.out + outcome.err
    assert "\\x1b[2J" in outcome.out


def test_entry_points_and_modules_supply_plug_ins(repass, write, monkeypatch, tmp_path):
    write(
        "site/vowels.py",
        "def count(text, letter: str = 'a', times=1):\n    return times * text.count(letter)\n",
    )
    write("site/vowels-1.dist-info/METADATA", "Name: vowels\nVersion: 1\n")
    write("site/vowels-1.dist-info/entry_points.txt", "[repass.feature]\nvowel = vowels:count\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    features = ["-f", "b=vowel:b,times=3", "-f", "vowels:count"]
    hyps = json.loads(repass("score", write("list", MOSES), *features, "-o", "-").out)["hyps"]
    assert [(hyp["b"], hyp["count"]) for hyp in hyps] == [(3, 1), (0, 1)]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "pydantic", "rich"}),
        ("eval dev.jsonl --metric wer", {"numba", "torch", "sklearn", "sacrebleu"}),
        (
            "rescore test.jsonl --dev dev.jsonl -f ngram,train=text.txt --metric bleu --work d",
            {"torch", "sklearn", "transformers"},
        ),
    ],
)
def test_a_command_loads_only_what_it_uses(toy, tmp_path, arguments, unwanted):
    code = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
    command = [sys.executable, "-c", code + "runpy.run_module('repass')", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "repass.cli.parser" in loaded
    assert not loaded & unwanted


@pytest.mark.parametrize(("boost", "wanted"), [(0, "Zentrova"), (-50, "Zen Trova")])
def test_a_corrector_of_terms_takes_the_list_of_the_terms_flag(repass, write, boost, wanted):
    write("said.txt", "We launched Zen Trova in May.\n")
    flags = ["--terms", write("names.txt", "Zentrova\n"), "--work", "w"]
    repass("correct", "said.txt", "--corrector", f"correct-terms,boost={boost}", *flags)
    assert Path("w/output/test.txt").read_text() == f"We launched {wanted} in May.\n"

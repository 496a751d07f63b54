"""A run replaces and deletes only what repass wrote."""

import json
from pathlib import Path

import pytest

RESCORE = ("rescore", "test.jsonl", "--dev", "dev.jsonl", "--metric", "wer", "-f", "length")


def everything():
    return {file: file.is_file() and file.read_bytes() for file in Path().rglob("*")}


@pytest.mark.parametrize(
    "name",
    [
        *("results.json", "report.html", "export.json", "pipeline.toml", "output"),
        *("output/test.txt", "output/dev.ctm", "weights/1.json", "weights/1.model"),
    ],
)
def test_a_file_of_the_users_stops_the_run_before_any_work(repass, toy, write, name):
    write(name, '{"mine": true}')
    before = everything()
    assert f"{name} would be lost" in repass(*RESCORE, "--work", ".", status=2).err
    assert everything() == before


def test_other_files_of_the_users_stay_through_any_number_of_runs(repass, toy, write):
    names = [".big.iso.part", ".notes.txt.0123abcd.part", "cache/unfinished/notes.txt"]
    names += ["cache/.tmp-notes", "output/mine.txt", "weights/best.json", "weights/7.json"]
    for name in names:
        write(name, "mine")
    for _ in range(2):
        assert "earlier run" not in repass(*RESCORE, "--work", ".").err
    assert {Path(name).read_text() for name in names} == {"mine"}


def test_an_output_that_was_edited_is_the_users(repass, toy, write):
    repass(*RESCORE, "--work", "w")
    write("w/output/test.txt", "corrected by hand\n")
    assert "output/test.txt would be lost" in repass(*RESCORE, "--work", "w", status=2).err
    Path("w/output/test.txt").rename("corrected.txt")
    repass(*RESCORE, "--work", "w")


@pytest.mark.parametrize("through_link", [False, True])
def test_an_input_is_never_replaced(repass, toy, through_link):
    repass(*RESCORE, "--work", "w")
    before, given = Path("w/output/test.jsonl").read_bytes(), "w/output/test.jsonl"
    if through_link:
        Path("link.jsonl").symlink_to(given)
    again = ("rescore", "link.jsonl" if through_link else given, *RESCORE[2:6], "--work", "w")
    assert "an input of the run" in repass(*again, status=2).err
    with_weights = (*RESCORE, "--init", "w/weights/1.json", "--work", "w")
    assert "an input of the run" in repass(*with_weights, status=2).err
    assert Path(given).read_bytes() == before


def test_nor_is_a_list_that_gives_the_context(repass, toy, write):
    repass(*RESCORE, "--work", "w")
    sets = '[sets]\ntest = { nbest = "test.jsonl", context = "w/output/test.jsonl" }\n'
    write("p.toml", sets + '[[passes]]\nuse = "lowercase"\n')
    assert "an input of the run" in repass("run", "p.toml", "--work", "w", status=2).err


def test_a_sets_stale_files_go_and_another_sets_are_pointed_out(repass, write):
    def run(name, file):
        passes = '[[passes]]\nuse = "rescore"\ntop = 1\n'
        write("p.toml", f'[sets]\n{name} = {{ nbest = "{file}" }}\n{passes}')
        said = repass("run", "p.toml", "--work", "w").err
        return sorted(file.name for file in Path("w/output").iterdir()), said

    write("timed.ctm", "call 1 0.0 0.5 hello\n")
    write("plain.txt", "hello\n")
    assert run("one", "timed.ctm")[0] == [
        "one",
        "one.ctm",
        "one.jsonl",
        "one.seglst.json",
        "one.txt",
    ]
    assert run("one", "plain.txt")[0] == ["one.jsonl", "one.txt"]
    files, said = run("two", "plain.txt")
    assert len(files) == 4 and "output/one.jsonl, output/one.txt, from an earlier run" in said


@pytest.mark.parametrize(("keep", "depth"), [((), 1), (("--keep", "0"), 1), (("--keep", "3"), 3)])
def test_the_list_is_always_written_with_its_ids(repass, toy, keep, depth):
    repass(*RESCORE, *keep, "--work", "w")
    lines = [json.loads(line) for line in Path("w/output/test.jsonl").read_text().splitlines()]
    assert [line["id"] for line in lines] == [f"test-{n}" for n in range(60)]
    assert {len(line["hyps"]) for line in lines} == {depth}


def test_the_pipeline_that_a_command_leaves_gives_the_same_output(repass, toy, write):
    write("{odd}.txt", Path("text.txt").read_text())
    repass(*RESCORE, "-f", "ngram,train={odd}.txt", "--work", "w")
    repass("run", "w/pipeline.toml", "--work", "again")
    for name in ("output/test.jsonl", "weights/1.json"):
        assert Path("again", name).read_text() == Path("w", name).read_text()

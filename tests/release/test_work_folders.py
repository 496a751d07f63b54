"""A release's work folders, whole with their caches and reports, can be run into and exported.

Each folder of projects/ holds the inputs, and what that release's two commands left.
"""

import shutil
from pathlib import Path

import pytest

from tests.release.store import PROJECT_COMMANDS as COMMANDS
from tests.release.store import PROJECTS

INPUTS = {"rescored": ["test.jsonl"], "combined": [f"{name}=test.{name}.txt" for name in "abc"]}

pytestmark = pytest.mark.parametrize("work", COMMANDS)


@pytest.fixture(autouse=True, params=sorted(PROJECTS.iterdir()), ids=lambda folder: folder.name)
def project(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def output(work):
    return Path(work, "output/test.txt").read_text(encoding="utf-8")


def test_it_is_exported_as_it_stands(repass, work):
    repass("export", work, "-o", "bundle")
    assert repass("apply", "bundle", *INPUTS[work]).out == output(work)


@pytest.mark.parametrize("by_its_pipeline", [False, True])
def test_a_run_into_it_equals_a_fresh_run_and_is_exported(repass, write, work, by_its_pipeline):
    notes = write(f"{work}/notes.txt", "the user's own\n")
    report = Path(work, "report.html").stat()
    again = ["run", f"{work}/pipeline.toml"] if by_its_pipeline else COMMANDS[work].split()
    repass(*again, "--work", work)
    repass(*COMMANDS[work].split(), "--work", "fresh")
    assert output(work) == output("fresh")
    assert Path(work, "report.html").stat() != report
    assert notes.read_text() == "the user's own\n"
    repass("export", work, "-o", "bundle")
    assert repass("apply", "bundle", *INPUTS[work]).out == output(work)


def test_its_weights_still_give_its_output(repass, work):
    weights = f"{work}/weights/1.json"
    if work == "rescored":
        (model,) = Path(work, "cache").glob("*.model")
        repass("score", "test.jsonl", "-f", f"lm=ngram:{model}", "-f", "length", "-o", "s.jsonl")
        repass("rerank", "s.jsonl", "--weights", weights, "-o", "new/output/test.txt")
    else:
        untuned = COMMANDS[work].partition("--dev")[0].split()
        repass(*untuned, "--weights", weights, "--work", "new")
    assert output("new") == output(work)

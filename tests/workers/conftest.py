import shutil
from pathlib import Path

import pytest

from benchmarks.generated import write_lists, write_text
from tests.workers.tools import PIPELINE, RUN, finish, outcome, running_cluster, start


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """Lists that are cut into five pieces or so, and a pipeline on them."""
    folder = tmp_path_factory.mktemp("inputs")
    write_lists(folder / "dev.jsonl", 300, depth=8, seed=1)
    write_lists(folder / "test.jsonl", 300, depth=8, seed=2)
    write_text(folder / "text.txt", 5000)
    shutil.copy(Path(__file__).with_name("scorers.py"), folder)
    (folder / "pipeline.toml").write_text(PIPELINE)
    return folder


@pytest.fixture
def here(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def undisturbed(inputs, tmp_path_factory):
    """A run without workers: its outcome, its folder, and how many changes it made there."""
    folder = shutil.copytree(inputs, tmp_path_factory.mktemp("undisturbed"), dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        out, _ = finish(start(*RUN), 0)
        return outcome(), folder / "work", int(out.split()[-2])


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), workers=2) as running:
        yield running


@pytest.fixture(params=["jobs", "dask"])
def workers(request):
    """The flags for each kind."""
    if request.param == "jobs":
        return "--jobs", "2"
    return "--scheduler", request.getfixturevalue("cluster").address

"""Workers change nothing but the time."""

import json
import shutil
import socket
import sys
from contextlib import closing
from functools import partial
from importlib import import_module
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest

import repass as package
from benchmarks.generated import segments
from repass.errors import RepassError
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.workers.packing import pack
from repass.workers.processes import Local
from repass.workers.spread import Resident, as_start, spread, spreading_over
from tests.workers.tools import ENV, RUN, alive, events, outcome, running_cluster, until

SCORE = ("score", "dev.jsonl", "-o", "out.jsonl", "-f")


def test_a_run_is_the_same_and_loads_once_in_each_worker(here, repass, workers, undisturbed):
    repass(*RUN, *workers)
    assert outcome() == undisturbed[0]
    loads = events("load")
    assert 1 <= len(loads) == len(set(loads)) <= 2
    assert set(events("piece")) <= set(loads) and len(events("piece")) >= 8
    until(lambda: not any(alive(pid) for pid, _ in loads), "the workers' end")


def test_messages_sparse_columns_and_the_encoding_cross_over(here, repass, workers):
    Path("words.txt").write_bytes("语言模型".encode("gb18030"))
    command = [*SCORE, "scorers.py:Initials", "-f", "scorers.py:Listed:words.txt"]
    alone = repass(*command, "--encoding", "gb18030").err
    expected = Path("out.jsonl").read_bytes()
    assert json.loads(expected.splitlines()[0])["hyps"][0]["listed"] == 4
    assert repass(*command, "--encoding", "gb18030", *workers).err == alone
    assert alone.count("Initials is") == 2
    assert Path("out.jsonl").read_bytes() == expected


@pytest.mark.parametrize("fault", ["refuse", "crash"])
def test_the_first_error_is_given_as_without_workers(here, repass, workers, fault):
    Path(fault).touch()
    alone = repass(*SCORE, "scorers.py:Watched", status=2).err
    assert ("mine.txt:7: no score for segment 1" if fault == "refuse" else "a slip") in alone
    assert repass(*SCORE, "scorers.py:Watched", *workers, status=2).err == alone


def test_a_combination_is_the_same(here, repass, monkeypatch):
    """With tasks so small that every step is cut."""
    for module in ("memt.inputs", "network.align", "network.decode"):
        monkeypatch.setattr(f"repass.combine.{module}._SMALLEST", 400)
    made = list(segments(30, depth=3))
    for at in range(3):
        Path(f"system{at}.txt").write_text("".join(f"{s.hypotheses[at]}\n" for s in made))
    Path("ref.txt").write_text("".join(f"{s.reference}\n" for s in made))
    repass("train", "ngram", "--text", "text.txt", "-o", "lm.model")
    command = ["combine", "--test", "system*.txt", "--dev", "system*.txt", "--dev-ref", "ref.txt"]
    command += ["--metric", "wer", "--lm", "lm.model", "--optimizer", "mert,restarts=1", "--runs=1"]
    for method in (["memt,beam=5"], ["network"]):
        for work, flags in (("one", []), ("two", ["--jobs", "2"])):
            repass(*command, "--method", *method, "--folds", "2", "--work", work, *flags)
        assert outcome("one") == outcome("two")
        assert outcome("two")["results"]["passes"][0]["method"] == method[0].partition(",")[0]


@pytest.fixture(scope="module")
def two_jobs():
    with closing(Local(2)) as local:
        yield local


def test_an_endless_stream_is_taken_only_a_little_ahead(two_jobs):
    tasks = count()
    with spreading_over(two_jobs):
        assert list(islice(spread(as_start(str), tasks), 20)) == list(map(str, range(20)))
    assert next(tasks) <= 25


def test_the_results_before_a_fault_in_the_input_are_given(two_jobs):
    def tasks():
        yield from (1, 2)
        raise RepassError("cut off")

    done = []
    with spreading_over(two_jobs), pytest.raises(RepassError, match="cut off"):
        done.extend(spread(as_start(str), tasks()))
    assert done == ["1", "2"]


def test_work_that_cannot_be_sent_is_done_here(two_jobs):
    with spreading_over(two_jobs):
        assert list(spread(lambda: lambda task: task + 1, [1, 2])) == [2, 3]
        assert list(spread(as_start(callable), [len, lambda: 0, 3])) == [True, True, False]


def test_a_bug_keeps_its_traceback(two_jobs):
    with spreading_over(two_jobs), pytest.raises(RuntimeError, match=r"(?s)Traceback.*TypeError"):
        list(spread(as_start(len), [1]))


def test_a_module_that_a_worker_lacks_is_named(two_jobs, write, monkeypatch):
    monkeypatch.syspath_prepend(write("only_here.py", "def start(): return str").parent)
    start = import_module("only_here").start
    with spreading_over(two_jobs), pytest.raises(RepassError, match="cannot import only_here"):
        list(spread(start, [1]))


def test_a_released_model_is_freed_and_loaded_again(here):
    from repass.plugins.find import find

    Path("held.py").write_text(
        "from scorers import note\nclass Held:\n    def __init__(self): note('load')\n"
        "    def __del__(self): note('free')\n    def __call__(self, task): return task\n"
    )
    with closing(Local(1)) as local, spreading_over(local):
        resident = Resident(find("feature", "held.py:Held"))
        assert [*spread(resident, [1]), *spread(resident, [2])] == [1, 2]
        assert (len(events("load")), events("free")) == (1, [])
        resident.release()
        assert list(spread(resident, [3])) == [3]
        assert (len(events("load")), len(events("free"))) == (2, 1)


def test_a_mapped_model_is_sent_as_its_place_in_the_file(two_jobs, tmp_path):
    values = np.arange(100_000.0)
    save_model(tmp_path / "m", ModelFile("test", {}, {"a": np.ones(3), "b": values}))
    mapped = load_model(tmp_path / "m", "test").arrays["b"][7:]
    assert len(pack(mapped)) < 1000
    with spreading_over(two_jobs):
        assert list(spread(as_start(partial(np.take, mapped)), [0, 99_992])) == [7, 99_999]


def test_flags_that_make_no_sense_are_refused(here, repass, monkeypatch):
    assert "1 or more" in repass(*RUN, "--jobs", "0", status=2).err
    assert "not both" in repass(*RUN, "--jobs", "2", "--scheduler", "s.json", status=2).err
    assert "s.json: no scheduler file" in repass(*RUN, "--scheduler", "s.json", status=2).err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'repass[dask]'" in repass(*RUN, "--scheduler", "s.json", status=2).err


def test_an_unreachable_scheduler_is_named(here, repass, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.3s")
    with socket.socket() as ours:  # bound, so that the port is nobody else's, but not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        err = repass(*RUN, "--scheduler", address, status=2).err
    assert f"no Dask scheduler answers at {address}" in err


def test_a_dask_worker_under_a_nanny_sees_each_runs_own_helper(here, repass):
    """A nanny's worker is a daemon, which by default may start no process."""
    Path("mine.py").write_text(
        "import edited_helper as helper\ndef value(text): return helper.VALUE"
    )
    (here / "cluster").mkdir()
    with running_cluster(here / "cluster", workers=0) as cluster:
        cluster.add_worker(nanny="--nanny")
        for value in (1, 22):
            Path("edited_helper.py").write_text(f"VALUE = {value}")
            repass(*SCORE, "v=mine.py:value", "--scheduler", cluster.file)
            first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
            assert first["hyps"][0]["v"] == value


def test_a_cluster_that_cannot_do_the_work_says_why(here, repass, monkeypatch):
    (here / "cluster").mkdir()
    with running_cluster(here / "cluster", workers=0) as cluster:
        command = [*SCORE, "length", "--scheduler", cluster.file]
        with monkeypatch.context() as patch:
            patch.setenv("REPASS_WORKER_WAIT", "0")
            assert "has had no workers for 0 seconds" in repass(*command, status=2).err

        other = here / "other" / "repass"
        shutil.copytree(Path(package.__file__).parent, other, ignore=lambda *_: ["__pycache__"])
        (other / "errors.py").write_text((other / "errors.py").read_text() + "# changed\n")
        cluster.add_worker(ENV | {"PYTHONPATH": str(other.parent)})
        cluster.wait_for_workers(1)
        assert "Install the same on every machine" in repass(*command, status=2).err


@pytest.mark.parametrize("who", ["scheduler", "workers"])
def test_another_python_is_named_before_any_task(here, repass, cluster, who, monkeypatch):
    from distributed import Client

    def versions(client, real=Client.get_versions):
        found = real(client)
        own = found[who] if who == "scheduler" else next(iter(found[who].values()))
        own["host"]["python"] = "3.99.0.final.0"
        return found

    monkeypatch.setattr(Client, "get_versions", versions)
    err = repass(*SCORE, "scorers.py:Watched", "--scheduler", cluster.address, status=2).err
    assert "has Python 3.99, but this is Python 3." in err and not events("load")

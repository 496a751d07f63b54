"""Each fault for real. A run or its rerun gives the undisturbed output, or stops with the cause."""

import json
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from repass.data.checksums import sha256_of
from repass.pipeline.cache.store import FILE
from tests.workers.tools import ENV, RUN, alive, events, finish, outcome, start, until

pytestmark = pytest.mark.slow

SCORE = ("score", "dev.jsonl", "-f", "scorers.py:Watched", "-o", "out.jsonl")


def held(*arguments):
    """A run that has stopped in the middle of scoring, until `hold` is removed."""
    Path("hold").touch()
    process = start(*arguments)
    until(lambda: events("held") or process.poll() is not None, "scoring")
    assert process.poll() is None, process.communicate()
    return process


def test_a_killed_workers_task_is_done_again(here, repass, workers, undisturbed):
    Path("die").touch()
    repass(*RUN, *workers)
    assert not Path("die").exists()
    assert outcome() == undisturbed[0]


def test_a_task_that_kills_every_worker_stops_the_run(here, repass, workers):
    Path("always-die").touch()
    err = repass(*SCORE, *workers, status=2).err
    assert "3 workers died on one task; the last with SIGKILL" in err
    assert not list(here.glob("*out*"))


def test_a_killed_dask_workers_task_goes_to_another(here, repass, cluster, undisturbed):
    Path("kill-host").touch()
    try:
        repass(*RUN, "--scheduler", cluster.address)
    finally:
        cluster.add_worker()
        cluster.wait_for_workers(2)
    assert outcome() == undisturbed[0]
    orphans = [pid for pid, parent in events("piece") if not alive(parent)]
    assert orphans and until(lambda: not any(map(alive, orphans)), "their end")


def test_a_run_killed_at_random_points_never_mixes_two_runs(here, repass, workers, undisturbed):
    expected, _, changes = undisturbed
    rng = random.Random(workers[0])
    for point in sorted(rng.sample(range(2, changes // 2), 2)):
        finish(start(*RUN, *workers, killed_at=point), -signal.SIGKILL)
        assert outcome().items() <= expected.items()
    repass(*RUN)
    assert outcome() == expected
    assert not list(Path("work").rglob("*.part"))


def test_no_results_stand_beside_another_runs_output(here, undisturbed):
    """The work folder holds an earlier run's files, and this run is killed as it replaces them."""
    expected, finished, _ = undisturbed
    shutil.copytree(finished, "work")
    changes = int(finish(start(*RUN), 0)[0].split()[-2])
    seen = set()
    for point in random.Random(0).sample(range(changes - 8, changes + 1), 3):
        ledger = json.loads((finished / ".repass.json").read_text())
        shutil.copytree(finished, "work", dirs_exist_ok=True)
        for name in ("results.json", "output/dev.txt", "output/test.txt", "weights/1.json"):
            Path("work", name).write_text('"earlier"')
            ledger["files"][name] = sha256_of(Path("work", name))
        Path("work/.repass.json").write_text(json.dumps(ledger))
        earlier = outcome()
        finish(start(*RUN, killed_at=point), -signal.SIGKILL)
        found = outcome()
        assert found in (earlier, expected) or "results" not in found
        assert all(found[name] in (earlier[name], expected[name]) for name in found)
        seen.add("results" in found)
    assert False in seen


def test_a_killed_scoring_leaves_no_worker_and_goes_on_from_its_pieces(
    here, repass, undisturbed, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", ENV["PYTHONPATH"])  # a plug-in's results depend on it
    process = held(*RUN, "--jobs", "2")
    stored = Path("work/cache")
    children = psutil.Process(process.pid).children(recursive=True)
    assert len(children) >= 2  # with loky's resource trackers
    for each in (psutil.Process(process.pid), *children):
        assert each.net_connections() == []
    journal = stored / f"{FILE}-journal"  # which is there until the piece is committed
    until(lambda: b'{"letters"' in (stored / FILE).read_bytes() and not journal.exists(), "a piece")
    process.kill()
    finish(process, -signal.SIGKILL)
    until(lambda: not any(alive(child.pid) for child in children), "the workers' end")

    Path("hold").unlink()
    Path("events").unlink()
    repass(*RUN)
    assert outcome() == undisturbed[0]
    whole = (undisturbed[1].parent / "events").read_text().count("piece")
    assert len(events("piece")) < whole
    assert len(list(stored.glob("[!.]*"))) == len(list(undisturbed[1].glob("cache/[!.]*")))


def test_a_cluster_ends_the_tasks_of_a_run_that_is_killed(here, cluster, monkeypatch):
    monkeypatch.setitem(ENV, "LEASE", "3")
    process = held(*SCORE, "--scheduler", cluster.address)
    process.kill()
    finish(process, -signal.SIGKILL)
    until(lambda: not any(alive(pid) for pid, _ in events("held")), "the tasks' end")


def test_ctrl_c_stops_the_run_and_its_tasks(here, repass, workers, undisturbed):
    process = held(*RUN, *workers)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process, 130)[1].splitlines()[-1].startswith("error: interrupted.")
    until(lambda: not any(alive(pid) for pid, _ in events("held")), "the tasks' end")
    assert outcome() == {}
    Path("hold").unlink()
    repass(*RUN)
    assert outcome() == undisturbed[0]


def test_a_second_run_leaves_the_folder_to_the_first(here, repass, workers):
    command = ["rescore", "test.jsonl", "--dev", "dev.jsonl", "--metric", "wer"]
    command += ["--optimizer", "mert,restarts=1"]
    process = held(*command, "-f", "scorers.py:Watched", "--work", "work", *workers)
    written = Path("work/pipeline.toml").read_text()
    assert "another run is using this folder" in repass(*command, "--work", "work", status=2).err
    assert Path("work/pipeline.toml").read_text() == written
    Path("hold").unlink()
    finish(process, 0)
    repass(*command, "-f", "scorers.py:Watched", "--work", "alone")
    assert outcome() == outcome("alone")


def test_a_full_disk_is_named_and_leaves_no_short_file(here, repass, workers, undisturbed):
    expected, finished, _ = undisturbed
    largest = max(file.stat().st_size for file in finished.rglob("*") if file.is_file())
    for limit in (2000, largest * 3 // 4):
        err = finish(start(*RUN, *workers, file_limit=limit), 2)[1]
        assert "work" in err and "cannot be written" in err
        assert outcome() == {}
    repass(*RUN)
    assert outcome() == expected


def test_damaged_entries_and_models_are_made_again(here, repass, workers, undisturbed):
    shutil.copytree(undisturbed[1], "work")
    rng, files = random.Random(workers[0]), sorted(Path("work/cache").glob("[!.]*"))
    for file in files:
        data = bytearray(file.read_bytes())
        if rng.random() < 0.7:
            data[rng.randrange(len(data) // 2, len(data))] ^= 4
        else:
            del data[rng.randrange(len(data)) :]
        file.write_bytes(data)
    err = repass(*RUN, *workers).err
    assert "Training" in err
    assert outcome() == undisturbed[0]


def test_a_damaged_model_with_a_sound_entry_is_trained_again(here, repass, undisturbed):
    shutil.copytree(undisturbed[1], "work")
    (model,) = Path("work/cache").glob("*.model")
    sound = model.read_bytes()
    model.write_bytes(sound[:-5] + b"wrong")
    repass(*RUN)
    assert model.read_bytes() == sound and outcome() == undisturbed[0]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_decoder_and_its_children_end_with_the_run(here, how):
    Path("decoder.py").write_text(
        "import os, time, pathlib\nos.fork()\n"
        "with open('events', 'a') as f: print('held', os.getpid(), 0, file=f)\ntime.sleep(600)\n"
    )
    process = start(
        "decode", "command", "text.txt", "--run", f"{sys.executable} decoder.py", "-o", "out.jsonl"
    )
    until(lambda: len(events("held")) == 2 or process.poll() is not None, "the decoder's start")
    process.send_signal(how)
    finish(process, -how if how == signal.SIGKILL else 130)
    until(lambda: not any(alive(pid) for pid, _ in events("held")), "the decoder's end")

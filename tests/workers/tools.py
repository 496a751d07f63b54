"""Real runs in processes of their own, and a Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import repass

ENV = os.environ | {"PYTHONPATH": str(Path(repass.__file__).parents[1])}
PIPELINE = """
metric = "wer"
ablation = false
[sets]
dev = { nbest = "dev.jsonl" }
test = { nbest = "test.jsonl" }
[features]
mine = { use = "ngram", train = "text.txt" }
letters = { use = "scorers.py:Watched" }
[[passes]]
use = "rescore"
features = ["mine", "letters"]
tune = { on = "dev", optimizer = "mert,restarts=1", runs = 2 }
"""
RUN = ("run", "pipeline.toml", "--work", "work")

# Stores every piece, and kills itself just before its Nth change to the work folder.
_PROGRAM = """
import os, resource, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests in the background ignore it
left, limit = int(sys.argv[1]), int(sys.argv[2])
def watch(event, details):
    global left
    if event in ("os.rename", "os.remove") or event == "open" and details[2] & os.O_CREAT:
        if os.path.abspath(str(details[0])).startswith(os.path.abspath("work")):
            if (left := left - 1) == 0:
                os.kill(os.getpid(), 9)
sys.addaudithook(watch)
if limit:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
from repass.cli.main import main
from repass.pipeline.cache import store
from repass.workers import cluster
store._COMMIT_EVERY = 0
cluster.LEASE = float(os.environ.get("LEASE", cluster.LEASE))
status = main(sys.argv[3:])
print(-left, "changes")
sys.exit(status)
"""


def until(condition, what):
    """The limit is there only to turn a hang into a failure."""
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.02)
    return found


def start(*arguments, killed_at=0, file_limit=0):
    """In a process group of its own, as from a shell."""
    command = [sys.executable, "-c", _PROGRAM, *map(str, (killed_at, file_limit, *arguments))]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=ENV, process_group=0, **pipes)


def finish(process, status):
    """Its output ends only when all local workers have, since they share its standard error."""
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    assert "Traceback" not in err, err
    return out, err


def events(kind):
    """The process, and its parent, of each thing of a kind that `Watched` noted."""
    lines = Path("events").read_text().splitlines() if Path("events").exists() else []
    return [tuple(map(int, line.split()[1:])) for line in lines if line.startswith(kind)]


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def outcome(work="work"):
    """What users read of a run, without its timings."""

    def untimed(pairs):
        return {key: value for key, value in pairs if key not in ("seconds", "cached")}

    files = [file for name in ("output", "weights") for file in Path(work, name).glob("[!.]*")]
    found = {str(file.relative_to(work)): file.read_bytes() for file in files}
    if (results := Path(work, "results.json")).exists():
        found["results"] = json.loads(results.read_text(), object_pairs_hook=untimed)
    return found


class Cluster:
    def __init__(self, folder):
        self.folder, self.file, self.processes = folder, folder / "scheduler.json", []
        self.scheduler = self._start("scheduler", "--port", "0")
        self.address = until(self._address, "the scheduler's start")

    def add_worker(self, env=ENV, nanny="--no-nanny"):
        local = ("--local-directory", self.folder)
        return self._start("worker", self.address, "--nthreads=1", nanny, *local, env=env)

    def wait_for_workers(self, count):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=300)

    def _address(self):
        with suppress(OSError, ValueError):
            return json.loads(self.file.read_text())["address"]

    def _start(self, role, *arguments, env=ENV):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, arguments)]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command += ["--scheduler-file", str(self.file)] if role == "scheduler" else []
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        self.processes.append(process)
        return process


@contextmanager
def running_cluster(folder, workers):
    cluster = Cluster(folder)
    try:
        for _ in range(workers):
            cluster.add_worker()
        if workers:
            cluster.wait_for_workers(workers)
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()

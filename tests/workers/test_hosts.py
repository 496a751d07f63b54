"""A scheduler and two workers on hosts of their own, which share no folder with the run.

Each host is a network namespace, and each worker has an empty disk mounted over the tests' folders.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.pretrained.conftest import tiny  # noqa: F401
from tests.workers.tools import ENV, RUN, outcome, until

pytestmark = pytest.mark.slow

SCHEDULER = "tcp://10.9.0.1:8786"
SCORE = ("score", "dev.jsonl", "-o", "out.jsonl", "-f")
# Dask may give every task to one worker, so each waits in its first piece to be told its fate.
FRAGILE = """
import os, time
from scorers import Watched

class Fragile(Watched):
    def score(self, nbest):
        disk = {disk!r}
        os.makedirs(disk + "/scoring", exist_ok=True)
        while not os.path.exists(disk + "/live"):
            if os.path.exists(disk + "/die"):
                os.kill(os.getppid(), 9)
                os._exit(1)
            time.sleep(0.02)
        return super().score(nbest)
"""
TABLE = """
from pathlib import Path

def value(text):
    return float(Path(__file__).with_name("table.txt").read_text())
"""


class Hosts:
    def __init__(self, stack, folder):
        self._stack, self._folder, self._name = stack, folder, f"repass-{os.getpid()}"
        self.workers = {}
        self._add(self._name)
        self._ip(self._name, "link add hub type bridge", "addr add 10.9.0.1/24 dev hub")
        self._ip(self._name, "link set hub up")
        self._start(self._name, "scheduler", "true", "--host=10.9.0.1", "--port=8786")

    def add_worker(self, host):
        self._add(own := f"{self._name}-{host}")
        address = f"10.9.0.{len(self.workers) + 2}"
        self._ip(self._name, f"link add {host} type veth peer name wire netns {own}")
        self._ip(self._name, f"link set {host} master hub up")
        self._ip(own, f"addr add {address}/24 dev wire", "link set wire up")
        setup = f'hostname {host} && mount -t tmpfs none "$TMPDIR" && cd "$TMPDIR"'
        flags = SCHEDULER, f"--host={address}", "--nthreads=1", "--no-nanny"
        self.workers[host] = self._start(own, "worker", setup, *flags)

    def disk(self, host, path):
        """Where this process finds the file that the worker has at `path`."""
        return Path(f"/proc/{self.workers[host].pid}/root{Path(path).absolute()}")

    def run(self, *command):
        inside = ["ip", "netns", "exec", self._name, sys.executable, *command]
        return subprocess.run(inside, env=ENV, capture_output=True, text=True, timeout=300)

    def repass(self, *arguments, status=0):
        done = self.run("-m", "repass", *map(str, arguments), "--scheduler", SCHEDULER)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def _add(self, name):
        subprocess.run(["ip", "netns", "add", name], check=True, capture_output=True)
        self._stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        self._ip(name, "link set lo up")

    def _ip(self, name, *commands):
        for command in commands:
            subprocess.run(["ip", "-n", name, *command.split()], check=True, capture_output=True)

    def _start(self, name, role, setup, *flags):
        command = ["ip", "netns", "exec", name, "unshare", "--uts", "sh", "-c"]
        command += [f'{setup} && exec "$@"', "sh", sys.executable]
        command += ["-m", f"distributed.cli.dask_{role}", *flags, "--no-dashboard"]
        environment = ENV | {"TMPDIR": str(self._folder)}
        process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with ExitStack() as stack:
        try:
            made = Hosts(stack, tmp_path_factory.getbasetemp())
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("making network namespaces needs Linux, iproute2 and root")
        for host in ("first", "second"):
            made.add_worker(host)
        waiting = f"import distributed; distributed.Client('{SCHEDULER}').wait_for_workers(2)"
        assert made.run("-c", waiting).returncode == 0
        yield made


def test_models_and_plug_ins_are_sent_and_then_removed(
    here, hosts, undisturbed, repass, tmp_path_factory
):
    assert not hosts.disk("first", here).exists()
    assert "Sending" in hosts.repass(*RUN)
    assert outcome() == undisturbed[0]
    assert not Path("events").exists(), "the plug-in ran only on the workers' disks"
    disks = [hosts.disk(host, tmp_path_factory.getbasetemp()) for host in hosts.workers]
    assert not [copy for disk in disks for copy in disk.glob("repass-*")]

    assert "Scoring" not in hosts.repass(*RUN), "the results are cached"
    repass("export", "work", "-o", "bundle")
    assert any(Path("bundle/code").rglob("scorers.py"))


def test_a_model_folder_with_other_content_is_not_used(here, hosts, repass, tiny):  # noqa: F811
    shutil.copytree(tiny("gpt2"), "lm")
    Path("dev.jsonl").write_text("".join(Path("dev.jsonl").read_text().splitlines(True)[:3]))
    for host in hosts.workers:
        copy = shutil.copytree("lm", hosts.disk(host, "lm")) / "model.safetensors"
        copy.write_bytes(copy.read_bytes()[:-400] + bytes(400))
    repass(*SCORE, "causal:lm")
    expected = Path("out.jsonl").read_bytes()
    err = hosts.repass(*SCORE, "causal:lm")
    assert Path("out.jsonl").read_bytes() == expected
    assert err.count("Sending") == 1 and "model.safetensors" in err


def test_what_a_plug_in_opens_is_checked_or_sent(here, hosts, write):
    write("mine.py", TABLE)
    write("table.txt", "1")
    assert "`depends` lists it" in hosts.repass(*SCORE, "v=mine.py:value", status=2)

    for host in hosts.workers:
        hosts.disk(host, here).mkdir()
        hosts.disk(host, "mine.py").write_text(TABLE)
        hosts.disk(host, "table.txt").write_text("2")
    err = hosts.repass(*SCORE, "v=mine.py:value", status=2)
    assert "table.txt: a plug-in read this on the worker on" in err

    hosts.repass(*SCORE, "v=mine.py:value,depends=table.txt")
    assert json.loads(Path("out.jsonl").read_text().splitlines()[0])["hyps"][0]["v"] == 1


def test_a_lost_host_costs_only_its_task(here, hosts, repass, write):
    write("fragile.py", FRAGILE.format(disk=str(here / "fate")))
    write("fate/live", "")
    repass(*SCORE, "fragile.py:Fragile")
    expected = Path("out.jsonl").read_bytes()
    Path("out.jsonl").unlink()
    shutil.rmtree("fate")

    def busy():
        assert not run.done(), run.result()
        return [host for host in hosts.workers if hosts.disk(host, "fate/scoring").exists()]

    with ThreadPoolExecutor() as pool:
        run = pool.submit(hosts.repass, *SCORE, "fragile.py:Fragile")
        lost = until(busy, "a first piece")[0]
        for host in hosts.workers:
            hosts.disk(host, "fate/die" if host == lost else "fate/live").mkdir(parents=True)
        run.result()
    assert Path("out.jsonl").read_bytes() == expected
    ends = {host: worker.poll() for host, worker in hosts.workers.items()}
    assert ends == dict.fromkeys(hosts.workers) | {lost: -9}

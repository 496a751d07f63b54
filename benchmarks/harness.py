"""What the benchmarks share: where the data is, what a run costs, and rows of the speed table.

A speed benchmark is a module with a function `rows(peers)`, which `python -m benchmarks` calls:

    def rows(peers: Peers) -> Iterator[Row]:
        sort = peers.program("sort")
        yield compare(
            "sorting a million lines",
            lambda: run(*REPASS, "sort", path),  # or timed(lambda: ...), inside this process
            "GNU sort",
            sort and (lambda: run(sort, path)),
            agree=lambda ours, theirs: agreed(ours.out == theirs.out, "the same lines"),
            target=Target(faster=2),
            repeats=peers.repeats,
        )
"""

import ctypes
import gc
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any

REPASS = (sys.executable, "-m", "repass")
MIB, GIB = 1 << 20, 1 << 30
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")

# A child's peak memory starts from its parent's, so programs are started by this small one.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss, file=file)
sys.exit(status != 0)
"""


def data(name: str) -> Path:
    folder = Path(os.environ.get("REPASS_DATA", "../shared/data")) / name
    if not folder.exists():
        sys.exit(f"{folder} is absent: set REPASS_DATA to the data folder")
    return folder.resolve()


@dataclass(frozen=True)
class Run:
    out: Any  # a program's standard output, or what a function returned
    cpu: float
    wall: float
    peak: int | None = None  # bytes: of the largest process, or what a function added to this one

    def __add__(self, then: "Run") -> "Run":
        """One after the other."""
        peak = max(self.peak or 0, then.peak or 0) or None
        return Run(then.out, self.cpu + then.cpu, self.wall + then.wall, peak)


def run(*command: object, folder: Path | None = None, env: Mapping[str, str] | None = None) -> Run:
    """Run a program on one thread. Its failure ends the benchmark."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("w+") as costs, tempfile.TemporaryFile("w+") as out:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER, costs.name, *words],
            stdout=out,
            stderr=subprocess.PIPE,
            env={**os.environ, **ONE_THREAD, **(env or {})},
            cwd=folder,
        )
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr.decode(errors='replace')}")
        cpu, wall, peak = costs.read().split()
        out.seek(0)
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(out.read(), float(cpu), float(wall), int(peak) * unit)


def timed(work: Callable[[], object]) -> Run:
    """Call a function in this process. Its peak memory is known only on Linux."""
    gc.collect()
    before = _restart_peak()
    wall, cpu = time.perf_counter(), time.process_time()
    out = work()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return Run(out, cpu, wall, None if before is None else max(_peak() - before, 0))


def _restart_peak() -> int | None:
    try:
        ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
        Path("/proc/self/clear_refs").write_text("5")
    except (OSError, AttributeError):
        return None
    return _peak()


def _peak() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


@dataclass(frozen=True)
class Peers:
    """Finds the tools to compare with, and says how often to run each side."""

    folders: Sequence[Path] = ()
    repeats: int = 3

    def program(self, name: str) -> Path | None:
        places = os.pathsep.join([*map(str, self.folders), *os.get_exec_path()])
        found = shutil.which(name, path=places)
        return Path(found).absolute() if found else None

    def module(self, name: str) -> ModuleType | None:
        """A package that is installed, or lies in one of the folders (`pip install --target`)."""
        sys.path += [str(folder) for folder in self.folders if str(folder) not in sys.path]
        try:
            return importlib.import_module(name)
        except ImportError:
            return None


@dataclass(frozen=True)
class Cost:
    """The medians of one side's runs."""

    cpu: float
    wall: float | None = None
    peak: int | None = None
    runs: int = 0  # none: the time was recorded earlier, not measured in this run

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Cost":
        peaks = [each.peak for each in runs if each.peak is not None]
        cpu, wall = median(each.cpu for each in runs), median(each.wall for each in runs)
        return cls(cpu, wall, int(median(peaks)) if peaks else None, len(runs))


@dataclass(frozen=True)
class Target:
    """Every limit that is given must hold."""

    faster: float | None = None  # at least so many times the peer's speed
    slower: float | None = None  # at most so many times the peer's time
    seconds: float | None = None  # at most so long
    memory: int | None = None  # at most so many bytes
    larger: float | None = None  # at most so many times the peer's memory
    wall: bool = False  # times are compared by the clock, as for work on several cores


@dataclass(frozen=True)
class Row:
    work: str
    ours: Cost
    peer: str = ""  # empty if there is none
    theirs: Cost | None = None  # None if the peer was not found
    target: Target = field(default_factory=Target)
    agreement: str = ""  # how the results were checked
    note: str = ""

    def _seconds(self, cost: Cost) -> float:
        return cost.wall if self.target.wall and cost.wall is not None else cost.cpu

    @property
    def ratio(self) -> float | None:
        """How many times faster than the peer we are."""
        return self.theirs and self._seconds(self.theirs) / max(self._seconds(self.ours), 1e-9)

    @property
    def met(self) -> bool | None:
        """None if there is no target, or a part of it could not be measured."""
        target, ratio, peak = self.target, self.ratio, self.ours.peak
        their_peak = self.theirs and self.theirs.peak
        limits = [
            (target.faster and 1 / target.faster, ratio and 1 / ratio),
            (target.slower, ratio and 1 / ratio),
            (target.seconds, self._seconds(self.ours)),
            (target.memory, peak),
            (target.larger, peak / their_peak if peak and their_peak else None),
        ]
        held = [None if got is None else got <= limit for limit, got in limits if limit]
        return False if False in held else None if None in held or not held else True


class Disagreement(Exception):
    """The two sides did not do the same work, so their times say nothing."""


def agreed(holds: object, how: str) -> str:
    """For `compare`'s `agree`: `how` is the check, in words for the table."""
    if not holds:
        raise Disagreement(how)
    return how


def within(limit: float) -> Callable[[Run, Run], str]:
    """An `agree` for sides that give arrays of scores."""

    def agree(ours: Run, theirs: Run) -> str:
        close = ours.out.shape == theirs.out.shape and abs(ours.out - theirs.out).max() <= limit
        return agreed(close, f"every score within {limit:g}")

    return agree


def compare(
    work: str,
    ours: Callable[[], Run],
    peer: str = "",
    theirs: Callable[[], Run] | None = None,
    *,
    agree: Callable[[Run, Run], str] | None = None,
    target: Target | None = None,
    repeats: int = 3,
    peer_repeats: int | None = None,
    warm: bool = True,
    recorded: float | None = None,
    note: str = "",
) -> Row:
    """Run the sides in turn, so that a change in the machine's load falls on both.

    `theirs` is None if the peer is absent; `recorded`, its CPU seconds from an earlier
    measurement, then stands in. `agree` gets each side's last run. A slow peer can be given
    fewer runs. With `warm`, one untimed run of ours comes first, to fill the kernels' cache.
    """
    if warm:
        ours()
    own, other = [], []
    for turn in range(repeats):
        own.append(ours())
        if theirs and turn < (peer_repeats or repeats):
            other.append(theirs())
    try:
        agreement = agree(own[-1], other[-1]) if agree and other else ""
    except Disagreement as failed:
        raise Disagreement(f"{work}: repass and {peer} disagree. Expected: {failed}") from None
    cost = Cost.of(other) if other else Cost(recorded) if recorded else None
    return Row(work, Cost.of(own), peer, cost, target or Target(), agreement, note)

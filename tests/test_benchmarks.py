import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness import MIB, Cost, Disagreement, Row, Run, Target, compare, run, within
from benchmarks.table import hardware, line, read_tables

ROWS = """
from benchmarks.harness import Run, Target, agreed, compare, run

def rows(peers):
    peer = peers.program("a-peer-of-ours")
    yield compare(
        "{work}",
        lambda: Run("42\\n", 2, 3),
        "peer",
        peer and (lambda: run(peer)),
        agree=lambda ours, theirs: agreed(ours.out == theirs.out, "the same answer"),
        target=Target(faster=2),
        repeats=peers.repeats,
    )
"""


@pytest.mark.parametrize(
    "name", sorted(file.stem for file in Path(__file__).parents[1].glob("benchmarks/[a-z]*.py"))
)
def test_a_benchmark_finds_all_that_it_imports(name):
    assert import_module(f"benchmarks.{name}").__doc__


def side(*seconds, out=None):
    each = iter(seconds)
    return lambda: Run(out, cpu := next(each), cpu + 1, cpu * MIB)


def test_a_row_has_the_medians_without_the_warming_run():
    row = compare("w", side(99, 1, 9, 2), "p", side(30), peer_repeats=1, target=Target(faster=15))
    assert (row.ours, row.theirs) == (Cost(2, 3, 2 * MIB, 3), Cost(30, 31, 30 * MIB, 1))
    assert line(row, "b") == (
        "| w | 2.00, 2 (3) | p | 30.0, 30 (1) | 15.0× faster | 15× faster: met | none | `b` |"
    )
    by_the_clock = line(replace(row, target=Target(wall=True)), "b")
    assert "| 3.00, 2 (3) | p | 31.0, 30 (1) | 10.3× faster (wall) |" in by_the_clock


def test_an_absent_peer_is_said_to_be_absent_or_recorded():
    settings = {"repeats": 1, "warm": False, "target": Target(faster=2)}
    absent = line(compare("w", side(4), "p", **settings), "b")
    assert "| not found |  | 2× faster: not measured |" in absent
    recorded = line(compare("w", side(4), "p", recorded=2, **settings), "b")
    assert "| 2.00 (recorded) | 2.00× the time | 2× faster: **missed** | none |" in recorded


@pytest.mark.parametrize(
    ("target", "met"),
    [
        (Target(), None),
        (Target(faster=1.1), False),
        (Target(faster=2, wall=True), True),
        (Target(slower=1.5), False),
        (Target(slower=2, larger=1.5), True),
        (Target(slower=2, larger=1.4), False),
        (Target(seconds=3), False),
        (Target(memory=300), True),
        (Target(memory=299), False),
    ],
)
def test_targets(target, met):
    assert Row("w", Cost(4, 2, 300, 1), "p", Cost(2, 4, 200, 1), target).met is met


@pytest.mark.parametrize("theirs", [[1, 2.1], [1, np.nan], [1]])
def test_scores_that_differ_are_refused(theirs):
    sides = side(1, 1, out=np.array([1, 2])), "p", side(1, out=np.array(theirs))
    with pytest.raises(Disagreement, match="w: repass and p disagree"):
        compare("w", *sides, agree=within(0.01), repeats=1)


def test_peak_memory_is_the_programs_own():
    held = b"x" * (150 * MIB)
    small, large = (run(sys.executable, "-Sc", f"b'x' * {size * MIB}").peak for size in (1, 60))
    assert small < 40 * MIB and 60 * MIB < large < len(held)


def test_the_command_replaces_only_the_rows_that_it_measured(tmp_path, write):
    for name in ("__main__.py", "harness.py", "table.py"):
        shutil.copy(
            Path(__file__).parents[1] / "benchmarks" / name, write(f"benchmarks/{name}", "")
        )
    for name in ("one", "two"):
        write(f"benchmarks/{name}.py", ROWS.format(work=f"old {name}"))
    page = write("docs/performance.md", "# Speed\n\n")

    def benchmark(*arguments):
        command = [sys.executable, "-m", "benchmarks", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert benchmark().returncode == 0
    page.write_text(page.read_text() + "\nMethod\n")
    before = read_tables(page.read_text())
    machine, (first,) = before["one"]
    assert machine == hardware() and "not found" in first

    write("benchmarks/one.py", ROWS.format(work="new | one"))
    write("bin/a-peer-of-ours", "#!/bin/sh\necho 42\n").chmod(0o755)
    assert benchmark("one", "--peers", "bin", "--repeats", "2").returncode == 0
    text = page.read_text()
    after = read_tables(text)
    assert text.startswith("# Speed\n") and text.endswith("\nMethod\n")
    assert list(after) == ["one", "two"] and after["two"] == before["two"]
    (first,) = after["one"][1]
    assert first.startswith(r"| new \| one | 2.00, - (2) |")
    assert "**missed** | the same answer" in first

    write("bin/a-peer-of-ours", "#!/bin/sh\necho 41\n")
    failed = benchmark("two", "--peers", "bin")
    assert failed.returncode == 1 and "disagree" in failed.stderr and page.read_text() == text

    page.write_text(text.replace(machine, "An abacus."))
    assert benchmark("one").returncode == 0
    machines = {name: own for name, (own, _) in read_tables(page.read_text()).items()}
    assert machines == {"one": machine, "two": "An abacus."}

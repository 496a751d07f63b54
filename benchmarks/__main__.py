"""Time repass beside each peer that is found, and write the performance table.

Each benchmark runs in a process of its own, on one thread unless its work is about more. Its rows
replace its old ones as soon as it ends. One that fails, or whose sides disagree, changes nothing
in the table and makes the exit status 1.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from benchmarks.harness import ONE_THREAD, Disagreement, Peers
from benchmarks.table import hardware, line, read_tables, with_tables

_FOLDER = Path(__file__).parent
# As in an installed package, Python's own compiling is not repeated.
_ENVIRONMENT = ONE_THREAD | {"CUDA_VISIBLE_DEVICES": "", "PYTHONDONTWRITEBYTECODE": ""}
_FIRST = ("tuning", "counting", "ngram", "lstm_scoring", "transformer_scoring", "aligning")


def benchmarks() -> list[str]:
    """The modules that offer `rows(peers)`, in the table's order. None is imported."""
    names = [
        file.stem
        for file in sorted(_FOLDER.glob("*.py"))
        if re.search(r"^def rows\(\s*peers", file.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    return [name for name in dict.fromkeys([*_FIRST, *names]) if name in names]


def parse(every: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="BENCHMARK", help=f"by default all: {', '.join(every)}")
    add("--peers", type=Path, action="append", default=[], metavar="FOLDER", help="may be repeated")
    add("--repeats", type=int, default=3, metavar="N", help="runs of each side (3)")
    add("--page", type=Path, default=_FOLDER.parent / "docs/performance.md", metavar="FILE")
    add("--lines", type=Path, help=argparse.SUPPRESS)  # in a benchmark's own process
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in every]:
        parser.error(f"no such benchmark: {', '.join(unknown)}. Choose from {', '.join(every)}.")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    for folder in [*options.peers, options.page.parent]:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder.")
    return options


def measure(name: str, peers: Peers, output: Path) -> None:
    lines = []
    try:
        for row in import_module(f"benchmarks.{name}").rows(peers):
            lines.append(line(row, name))
            print(lines[-1], flush=True)
    except Disagreement as disagreement:
        sys.exit(f"error: {disagreement}")
    output.write_text("\n".join(lines), encoding="utf-8")


def measure_apart(name: str, peers: Peers) -> list[str] | None:
    """A fresh process, so that no benchmark finds another's memory or imports."""
    settings = [f"--repeats={peers.repeats}", *(f"--peers={folder}" for folder in peers.folders)]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "lines")
        command = [sys.executable, "-m", "benchmarks", name, *settings, f"--lines={output}"]
        done = subprocess.run(command, env=os.environ | _ENVIRONMENT)
        return None if done.returncode else output.read_text(encoding="utf-8").splitlines()


def main() -> None:
    every = benchmarks()
    options = parse(every)
    names, page = list(dict.fromkeys(options.names)) or every, options.page
    peers = Peers([folder.resolve() for folder in options.peers], options.repeats)
    if options.lines:
        return measure(names[0], peers, options.lines)

    failed = []
    for name in names:
        started = time.perf_counter()
        lines = measure_apart(name, peers)
        print(f"{name}: {time.perf_counter() - started:.0f} s", file=sys.stderr)
        if lines is None:
            failed.append(name)
            continue
        text = page.read_text(encoding="utf-8") if page.exists() else ""
        measured = read_tables(text) | {name: (hardware(), lines)}
        ordered = [measured[name] for name in every if name in measured]
        page.write_text(with_tables(text, ordered), encoding="utf-8")
    if failed:
        sys.exit(f"FAILED, and so not updated in {page}: {', '.join(failed)}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)

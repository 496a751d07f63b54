"""The performance tables in Markdown, one for each machine, between two markers of a page."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import GIB, MIB, Cost, Row, Target

START, END = "<!-- table: written by python -m benchmarks -->", "<!-- end of table -->"
_HEAD = (
    "| Work | repass | Peer | Its cost | Ratio | Target | Check | Benchmark |",
    "|---|---|---|---|---|---|---|---|",
)
_HARDWARE = "Hardware: "

Measured = dict[str, tuple[str, list[str]]]  # each benchmark's machine and lines


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / GIB
    processor = named[1] if named else platform.processor() or platform.machine()
    python = ".".join(platform.python_version_tuple()[:2])
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()} on {platform.machine()}, Python {python}."
    )


def line(row: Row, benchmark: str) -> str:
    verdict = {True: "met", False: "**missed**", None: "not measured"}[row.met]
    target = _target(row.target)
    cells = [
        "; ".join(filter(None, [row.work, row.note])),
        _cost(row.ours, row.target.wall),
        row.peer,
        _cost(row.theirs, row.target.wall) if row.theirs else "not found" if row.peer else "",
        _ratio(row),
        f"{target}: {verdict}" if target else "",
        row.agreement or ("none" if row.theirs else ""),
        f"`{benchmark}`",
    ]
    return "| " + " | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in cells) + " |"


def read_tables(page: str) -> Measured:
    machine = ""
    measured: Measured = {}
    for text in page.partition(START)[2].partition(END)[0].splitlines():
        if text.startswith(_HARDWARE):
            machine = text.removeprefix(_HARDWARE)
        elif found := re.search(r"\| `(\w+)` \|$", text):
            measured.setdefault(found[1], (machine, []))[1].append(text)
    return measured


def with_tables(page: str, measured: Sequence[tuple[str, list[str]]]) -> str:
    """The page with these lines in place of its tables, or at its end if it has none."""
    tables: dict[str, list[str]] = {}
    for machine, lines in measured:
        tables.setdefault(machine, [_HARDWARE + machine, "", *_HEAD]).extend(lines)
    before, _, rest = page.partition(START)
    inside = "\n\n".join([START, *map("\n".join, tables.values()), END])
    return before + inside + (rest.partition(END)[2] or "\n")


def _figure(value: float) -> str:
    decimals = 0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3
    decimals += 2 * (value < 0.01)
    return f"{value:,.{decimals}f}"


def _cost(cost: Cost, wall: bool) -> str:
    if not cost.runs:
        return f"{_figure(cost.cpu)} (recorded)"
    peak = "-" if cost.peak is None else f"{cost.peak / MIB:.0f}"
    seconds = cost.wall if wall and cost.wall is not None else cost.cpu
    return f"{_figure(seconds)}, {peak} ({cost.runs})"


def _ratio(row: Row) -> str:
    if not (ratio := row.ratio):
        return ""
    said = f"{_figure(ratio)}× faster" if ratio >= 1 else f"{_figure(1 / ratio)}× the time"
    if row.target.larger and row.ours.peak and row.theirs and row.theirs.peak:
        said += f", {_figure(row.ours.peak / row.theirs.peak)}× the memory"
    return f"{said} (wall)" if row.target.wall else said


def _target(target: Target) -> str:
    limits = [
        target.faster and f"{target.faster:g}× faster",
        target.slower and f"at most {target.slower:g}× the time",
        target.seconds and f"at most {target.seconds:.3g} s",
        target.memory and f"under {target.memory / MIB:,.0f} MiB",
        target.larger and f"at most {target.larger:g}× the memory",
    ]
    return ", ".join(limit for limit in limits if limit)

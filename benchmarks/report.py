"""The report: the page's size and time to open, its share of a run, and its quick retuning.

    python -m benchmarks.report page
    python -m benchmarks.report share run recipes/dstc2.toml --var data=FOLDER
    python -m benchmarks.report agreement run recipes/dstc2.toml --var data=FOLDER

`share` and `agreement` take any command that writes a report, less its `--work`. `agreement`
sets the features' gains beside those of each pass's own optimiser on all the rows.
"""

import contextlib
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from benchmarks import generated
from benchmarks.browser import CHROMIUM, chromium
from benchmarks.harness import REPASS, run, timed
from repass.cli.main import main as repass
from repass.pipeline.analysis import Analysis
from repass.report import ablation
from repass.report.trace import Ranking, Trace
from repass.tuning.mert import Mert

SEGMENTS = 5000
SYSTEMS = 7
WORDS = 150_000  # of 16 hours


def page() -> None:
    if not CHROMIUM:
        sys.exit("chromium is not on the PATH")
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        for what, report in _reports(Path(name)):
            seconds = []
            for _ in range(5):
                tab = browser.new_page()
                started = time.perf_counter()
                tab.goto(report.as_uri())
                tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
                seconds.append(time.perf_counter() - started)
                listed = tab.evaluate("textsOf.get('test').rows.length")
                tab.close()
            size = report.stat().st_size / 1e6
            print(f"{what}: {listed} listed, {size:.1f} MB, drawn in {median(seconds):.2f} s")


def _reports(folder: Path) -> Iterator[tuple[str, Path]]:
    generated.write_lists(folder / "dev.jsonl", 1000, 10, seed=2)
    generated.write_lists(folder / "test.jsonl", SEGMENTS, 10)
    rescore = "rescore test.jsonl --dev dev.jsonl -f length --metric wer --work one"
    run(*REPASS, *rescore.split(), folder=folder)
    yield f"rescoring {SEGMENTS} segments", folder / "one/report.html"

    segments = list(generated.segments(SEGMENTS, SYSTEMS))
    (folder / "ref").write_text("".join(each.reference + "\n" for each in segments))
    systems = [f"system{number}.txt" for number in range(SYSTEMS)]
    for number, name in enumerate(systems):
        (folder / name).write_text("".join(each.hypotheses[number] + "\n" for each in segments))
    combine = "--ref ref --metric wer --method network --work many"
    run(*REPASS, "combine", "--test", *systems, *combine.split(), folder=folder)
    yield f"combining {SYSTEMS} systems' {SEGMENTS} segments", folder / "many/report.html"

    segments = list(generated.segments(WORDS // 8, 4))
    for number, name in enumerate(systems[:4]):
        said = " ".join(each.hypotheses[number] for each in segments).split()
        words = enumerate(said[:WORDS])
        lines = (f"talk 1 {at * 16 * 3600 / WORDS:.2f} 0.3 {word}\n" for at, word in words)
        (folder / name).with_suffix(".ctm").write_text("".join(lines))
    timed_files = [name.replace(".txt", ".ctm") for name in systems[:4]]
    run(*REPASS, "combine", "--test", *timed_files, "--work", "long", folder=folder)
    yield "one recording of 16 hours from 4 systems", folder / "long/report.html"


def _watched(command: list[str], work: str) -> tuple[float, float, Trace]:
    """The CPU seconds of the whole run and of its report, and what the report was given."""
    write, seen = Analysis.write_page, []

    def watching(*given: object) -> None:
        seen.extend([timed(lambda: write(*given)).cpu, given[0].trace])

    with patch.object(Analysis, "write_page", watching), contextlib.redirect_stdout(sys.stderr):
        whole = timed(lambda: repass([*command, "--work", work]))
    if whole.out:
        sys.exit(whole.out)
    return whole.cpu, *seen


def share(command: list[str]) -> None:
    with tempfile.TemporaryDirectory() as work:
        for what in ("first run", "cached run"):
            whole, report, _ = _watched(command, work)
            added = report / (whole - report)
            print(
                f"{what}: the report adds {report:.2f} to {whole - report:.2f} CPU s, {added:.1%}"
            )


def agreement(command: list[str]) -> None:
    with tempfile.TemporaryDirectory() as work:
        *_, trace = _watched(command, work)
        found = json.loads(Path(work, "results.json").read_text())["analysis"]["passes"]
    for number, (each, weighed) in enumerate(zip(trace.passes, found, strict=True), 1):
        for own in weighed:
            if own["ablation"] and each.kind == "pass":
                print(f"pass {number} {own['system']}")
                _compare(own["ablation"], each.rankings[own["system"]])


def _compare(quick: dict, ranking: Ranking) -> None:
    optimizer = ranking.tuning.dev_set.optimizer or Mert()
    with patch.multiple(
        ablation,
        QuickRisk=lambda: optimizer,
        QuickSparseRisk=lambda: optimizer,
        sample=lambda nbest, *_: np.ones(len(nbest.texts), bool),
    ):
        full = timed(lambda: ablation.ablate(ranking, ranking.tuning))
    differences = []
    for name, tests in quick["features"].items():
        for kind, test in tests.items():
            if test:
                theirs = full.out["features"][name][kind]["gain"]
                differences.append(test["gain"] - theirs)
                interval = f"({test['low']:+.2f} to {test['high']:+.2f})"
                print(f"  {name:16} {kind:8} {test['gain']:+.2f} {interval}, in full {theirs:+.2f}")
    mean, most = np.abs(differences).mean(), np.abs(differences).max()
    print(f"  they differ by {mean:.2f} on average, {most:.2f} at most; full: {full.cpu:.0f} CPU s")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["page"]:
            page()
        case ["share", *command] if command:
            share(command)
        case ["agreement", *command] if command:
            agreement(command)
        case _:
            sys.exit(__doc__)

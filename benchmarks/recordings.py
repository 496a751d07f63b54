"""The untuned vote on whole, formatted recordings: six recognisers' transcripts of earnings calls.

The calls are laid end to end to make one recording of an hour, and one of ten hours. Each run is a
whole process, from files to files. The start-up is that of the same command on ten seconds.
"""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import GIB, REPASS, Cost, Peers, Row, Run, Target, data, run
from benchmarks.voting import SYSTEMS
from repass.data.reading import read_listing

HOUR = 3600


def write_recording(seconds: float, folder: Path) -> list[Path]:
    """A file for each system. The last call is cut at the same share of every system's words."""
    calls = data("asr-earnings21-calls/test")
    rows: dict[str, dict[str, list[Any]]] = {system: {"text": []} for system in SYSTEMS}
    clock = 0.0
    for files in zip(*(sorted((calls / system).iterdir()) for system in SYSTEMS), strict=True):
        lists = [read_listing(file).nbest for file in files]
        details = [nbest.details[0] if nbest.details else {} for nbest in lists]
        starts = np.array(details[0]["starts"])
        share = float((starts < seconds - clock).mean())
        for row, nbest, own in zip(rows.values(), lists, details, strict=True):
            words = nbest.texts[0].split()
            kept = round(share * len(words))
            row["text"] += words[:kept]
            for key in own.keys() & {"starts", "durations", "confidences", "speakers"}:
                values = [t + clock for t in own[key]] if key == "starts" else own[key]
                row.setdefault(key, []).extend(values[:kept])
        if (clock := clock + starts[-1] + 2) >= seconds:
            break
    for system, row in rows.items():
        segment = {"id": "calls", "hyps": [{**row, "text": " ".join(row["text"])}]}
        (folder / f"{system}.jsonl").write_text(json.dumps(segment) + "\n", encoding="utf-8")
    return [folder / f"{system}.jsonl" for system in SYSTEMS]


def combine(files: list[Path]) -> Run:
    with tempfile.TemporaryDirectory() as work:  # a new one, with nothing cached
        return run(*REPASS, "combine", "--test", *files, "--work", work)


def cost(seconds: float, repeats: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        files = write_recording(seconds, Path(folder))
        return Cost.of([combine(files) for _ in range(repeats)])


def rows(peers: Peers) -> Iterator[Row]:
    cost(300, 1)  # fills the kernels' cache
    start_up = cost(10, peers.repeats)
    for hours in (1, 10):
        own = cost(hours * HOUR, peers.repeats)
        yield Row(
            f"plain voting of six recognisers, one recording of {hours} h",
            replace(own, cpu=own.cpu - start_up.cpu, wall=None),
            target=Target(seconds=2 * hours, memory=GIB),
            note=f"beyond a start-up of {start_up.cpu:.1f} s",
        )

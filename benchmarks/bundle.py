"""One 10-best list through a loaded bundle, from Python strings to the chosen text.

python -m benchmarks bundle

The lists are the first ten hypotheses of each of the demo's test segments that has as many.
"""

import json
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import repass
from benchmarks.harness import REPASS, Cost, Peers, Row, Run, Target, agreed, run
from repass.demo import copy_demo

DEPTH = 10


def ten_best_demo(place: Path) -> Path:
    folder = copy_demo(place).parent
    records = map(json.loads, (folder / "test.jsonl").read_text().splitlines())
    cut = [r | {"hyps": r["hyps"][:DEPTH]} for r in records if len(r["hyps"]) >= DEPTH]
    (folder / "test.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in cut))
    return folder


def demo_bundle(folder: Path, features: list[str]) -> Path:
    pipeline = folder / "pipeline.toml"
    text = re.sub(r"(?m)^features = .*", f"features = {json.dumps(features)}", pipeline.read_text())
    pipeline.write_text(text)
    run(*REPASS, "run", pipeline, "--work", folder)
    run(*REPASS, "export", folder, "-o", folder / "bundle")
    return folder / "bundle"


def latency(work: str, features: list[str], target: float, folder: Path, repeats: int) -> Row:
    bundle = repass.load(demo_bundle(folder, features))
    records = map(json.loads, (folder / "test.jsonl").read_text().splitlines())
    lists = [[(hyp["text"], hyp["score"]) for hyp in record["hyps"]] for record in records]
    bundle(lists[0])
    calls = []
    for hypotheses in lists * repeats:
        wall, cpu = time.perf_counter(), time.process_time()
        chosen = bundle(hypotheses)
        calls.append(Run(chosen, time.process_time() - cpu, time.perf_counter() - wall))
    output = (folder / "output/test.txt").read_text().splitlines()
    same = agreed([call.out for call in calls] == output * repeats, "the pipeline's output")
    return Row(work, Cost.of(calls), target=Target(seconds=target, wall=True), agreement=same)


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = ten_best_demo(Path(name))
        work = "one 10-best list through a loaded bundle, with an n-gram LM"
        yield latency(work, ["lm", "length"], 0.001, folder, peers.repeats)
        work = "the same, with an LSTM and a whole-sentence model too"
        whole = "whole-sentence,train=lm-text.txt"
        yield latency(work, ["lm", "lstm", whole, "length"], 0.015, folder, peers.repeats)

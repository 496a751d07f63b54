"""`repass serve` with an n-gram bundle, on the demo's 10-best lists.

python -m benchmarks serving

The clients share the machine with the server.
"""

import asyncio
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks.bundle import demo_bundle, ten_best_demo
from benchmarks.harness import MIB, REPASS, Cost, Peers, Row, Target, agreed, run

CLIENTS = 16
MANY = 20_000  # requests of one segment
SOAK, BATCH = 1_000_000, 200  # segments in all, and in a request


async def ask(
    port: int, bodies: Iterator[bytes], answers: list[tuple[bytes, bytes, float]]
) -> None:
    """One client on one connection. It notes each body, its answer and the time between."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for body in bodies:
        started = time.perf_counter()
        head = b"POST /v1/apply HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        writer.write(head % len(body) + body)
        length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        answers.append(
            (body, await reader.readexactly(int(length[1])), time.perf_counter() - started)
        )
    writer.close()


def load(port: int, bodies: Iterator[bytes], clients: int) -> list[tuple[bytes, bytes, float]]:
    async def together() -> None:
        await asyncio.gather(*(ask(port, bodies, answers) for _ in range(clients)))

    answers: list[tuple[bytes, bytes, float]] = []
    asyncio.run(together())
    return answers


def body_of(segments: Sequence[dict]) -> bytes:
    return json.dumps({"segments": segments}).encode()


def measured(
    port: int, server: psutil.Process, records: list[dict], texts: list[str]
) -> Iterator[Row]:
    expected = {body_of([record]): text for record, text in zip(records, texts, strict=True)}

    def checked(answers: list[tuple[bytes, bytes, float]]) -> str:
        same = all(json.loads(got)["segments"][0]["text"] == expected[b] for b, got, _ in answers)
        return agreed(same, "the answers of `apply`")

    def cpu() -> float:
        return sum(server.cpu_times()[:2])

    before, answers = cpu(), load(port, islice(cycle(expected), MANY // 4), 1)
    cost = Cost((cpu() - before) / len(answers), np.percentile([a[2] for a in answers], 99), runs=1)
    work = "`serve` with an n-gram LM: one client's 10-best list, at the 99th percentile"
    yield Row(work, cost, target=Target(seconds=0.01, wall=True), agreement=checked(answers))

    before, started = cpu(), time.perf_counter()
    answers = load(port, islice(cycle(expected), MANY), CLIENTS)
    cost = Cost(cpu() - before, time.perf_counter() - started, runs=1)
    work = f"the same: {MANY:,} requests of one list, from {CLIENTS} clients"
    target = Target(seconds=MANY / 1000, wall=True)
    yield Row(work, cost, target=target, agreement=checked(answers))

    # Every id and every text is new, so that nothing keyed on them can grow unseen.
    fresh = (
        {"id": n, "hyps": [hyp | {"text": f"{hyp['text']} w{n}"} for hyp in record["hyps"]]}
        for n, record in zip(count(), cycle(records))
    )
    before, started, sizes = cpu(), time.perf_counter(), []
    for _ in range(10):
        bodies = (body_of([*islice(fresh, BATCH)]) for _ in range(SOAK // BATCH // 10))
        answered = sum(got.count(b'"id":') for _, got, _ in load(port, bodies, 2))
        how = agreed(answered == SOAK // 10, "every segment answered")
        sizes.append(server.memory_info().rss)
    cost = Cost(cpu() - before, time.perf_counter() - started, sizes[-1], 1)
    note = f"{sizes[0] / MIB:.0f} MiB after the first tenth"
    target = Target(memory=int(1.1 * sizes[0]))
    yield Row(f"the same: {SOAK:,} new lists, {BATCH} a request", cost, "", None, target, how, note)


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        bundle = demo_bundle(folder := ten_best_demo(Path(name)), ["lm", "length"])
        records = [*map(json.loads, (folder / "test.jsonl").read_text().splitlines())]
        texts = run(*REPASS, "apply", bundle, folder / "test.jsonl").out.splitlines()
        command = [*REPASS, "serve", bundle, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                started = next(line for line in server.stderr if "Serving" in line)
                port = int(re.search(r":(\d+),", started)[1])
                yield from measured(port, psutil.Process(server.pid), records, texts)
            finally:
                server.terminate()

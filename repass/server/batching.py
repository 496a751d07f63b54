"""The queue: requests that arrive while the bundle is busy are answered together."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from repass.server.answering import Answer, Answerer
from repass.server.requests import Request


class Batcher:
    """No request waits for others to come, so a lone client loses no time."""

    def __init__(self, answerer: Answerer, on_batch: Callable[[int], None]) -> None:
        self._answerer, self._on_batch = answerer, on_batch
        self._waiting: list[tuple[Request, asyncio.Future[Answer]]] = []
        self._thread = ThreadPoolExecutor(1)
        self._working: asyncio.Task[None] | None = None

    async def answer(self, request: Request) -> Answer:
        future: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, future))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await future

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            taken, self._waiting = self._waiting, []
            for places in self._answerer.batches([request for request, _ in taken]):
                self._on_batch(len(places))
                requests = [taken[at][0] for at in places]
                answers = await loop.run_in_executor(self._thread, self._answerer, requests)
                for at, answer in zip(places, answers, strict=True):
                    if not (future := taken[at][1]).done():  # as after a forced stop
                        future.set_result(answer)

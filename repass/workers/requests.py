"""Requests to servers: sent side by side, and each answer kept in a file as it arrives.

An answer is known by its request alone, so it outlives new options and new versions of repass.
"""

import hashlib
import json
import threading
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from repass.errors import RepassError, log
from repass.progress import progress

Json = dict[str, Any]

REQUESTS = "_requests"  # the parameter in which a `Server` is given its runtime's `Requests`
USAGE = "usage"  # in an answer: counts of tokens, by kind
SUFFIX = ".answers-1"  # the number is the format's version: a key, a space and JSON on each line

_PATIENCE = 20  # rejections that show the fault to be in all requests, if none is answered


class Rejected(RepassError):
    """The server will not answer this request, but may answer others."""


class Server(Protocol):
    url: str
    concurrency: int

    def send(self, request: Json) -> Json: ...


class Requests:
    """With no `file`, nothing is kept from call to call. `used` adds up what was sent."""

    def __init__(self, file: Path | None = None) -> None:
        self.used = Counter[str]()
        self._file, self._lock = file, threading.Lock()
        self._kept: dict[str, Json] | None = None

    @classmethod
    def beside(cls, output: Path | str | None) -> "Requests":
        """For a command with no work folder. The file is made at the first answer."""
        path = Path(output or "-")
        is_stream = str(path) == "-" or path.is_symlink() or (path.exists() and not path.is_file())
        return cls(None if is_stream else Path(f"{path}{SUFFIX}"))

    def answers(self, server: Server, requests: Sequence[Json], lenient: bool) -> list[Json]:
        """In order. With `lenient`, the answer to a rejected request is empty, unless all are."""
        keys = [_key(server.url, request) for request in requests]
        known, distinct = self._known(), dict(zip(keys, requests, strict=True))
        waiting = deque(key for key in distinct if key not in known)
        used, errors = Counter(reused=len(distinct) - len(waiting)), list[Exception]()

        def fatal() -> list[Exception]:
            grave = [error for error in errors if not (lenient and isinstance(error, Rejected))]
            hopeless = not used.total() and len(errors) >= min(_PATIENCE, len(distinct))
            return grave or errors * hopeless

        def work() -> None:
            with suppress(IndexError):  # nothing is waiting
                while not fatal():
                    key = waiting.popleft()
                    try:
                        known[key] = answer = server.send(distinct[key])
                        with self._lock:
                            used.update(answer[USAGE], requests=1)
                            self._keep(key, answer)
                    except Exception as error:
                        errors.append(error)
                    bar.advance()

        # An executor's threads are no daemons, so Ctrl-C would wait for the server.
        count = min(server.concurrency, len(waiting))
        threads = [threading.Thread(target=work, daemon=True) for _ in range(count)]
        try:
            with progress(f"Asking {server.url}", len(waiting)) as bar:
                for step in (threading.Thread.start, threading.Thread.join):
                    for thread in threads:
                        step(thread)
        finally:
            waiting.clear()
            with self._lock:
                self.used.update(used)
            self._report(server.url, used)
        if stopped := fatal():
            raise stopped[0]
        if errors:
            log.warning("%d requests got no answer. For the first: %s", len(errors), errors[0])
        return [known.get(key, {}) for key in keys]

    def _report(self, url: str, used: Counter[str]) -> None:
        if used.total():
            log.info(
                "%s answered %s requests, using %s prompt tokens and %s completion tokens.%s",
                url,
                *(f"{used[name]:,}" for name in ("requests", "prompt_tokens", "completion_tokens")),
                f" {used['reused']:,} answers came from {self._file}." * bool(used["reused"]),
            )

    def _known(self) -> dict[str, Json]:
        if self._file is None:
            return {}
        if self._kept is None:
            lines = self._file.read_bytes().splitlines() if self._file.exists() else ()
            self._kept = dict(_whole_entries(lines))
        return self._kept

    def _keep(self, key: str, answer: Json) -> None:
        """The line break comes first, to end any line that a killed run left unfinished."""
        if self._file:
            with self._file.open("a") as file:
                file.write(f"\n{key} {json.dumps(answer)}")


def _key(url: str, request: Json) -> str:
    return hashlib.sha256(json.dumps([url, request], sort_keys=True).encode()).hexdigest()[:32]


def _whole_entries(lines: Iterable[bytes]) -> Iterable[tuple[str, Json]]:
    for line in lines:
        with suppress(ValueError):
            key, answer = line.decode().split(" ", 1)
            yield key, json.loads(answer)

"""A worker's own program. It takes orders on standard input, and ends when that closes.

So it needs no port, and cannot outlive the process that started it.
"""

import gc
import logging
import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from repass.errors import RepassError, log
from repass.workers.orders import DO, FORGET, NO_TASK, Messages, Reply, Setting, Start, portable
from repass.workers.packing import pack


def serve() -> None:
    if sys.platform != "win32":  # Ctrl-C was held back until now; it ends a worker without a word
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    gc.set_threshold(1_000_000)
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a plug-in prints must not be taken for a reply
    waiting: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders, waiting), daemon=True).start()

    def send(reply: bytes | str) -> None:
        sys.stdout.flush()
        pickle.dump(reply, replies)
        replies.flush()

    desk = _Desk(send)
    with suppress(BrokenPipeError):
        while True:
            kind, *details = waiting.get()
            if kind == DO:
                send(desk.do(*details))
            elif kind == FORGET:
                desk.forget(*details)
            else:
                with suppress(Exception):  # the task that needs it will say why
                    import_module(*details)
    os._exit(0)


def _listen(orders: IO[bytes], waiting: "SimpleQueue[tuple[Any, ...]]") -> None:
    try:
        while True:
            waiting.put(pickle.load(orders))
    finally:
        os._exit(0)


class _Desk(logging.Handler):
    """Holds the work of each `spread`, and gathers what a task logs.

    A record marked `at_once` explains a wait, so it goes to `tell` and not with the reply.
    """

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell
        self._starts: dict[str, bytes] = {}
        self._work: dict[str, tuple[Setting, Callable[[Any], Any], Messages]] = {}
        self._messages: Messages = []
        log.addHandler(self)
        log.setLevel(logging.INFO)
        log.propagate = False

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "at_once", False):
            self._tell(record.getMessage())
        else:
            self._messages.append((record.levelno, record.getMessage()))

    def do(self, token: str, start: bytes | None, task: bytes) -> bytes:
        greeting: Messages = []
        messages: Messages = []
        if start is not None:
            self._starts[token] = start
        try:
            if token not in self._work:
                self._messages = greeting
                self._work[token] = *_get_ready(pickle.loads(self._starts[token])), greeting
                del self._starts[token]
            setting, work, greeting = self._work[token]
            self._messages = messages
            with setting():
                value = None if task == NO_TASK else work(pickle.loads(task))
            return pack(Reply(value, greeting, messages))
        except (Exception, SystemExit) as error:
            return pack(Reply(None, greeting, messages, portable(error)))

    def forget(self, token: str) -> None:
        self._starts.pop(token, None)
        self._work.pop(token, None)


def _get_ready(start: Start) -> tuple[Setting, Callable[[Any], Any]]:
    with suppress(OSError):  # it matters only if a file is named from there, as is checked next
        os.chdir(start.folder)
    for name, size in start.files.items():
        path = Path(start.folder, name)
        if not path.exists() or size not in (None, path.stat().st_size):
            found = "has another file there" if path.exists() else "cannot see this"
            cause = f"the worker on {socket.gethostname()} {found}."
            raise RepassError(f"{cause} Workers need the same files at the same paths.", path)
    try:
        setting, begin = pickle.loads(start.packed)
    except ImportError as error:
        cause = f"the worker on {socket.gethostname()} cannot import {error.name}."
        raise RepassError(f"{cause} Install it there too, or name it as file.py:name.") from None
    with setting():
        return setting, begin()

"""What runs in a worker process, and the messages that it exchanges with the main process."""

import gc
import logging
import os
import pickle
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from repass.errors import RepassError, log
from repass.workers.packing import pack

Messages = list[tuple[int, str]]  # what was logged, with its level


class Start(NamedTuple):
    """How a worker gets ready for a `spread`."""

    packed: bytes  # the caller's `start`
    folder: str  # the working folder
    files: dict[str, int | None]  # those that `start` names, with their sizes; None for a folder


class Reply(NamedTuple):
    value: Any
    start_messages: Messages
    task_messages: Messages
    error: BaseException | None = None


_loaded: dict[str, tuple[Callable[[Any], Any], Messages]] = {}  # by the token of a `Resident`
_logged: SimpleQueue[logging.LogRecord] = SimpleQueue()


def initialize(parent: int) -> None:
    if sys.platform != "win32":  # Ctrl-C is for the main process, which then kills its workers
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    gc.set_threshold(1_000_000)
    os.dup2(2, 1)  # what a plug-in prints must not get into the command's output
    log.addHandler(QueueHandler(_logged))
    log.setLevel(logging.INFO)
    log.propagate = False


def _exit_with(parent: int) -> None:
    """loky's workers would outlive a main process that is killed."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


def do_task(token: str, start: bytes | None, task: bytes | None) -> bytes | None:
    """The packed `Reply`, or None if `start` is needed. With no task, the worker only loads."""
    start_messages: Messages = []
    try:
        if token not in _loaded:
            if start is None:
                return None
            _loaded[token] = _load(pickle.loads(start)), _take_messages()
        work, start_messages = _loaded[token]
        value = None if task is None else work(pickle.loads(task))
        return pack(Reply(value, start_messages, _take_messages()))
    except (Exception, SystemExit) as error:
        return pack(Reply(None, start_messages, _take_messages(), _portable(error)))
    finally:
        sys.stdout.flush()


def forget(token: str) -> None:
    _loaded.pop(token, None)


def _load(start: Start) -> Any:
    with suppress(OSError):  # it matters only if a file is named from there, as is checked next
        os.chdir(start.folder)
    worker = f"the worker on {socket.gethostname()}"
    for name, size in start.files.items():
        path = Path(start.folder, name)
        if not path.exists() or size not in (None, path.stat().st_size):
            found = "has another file there" if path.exists() else "cannot see this"
            advice = "Workers need the same files at the same paths."
            raise RepassError(f"{worker} {found}. {advice}", path)
    try:
        begin = pickle.loads(start.packed)
    except ImportError as error:
        advice = "Install it there too, or name it as file.py:name."
        raise RepassError(f"{worker} cannot import {error.name}. {advice}") from None
    return begin()


def _take_messages() -> Messages:
    records = [_logged.get() for _ in range(_logged.qsize())]
    return [(record.levelno, record.getMessage()) for record in records]


def _portable(error: BaseException) -> BaseException:
    """An error that is sure to unpickle. One for users is kept; a bug keeps its traceback."""
    for kind in (RepassError, MemoryError, OSError):
        if isinstance(error, kind):
            return kind(str(error))
    if isinstance(error, SystemExit):
        return SystemExit(error.code if isinstance(error.code, int | None) else str(error.code))
    return RuntimeError("in a worker:\n" + "".join(traceback.format_exception(error)))

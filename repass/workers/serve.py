"""What runs in a worker process, and the messages that it exchanges with the main process."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, NamedTuple

from repass.errors import RepassError, log
from repass.workers.files import Files, this_host
from repass.workers.packing import pack, unpack_with

Messages = list[tuple[int, str]]  # what was logged, with its level


class Reply(NamedTuple):
    value: Any
    start_messages: Messages
    task_messages: Messages
    error: BaseException | None = None
    opened: Mapping[str, str | None] = {}  # see `Files.opened`
    host: str = ""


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


def do_task(token: str, start: bytes | None, task: bytes | None, files: Files) -> bytes | None:
    """The packed `Reply`, or None if `start` is needed. With no task, the worker only loads."""
    start_messages: Messages = []
    unpack_with(files)
    with suppress(OSError):  # a host may lack it, if the work names no file
        os.chdir(files.place(files.folder))
    try:
        if token not in _loaded:
            if start is None:
                return None
            _loaded[token] = _load(start), _take_messages()
        work, start_messages = _loaded[token]
        value = None if task is None else work(pickle.loads(task))
        return pack(
            Reply(value, start_messages, _take_messages(), None, files.opened(), this_host())
        )
    except (Exception, SystemExit) as error:
        return pack(Reply(None, start_messages, _take_messages(), _portable(error, files)))
    finally:
        sys.stdout.flush()


def forget(token: str) -> None:
    _loaded.pop(token, None)


def _load(start: bytes) -> Any:
    try:
        begin = pickle.loads(start)
    except ImportError as error:
        advice = "Install it there too, or name it as file.py:name."
        raise RepassError(f"{this_host()} cannot import {error.name}. {advice}") from None
    return begin()


def _take_messages() -> Messages:
    records = [_logged.get() for _ in range(_logged.qsize())]
    return [(record.levelno, record.getMessage()) for record in records]


def _portable(error: BaseException, files: Files) -> BaseException:
    """An error that is sure to unpickle. One for users is kept; a bug keeps its traceback."""
    if files.mirror and isinstance(error.__cause__, FileNotFoundError | ImportError):
        advice = "A file that a plug-in opens is sent only if its option `depends` lists it."
        return RepassError(f"{files.origin(str(error))}, in {this_host()}. {advice}")
    for kind in (RepassError, MemoryError, OSError):
        if isinstance(error, kind):
            return kind(files.origin(str(error)))
    if isinstance(error, SystemExit):
        return SystemExit(error.code if isinstance(error.code, int | None) else str(error.code))
    return RuntimeError("in a worker:\n" + "".join(traceback.format_exception(error)))

"""Holding back what this thread logs, as shards, pieces and rounds would repeat it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from repass.errors import log


@contextmanager
def filtered(passes: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    thread = threading.get_ident()

    def check(record: logging.LogRecord) -> bool:
        return record.thread != thread or passes(record)

    log.filters.insert(0, check)  # the innermost block judges first
    try:
        yield
    finally:
        log.removeFilter(check)


@contextmanager
def withheld() -> Iterator[list[logging.LogRecord]]:
    """What is logged goes to this list instead."""
    records: list[logging.LogRecord] = []
    with filtered(lambda record: bool(records.append(record))):  # type: ignore[func-returns-value]
        yield records


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """The distinct warnings given during the block. They are still shown."""
    warnings: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in warnings:
            warnings.append(record.getMessage())
        return True

    log.addFilter(collect)
    try:
        yield warnings
    finally:
        log.removeFilter(collect)


def each_once(said: set[object] | None = None) -> AbstractContextManager[None]:
    """No message passes twice. `said` can be carried on from block to block."""
    return _once(logging.LogRecord.getMessage, set() if said is None else said)


def each_warning_once() -> AbstractContextManager[None]:
    return _once(lambda r: r.getMessage() if r.levelno == logging.WARNING else r, set())


def each_kind_once(said: set[object] | None = None) -> AbstractContextManager[None]:
    """Of messages that differ only in their values, the first passes."""
    return _once(lambda record: record.msg, set() if said is None else said)


def _once(
    key_of: Callable[[logging.LogRecord], object], said: set[object]
) -> AbstractContextManager[None]:
    def is_new(record: logging.LogRecord) -> bool:
        new = (key := key_of(record)) not in said
        said.add(key)
        return new

    return filtered(is_new)

"""Holding back what is logged, as parts repeat it and a second reading would too."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from repass.errors import log


@contextmanager
def _filtered(passes: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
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
    with _filtered(lambda record: bool(records.append(record))):  # type: ignore[func-returns-value]
        yield records


def each_kind_once(said: set[object] | None = None) -> AbstractContextManager[None]:
    """Of messages that differ only in their values, the first passes. `said` can be carried on."""
    kinds = set() if said is None else said

    def is_new(record: logging.LogRecord) -> bool:
        new = record.msg not in kinds
        kinds.add(record.msg)
        return new

    return _filtered(is_new)

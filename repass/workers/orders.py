"""What goes to a worker with each task, and what comes back."""

import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from repass.errors import RepassError, log

Setting = Callable[[], AbstractContextManager[object]]
Messages = list[tuple[int, str]]  # with their levels

DO, FORGET, IMPORT = range(3)  # the kinds of order
NO_TASK = b""  # the worker only starts


class Start(NamedTuple):
    """How a worker gets ready for a `spread`. It is sent once to each."""

    packed: bytes  # the `Setting`, and the caller's `start`
    folder: str  # the working folder
    files: dict[str, int | None]  # those that it names, with their sizes; None for a folder


class Reply(NamedTuple):
    value: Any
    greeting: Messages  # what starting logged
    messages: Messages  # what the task did
    error: BaseException | None = None

    def unwrap(self, first: bool) -> Any:
        """Log and return, or raise, as the task would have done in this process."""
        for level, message in self.greeting * first + self.messages:
            log.log(level, "%s", message)
        if self.error is not None:
            raise self.error
        return self.value


def portable(error: BaseException) -> BaseException:
    """What users see is kept as it is. A bug keeps its traceback, as text."""
    if isinstance(error, RepassError):
        return RepassError(str(error))
    if isinstance(error, MemoryError):
        return MemoryError()
    if isinstance(error, OSError):
        return OSError(str(error))
    if isinstance(error, SystemExit):
        return SystemExit(error.code if isinstance(error.code, int | None) else str(error.code))
    return RuntimeError("in a worker:\n" + "".join(traceback.format_exception(error)))

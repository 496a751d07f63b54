"""The command line's progress, on standard error: bars on a terminal, and else lines for a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from repass.errors import log

if TYPE_CHECKING:
    from rich.console import RenderableType

_LOG_EVERY = 30.0  # seconds

_wanted = False
_bars: list["Bar"] = []  # those under way, from the outermost


@dataclass(eq=False)
class Bar:
    title: str
    total: float | None
    done: float = 0
    figure: str = ""
    started: float = field(default_factory=time.monotonic)

    def advance(self, steps: float = 1) -> None:
        self.done += steps

    def note(self, text: str) -> None:
        """Show a running figure, such as the best score so far."""
        self.figure = text

    @property
    def elapsed(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def __str__(self) -> str:
        share = f"{self.done / self.total:.0%}" if self.total else ""
        return f"{self.title}: {', '.join(filter(None, [share, self.figure, self.elapsed]))}"


def show_progress(wanted: bool = True) -> None:
    global _wanted
    _wanted = wanted


@contextmanager
def progress(title: str, total: float | None = None) -> Iterator[Bar]:
    """A bar for the length of the block; a pulse when the total is unknown. Bars nest."""
    bar = Bar(title, total)
    if not _wanted:
        yield bar
        return
    with nullcontext() if _bars else _drawn() if sys.stderr.isatty() else _logged():
        _bars.append(bar)
        try:
            yield bar
        finally:
            _bars.remove(bar)


@contextmanager
def _logged() -> Iterator[None]:
    def report() -> None:
        while not stop.wait(_LOG_EVERY):
            log.info("%s", " > ".join(map(str, [*_bars])))

    stop = threading.Event()
    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _drawn() -> AbstractContextManager[object]:
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    return Live(console=console, get_renderable=_table, transient=True, redirect_stdout=False)


def _table() -> "RenderableType":
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 1))
    for bar in [*_bars]:
        drawn = ProgressBar(bar.total, bar.done, width=40)
        table.add_row(Text(bar.title), drawn, Text(bar.elapsed, "yellow"), Text(bar.figure))
    return table

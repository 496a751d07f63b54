"""Whether what is being built may run code that did not come with repass, or call a server.

The guard sits where such code would start, so that no option can lead round it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from repass.errors import RepassError

_distrusted: ContextVar[Path | None] = ContextVar("distrusted", default=None)


@contextmanager
def distrusting(origin: Path | None) -> Iterator[None]:
    """Within the block, `origin` says what to build, and may name no code. None allows all."""
    token = _distrusted.set(origin)
    try:
        yield
    finally:
        _distrusted.reset(token)


def require_trust(what: str, verb: str = "run") -> None:
    if (origin := _distrusted.get()) is not None:
        advice = "If you trust it as you would a script, add --allow-code, or allow_code=True."
        raise RepassError(f"this would {verb} {what}. {advice}", origin)

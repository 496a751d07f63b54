"""`--jobs` and `--scheduler`. The workers are set around a command, which only calls `spread`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

_COMMANDS = ("demo", "run", "rescore", "combine", "score", "tune", "apply")


def add_job_arguments(name: str, command: ArgumentParser) -> None:
    if name not in _COMMANDS:
        return
    group = command.add_argument_group("workers (the output is the same with any)")
    group.add_argument(
        "-j", "--jobs", type=_count, metavar="N", help="processes here, of one thread each"
    )
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="of a Dask cluster, or its scheduler file"
    )


@contextmanager
def workers_for(arguments: Namespace) -> Iterator[None]:
    yield


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)

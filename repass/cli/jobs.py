"""`--jobs` and `--scheduler`. The workers are set around a command, which only calls `spread`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial

from repass.data.encodings import named_encoding, reading_as
from repass.errors import RepassError
from repass.workers.threads import using_cores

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
    jobs, scheduler = getattr(arguments, "jobs", None) or 0, getattr(arguments, "scheduler", None)
    if jobs <= 1 and scheduler is None:
        with using_cores(1) if jobs else nullcontext():
            yield
        return
    if jobs > 1 and scheduler is not None:
        raise RepassError("give --jobs for this machine, or --scheduler for a cluster; not both.")
    from repass.plugins.find import before_importing  # help does without these
    from repass.workers.cluster import Cluster
    from repass.workers.local import Local
    from repass.workers.spread import spreading_over

    workers = Local(jobs, _setting) if scheduler is None else Cluster(scheduler, _setting)

    def preload(kind: str, module: str) -> None:
        """Importing torch, say, takes seconds. The workers do so while this process does."""
        if kind in ("feature", "combiner", "optimizer"):
            workers.preload(module)

    with closing(workers), spreading_over(workers), before_importing(preload):
        workers.preload("repass.compiled.dispatch")
        yield


def _setting() -> Callable[[], AbstractContextManager[None]]:
    return partial(reading_as, named_encoding.get())


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)

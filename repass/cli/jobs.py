"""`--jobs`, `--scheduler` and `--device`. They are set around a command."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from repass.errors import RepassError
from repass.models.hardware import DEVICE
from repass.workers.spread import Workers, spreading_over


@contextmanager
def device_for(arguments: Namespace) -> Iterator[None]:
    """It is set in the environment, which local workers inherit."""
    before = os.environ.get(DEVICE, "")
    os.environ[DEVICE] = getattr(arguments, "device", None) or before
    try:
        yield
    finally:
        os.environ[DEVICE] = before


@contextmanager
def workers_for(arguments: Namespace) -> Iterator[None]:
    jobs, scheduler = getattr(arguments, "jobs", None) or 0, getattr(arguments, "scheduler", None)
    if jobs > 1 and scheduler is not None:
        raise RepassError("give --jobs for this machine, or --scheduler for a cluster; not both.")
    workers = Workers(cores=jobs or None)
    if scheduler is not None:
        from repass.workers.cluster import Cluster  # these are slow to import

        workers = Cluster(scheduler)
    elif jobs > 1:
        from repass.workers.processes import Local

        workers = Local(jobs)
    with closing(workers), spreading_over(workers):
        yield


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)

"""Plug-ins for these tests. Files in the working folder tell `Watched` to misbehave."""

import logging
import os
import signal
import time
from pathlib import Path

from repass import Needs, RepassError, Sparse


def note(event):
    with Path("events").open("a") as events:
        events.write(f"{event} {os.getpid()} {os.getppid()}\n")


def claim(name):
    """Whether this process is the one that finds the file first."""
    try:
        Path(name).unlink()
    except FileNotFoundError:
        return False
    return True


class Watched:
    """Counts letters. It notes each load and piece, and misbehaves from segment 150 on."""

    def __init__(self, letter: str = "a"):
        self.letter = letter
        note("load")

    def score(self, nbest):
        note("piece")
        if int(nbest.ids[0]) >= 150:
            if claim("die") or Path("always-die").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            if claim("kill-host"):
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(600)
            if Path("refuse").exists():
                raise RepassError(f"no score for segment {nbest.ids[0]}.", "mine.txt", 7)
            if Path("crash").exists():
                raise ValueError("a slip")
            if Path("hold").exists():
                note("held")
            while Path("hold").exists():
                time.sleep(0.02)
        return {"letters": [text.count(self.letter) for text in nbest.texts]}


class Initials:
    """Sparse, with names that differ from piece to piece."""

    needs = Needs(text_only=True)

    def __init__(self):
        logging.getLogger("repass").warning("Initials is built.")

    def score(self, nbest):
        logging.getLogger("repass").warning("Initials is rough.")
        print("a plug-in may print")
        return {"initials": Sparse.from_rows({text[:2]: 1.0} for text in nbest.texts)}


class Listed:
    """Reads a file when it is built."""

    def __init__(self, file: Path):
        from repass.data.files import read_text

        self.size = len(read_text(file))

    def score(self, nbest):
        return {"listed": [self.size] * len(nbest.texts)}

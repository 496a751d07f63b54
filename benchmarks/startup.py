"""What a command costs before any real work: with its kernels cached, and on first use.

The inputs are tiny, so nearly all of the time is the fixed cost.
"""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import generated
from benchmarks.harness import REPASS, Peers, Row, Run, compare, run

COMMANDS = {
    "`score` with an ARPA model": "score lists.jsonl -f ngram:lm.arpa -o scored.jsonl",
    "`tune` for BLEU": "tune lists.jsonl --metric bleu -o weights.json",
    "`train ngram`": "train ngram --text text.txt -o other.arpa",
}


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        caches = {"PYTHONPYCACHEPREFIX": f"{name}/bytecode", "NUMBA_CACHE_DIR": f"{name}/kernels"}
        here = partial(run, folder=folder, env=caches)

        def cold(*command: object) -> Run:
            shutil.rmtree(folder / "kernels")
            return here(*command)

        generated.write_lists(folder / "lists.jsonl", 20, 10)
        generated.write_text(folder / "text.txt", 5000)
        here(*REPASS, "train", "ngram", "--text", "text.txt", "-o", "lm.arpa")
        for work, command in COMMANDS.items():
            words = [*REPASS, *command.split()]
            yield compare(f"start-up of {work}", partial(here, *words), repeats=peers.repeats)
            yield compare("the same on first use", partial(cold, *words), repeats=1, warm=False)

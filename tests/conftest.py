import io
import json
import os
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from repass.cli.main import main
from repass.compiled import cache

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# It would also draw on the literals of whichever modules are loaded, which varies from run to run.
providers._get_local_constants = lambda: providers._local_constants
cache.said.add("compiling")  # what a test sees must not depend on which kernels are cached


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is read in place and is not part of the project."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("REPASS_DATA", default))
    if not folder.is_dir():
        pytest.skip("the real data is absent: set REPASS_DATA to its folder")
    return folder


@pytest.fixture
def write(tmp_path):
    """Make a file from text or bytes, and give its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def repass(capsys, monkeypatch, tmp_path):
    """Run the command line in this process, in the folder where `write` puts its files."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        outcome = Outcome(code, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture
def toy(write):
    """Dev and test lists where the first pass often prefers a word that the LM text never has."""
    rng = random.Random(0)
    slots = [["we", "they", "you"], ["see", "like", "need", "find"], ["red", "old", "big", "new"]]
    slots += [["cats", "cars", "hats", "maps", "pens"], ["now", "here", "again", "today"]]

    def sentence():
        return [rng.choice(slot) for slot in slots]

    def segment(name):
        words = sentence()
        hyps = [{"text": " ".join(words), "score": -2}]
        for at in rng.sample(range(len(words)), 3):
            wrong = [*words[:at], rng.choice(["uh", "um"]), *words[at + 1 :]]
            hyps.append({"text": " ".join(wrong), "score": rng.choice([-1, -3, -4])})
        hyps.sort(key=lambda hyp: -hyp["score"])
        return json.dumps({"id": name, "ref": " ".join(words), "hyps": hyps}) + "\n"

    for name in ("dev", "test"):
        write(f"{name}.jsonl", "".join(segment(f"{name}-{n}") for n in range(60)))
    write("text.txt", "".join(" ".join(sentence()) + " ok\n" for _ in range(200)))

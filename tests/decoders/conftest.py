import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

INI = """\
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=TM0 num-features=2 path=table  # beside this file

[weight]
UnknownWordPenalty0= 1
TM0= 0.12345678 0.01
"""


@pytest.fixture
def standin(write):
    """`bin/moses`, and a model in which the second feature is right and the first misleads."""
    script = Path(__file__).with_name("standin.py").read_text()
    write("bin/moses", f"#!{sys.executable} -S\n{script}").chmod(0o755)
    rng = random.Random(0)
    table = ["' &apos; 0 0"]
    for word in "abcdef":
        table += [f"{word} {word}{word} {-rng.uniform(1, 2):.2f} {-rng.uniform(0, 0.5):.2f}"]
        table += [f"{word} {word}x {-rng.uniform(0, 1):.2f} {-rng.uniform(1, 2):.2f}"]
    write("model/table", "\n".join(table) + "\n")
    write("model/moses.ini", INI)
    for name in ("dev", "test"):
        lines = [rng.choices("abcdef", k=5) for _ in range(30)]
        write(f"{name}.src", "".join(" ".join(line) + "\n" for line in lines))
        write(f"{name}.ref", "".join(" ".join(w + w for w in line) + "\n" for line in lines))


@pytest.fixture
def sound(tmp_path):
    """Write samples, with a column for each channel, to a WAV file, and give its path."""
    pytest.importorskip("av")

    def write(name, samples, rate):
        wavfile.write(tmp_path / name, rate, np.asarray(samples, np.float32))
        return tmp_path / name

    return write


@pytest.fixture
def segments():
    """The records of a JSON lines file."""
    return lambda path: [json.loads(line) for line in Path(path).read_text().split("\n")[:-1]]

"""Users' functions and passes, with the mistakes that are easy to make."""

import json
from pathlib import Path

import pytest

import repass as api

MINE = """
def shared(text, source, unit: float = 1.0):
    return unit * len(set(text.split()) & set(source.split()))

def echo(line, source):
    return f"{line} < {source}"

class Losing:
    def candidates(self, nbest):
        return nbest.take([])

class Crashing:
    def candidates(self, nbest):
        return nbest.rows
"""


@pytest.fixture(autouse=True)
def files(write):
    write("mine.py", MINE)
    write("list", "".join(f"{n} ||| {t} ||| f= 0 ||| 0\n" for n in (0, 1) for t in ("a b", "c")))
    write("source", "a b\nc\n")


def test_a_function_may_take_the_source(repass):
    command = ["score", "list", "-f", "mine.py:shared,unit=2", "-o", "out.jsonl"]
    assert "needs the source" in repass(*command, status=2).err
    repass(*command, "--source", "source")
    segments = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert [hyp["shared"] for each in segments for hyp in each["hyps"]] == [4, 0, 0, 2]

    scored = api.score([["a"], ["a"]], lambda text, source: text == source, source=["a", "b"])
    assert scored.features["lambda"].tolist() == [1, 0]
    echoed = repass("text", "mine.py:echo", "--source", "source", stdin=b"x\nx\n").out
    assert echoed == "x < a b\nx < c\n"


@pytest.mark.parametrize(
    "name, message", [("Losing", "for every segment"), ("Crashing", "mine.py:14: AttributeError")]
)
def test_a_faulty_pass_is_named(repass, write, name, message):
    sets = 'sets.test.nbest = "list"'
    write("p.toml", f'{sets}\n[[passes]]\nuse = "mine.py:{name}"\nweights = {{ f = 1 }}\n')
    assert message in repass("run", "p.toml", "--work", "work", status=2).err

"""A pipe that is answered as its lines arrive."""

import io
import json
import os

import pytest

from repass.data.shards import read_shards
from repass.errors import RepassError


class Pipe:
    """Standard input. A read that would wait fails instead, so that no test can hang."""

    def __init__(self, monkeypatch):
        reading, writing = os.pipe()
        self._in = open(writing, "wb", buffering=0)  # noqa: PTH123, SIM115
        self.out = _Impatient(reading)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(self.out)))

    def send(self, text):
        self._in.write(text.encode())

    def close(self):
        self._in.close()


class _Impatient(io.FileIO):
    def readinto(self, buffer):
        os.set_blocking(self.fileno(), False)
        size = super().readinto(buffer)
        assert size is not None, "it waits for more input"
        return size


@pytest.fixture
def pipe(monkeypatch):
    made = Pipe(monkeypatch)
    yield made
    made.close()
    made.out.close()


def line(*texts, **more):
    return json.dumps({**more, "hyps": [{"text": text, "score": -1} for text in texts]}) + "\n"


def test_each_line_is_answered_before_the_next_is_written(pipe):
    shards = read_shards("-", live=True)
    pipe.send(line("a@@ b", "c"))
    assert next(shards).nbest.texts == ("a@@ b", "c")
    pipe.send("\n" + line("d") + line("e") + line("f")[:9])
    second = next(shards)
    assert (second.start, second.nbest.ids, second.nbest.form.subwords) == (1, ("1", "2"), "bpe")
    pipe.send(line("f")[9:])
    assert next(shards).nbest.texts == ("f",)
    pipe.send(line())
    assert next(shards).nbest.features["score"].tolist() == [0]
    pipe.close()
    assert list(shards) == []


def test_a_blank_line_of_text_is_a_segment_even_if_first(pipe):
    shards = read_shards("-", "text", live=True)
    for text in ("", "a b", ""):
        pipe.send(text + "\n")
        assert next(shards).nbest.texts == (text,)


@pytest.mark.parametrize(
    "second, message",
    [
        (line("b").replace("score", "lm"), "standard input:2: .* differ in their columns"),
        ('{"hyps": [\n', "standard input:2: not valid JSON"),
    ],
)
def test_a_later_fault_has_its_line(pipe, second, message):
    shards = read_shards("-", live=True)
    pipe.send(line("a", id="x"))
    next(shards)
    pipe.send(second)
    with pytest.raises(RepassError, match=message):
        next(shards)


def test_a_list_whose_ids_may_return_waits_for_its_end(pipe, caplog):
    pipe.send("1 ||| a ||| F= 1 ||| 1\n0 ||| b ||| F= 1 ||| 1\n1 ||| c ||| F= 1 ||| 1")
    pipe.close()
    (shard,) = read_shards("-", live=True)
    assert shard.nbest.texts == ("b", "a", "c")
    assert "the last line has no line end" in caplog.text


@pytest.mark.parametrize("format", [None, "text", "jsonl"])
def test_an_empty_pipe_is_refused(pipe, format):
    pipe.close()
    with pytest.raises(RepassError, match="the file is empty"):
        next(read_shards("-", format, live=True))

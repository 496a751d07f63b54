"""The commands give the same whether a list is read whole, or in parts and shards."""

import errno
import gzip
import json
import tempfile
from pathlib import Path

import pytest

from repass.data.shards import Shards


@pytest.fixture
def in_shards(monkeypatch):
    """From the call on, the toy lists are many parts, and many shards."""

    def start():
        whole = Shards.of
        monkeypatch.setattr("repass.data.streaming.cutting.PART", 900)
        monkeypatch.setattr("repass.data.streaming.disk.IN_MEMORY", 100)
        monkeypatch.setattr(
            Shards, "of", lambda self, rows=0: whole(self, 30 if rows < 1e9 else rows)
        )
        monkeypatch.delattr("repass.data.streaming.parts._parse_whole")

    return start


def test_score_tune_and_rerank_give_the_same(repass, toy, write, in_shards):
    repass("train", "ngram", "--text", "text.txt", "-o", "lm.bin")
    write("extra", "".join(f"{row % 7}\n" for row in range(240)))
    commands = [
        "score dev.jsonl -f lm=ngram:lm.bin -f length -o -",
        "score dev.jsonl -f lm=ngram:lm.bin -f column:extra -o scored.jsonl",
        "convert scored.jsonl --top 2 --to moses -o -",
        "convert scored.jsonl --merge-duplicates max --to tsv -o -",
        "tune scored.jsonl --metric nist -o -",
        "tune scored.jsonl --metric wer -o weights.json",
        "tune scored.jsonl --metric bleu --init weights.json --optimizer mira -o -",
        "rerank scored.jsonl --weights weights.json",
    ]
    whole = [repass(*command.split()) for command in commands]
    assert "uh" not in whole[-1].out and whole[-1].out.count("\n") == 60
    in_shards()
    sharded = [repass(*command.split()) for command in commands]
    assert [done.out for done in sharded] == [done.out for done in whole]
    assert [done.err for done in sharded[1:]] == [done.err for done in whole[1:]]
    # A text counts once in each shard that has it.
    assert sharded[0].err == "lm.bin: 15.0% of the words (180 of 1,200) are OOV.\n"


def test_compressed_standard_input_with_references_beside_it(repass, toy, write, in_shards):
    listed = repass("convert", "dev.jsonl", "--to", "moses", "-o", "-").out
    write("ref", "".join(f"line {n}\n" for n in range(60)))
    in_shards()
    out = repass(
        "convert", "-", "--ref", "ref", "-o", "-", stdin=gzip.compress(listed.encode())
    ).out
    records = [json.loads(line) for line in out.splitlines()]
    assert [(r["id"], r["ref"]) for r in records] == [(str(n), f"line {n}") for n in range(60)]


@pytest.mark.parametrize("output", ["-", "out.jsonl"])
def test_a_fault_in_the_last_line_leaves_no_output(repass, toy, in_shards, output):
    cut = Path("dev.jsonl").read_bytes()[:-20]
    in_shards()
    done = repass("score", "-", "-f", "length", "-o", output, stdin=cut, status=2)
    assert "standard input:60: not valid JSON" in done.err
    assert done.out == "" and not list(Path().glob("*out*"))


def test_a_feature_that_fails_late_leaves_no_file(repass, toy, write, in_shards):
    write("dev.jsonl", Path("dev.jsonl").read_text() + '{"ref": "", "hyps": []}\n')
    write("mine.py", "def inverse(text):\n    return 1 / len(text)\n")
    in_shards()
    done = repass("score", "dev.jsonl", "-f", "mine.py:inverse", "-o", "out.jsonl", status=2)
    assert "ZeroDivisionError" in done.err and not list(Path().glob("*out*"))


def test_a_full_temporary_folder_is_named(repass, toy, in_shards, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    in_shards()
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert "No space left on device. Set TMPDIR" in repass("rerank", "dev.jsonl", status=2).err

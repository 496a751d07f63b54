"""Large files are checked whole, once for each version; and those without a full checksum."""

import json
import os
import random
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from repass.data import checksums
from repass.errors import RepassError
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.load import load_scorer
from repass.models.ngram.mapped import store_ngram
from repass.models.ngram.write_arpa import write_arpa


@pytest.fixture
def reads(write, tmp_path, monkeypatch):
    """As a new process would: the file's length, and whether it had to be read."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(checksums, "LARGE", 1)
    monkeypatch.setattr(checksums, "SETTLED", -1)
    path = write("file", "abc")

    def reads():
        checksums._known.clear()
        read = []
        result = checksums.once_per_version(path, "", lambda: read.append(1) or path.read_text())
        return result, bool(read)

    return reads


def test_each_version_is_read_once(reads, write, tmp_path):
    assert [reads(), reads()] == [("abc", True), ("abc", False)]
    before = (tmp_path / "file").stat()
    write("other", "xyz").replace(tmp_path / "file")
    os.utime(tmp_path / "file", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [reads(), reads()] == [("xyz", True), ("xyz", False)]
    (note,) = (tmp_path / "cache/repass/checksums").iterdir()
    note.write_text(note.read_text().replace("xyz", "xyy"))
    assert reads() == ("xyz", True)


def test_a_file_that_was_just_written_is_not_remembered(reads, monkeypatch):
    monkeypatch.setattr(checksums, "SETTLED", 1e6)
    assert [reads(), reads()] == [("abc", True)] * 2


def test_a_cache_that_cannot_be_written_only_costs_time(reads, write):
    write("cache", "a file, where the folder should be")
    assert [reads(), reads()] == [("abc", True)] * 2


@pytest.fixture(scope="module")
def model():
    rng, words = random.Random(1), [f"word{number}" for number in range(2000)]
    return estimate_ngram([" ".join(rng.choices(words, k=10)) for _ in range(1500)], 3)


def save_sampled(path, model, change):
    """As 0.1.0 wrote it, with a checksum that misses the change."""
    stored = store_ngram(model)
    arrays = {name: array.copy() for name, array in stored.arrays.items()}
    change(arrays)
    record = {"version": 1, "kind": "ngram", "header": stored.header, "sampled": True}
    record["checksum"] = replace(stored, arrays=arrays, sampled=True).checksum()
    save_file(arrays, path, {"repass": json.dumps(record)})
    return path


@pytest.mark.parametrize(
    "name", ["letters", "bounds", "slots", "words", "log_probs", "suffixes", "backoffs", "children"]
)
def test_a_zeroed_page_is_found_without_a_checksum(model, tmp_path, name):
    def zero(arrays):
        data = arrays[f"ngram.{name}"].view(np.uint8)
        data[len(data) // 2 + 100 :][:4096] = 0

    with pytest.raises(RepassError, match="damaged"):
        load_scorer(save_sampled(tmp_path / "old.lm", model, zero))


def test_a_model_whose_logs_are_often_zero_is_sound(model, tmp_path):
    def unsmooth(arrays):
        arrays["ngram.backoffs"][:] = 0
        arrays["ngram.log_probs"][-4000:] = arrays["ngram.log_probs"][::3] = 0

    for change in (unsmooth, len):
        assert load_scorer(save_sampled(tmp_path / "old.lm", model, change)).counts == model.counts


@pytest.mark.skipif(not shutil.which("build_binary"), reason="build_binary is not installed")
@pytest.mark.parametrize("options", ["probing", "trie", "-q 16 -b 16 -a 22 trie", "-p 999 probing"])
def test_a_zeroed_page_is_found_in_a_kenlm_binary(model, tmp_path, options):
    pytest.importorskip("kenlm")
    write_arpa(arpa := tmp_path / "x.arpa", model)
    binary = tmp_path / "x.bin"
    subprocess.run(["build_binary", *options.split(), arpa, binary], check=True)
    assert load_scorer(binary).score(["word1"]).log_probs[0] < 0
    if "-p" not in options:
        with binary.open("r+b") as stream:
            stream.seek(binary.stat().st_size // 8192 * 4096)
            stream.write(bytes(4096))
        with pytest.raises(RepassError, match="damaged"):
            load_scorer(binary)

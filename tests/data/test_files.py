import bz2
import gzip
import lzma

import pytest

from repass.data.files import read_lines, write_lines
from repass.data.reading import output_format
from repass.errors import RepassError

TEXT = "naïve 猫\n\nlast\n"
SAVED = {
    "plain": TEXT.encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "no last newline": TEXT[:-1].encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "joined with marks": "naïve 猫\n\n".encode("utf-8-sig") + "last\n".encode("utf-8-sig"),
    "gzip": gzip.compress(TEXT.encode(), mtime=0),
    "xz": lzma.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
}


@pytest.mark.parametrize("how", SAVED)
def test_reads_the_same_however_saved(write, how):
    assert read_lines(write("file", SAVED[how])) == ["naïve 猫", "", "last"]


def test_unicode_line_breaks_stay_inside_their_line(write):
    line = "a\u2028b\x85c\x0cd\re"
    assert read_lines(write("file", line + "\n")) == [line]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\ncaf\xe9\n", "file:2: not UTF-8"),
        ("a\n".encode("utf-16-le"), "file:1: a NUL byte"),
        (b"one\rtwo\r", "CR alone"),
        (SAVED["gzip"][:-6], "cut off"),
        (SAVED["xz"][:-9], "cut off"),
        (SAVED["gzip"][:-8] + b"\xff" * 8, "damaged"),
    ],
    ids=range(6),
)
def test_names_what_is_wrong(write, content, message):
    with pytest.raises(RepassError, match=message):
        read_lines(write("file", content))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(RepassError, match="absent: no such file"):
        read_lines(tmp_path / "absent")
    with pytest.raises(RepassError, match="is a folder"):
        read_lines(tmp_path)


@pytest.mark.parametrize(("name", "module"), [("a.gz", gzip), ("a.xz", lzma), ("a.bz2", bz2)])
def test_compresses_by_suffix(tmp_path, name, module):
    write_lines(tmp_path / name, ["x", "y"])
    assert module.decompress((tmp_path / name).read_bytes()) == b"x\ny\n"


def test_failed_write_keeps_the_old_file_and_leaves_nothing(write, tmp_path):
    def lines():
        yield "new"
        raise KeyboardInterrupt

    path = write("out", "old\n")
    with pytest.raises(KeyboardInterrupt):
        write_lines(path, lines())
    assert path.read_text() == "old\n"
    assert list(tmp_path.iterdir()) == [path]


def test_an_endless_line_is_refused_before_the_rest_is_unpacked(write, monkeypatch):
    monkeypatch.setattr("repass.data.limits.LINE_BYTES", 1 << 20)
    packed = gzip.compress(b"a\n" + b"b" * (8 << 20))[:-20]  # whose end would be another error
    with pytest.raises(RepassError, match="file:2: a line is longer than 1 MiB"):
        read_lines(write("file", packed))
    assert len(read_lines(write("file", (b"b" * 900_000 + b"\n") * 3))) == 3


@pytest.mark.parametrize("name", ["x.ass", "x.TTML", "x.resx.gz", "x.mo", "x.xml", "x.xlsx"])
def test_the_suffix_of_a_format_that_is_not_written_is_refused(tmp_path, name):
    with pytest.raises(RepassError, match="cannot write"):
        output_format(tmp_path / name, otherwise="text")
    assert output_format(tmp_path / name, "text") == "text"


def test_a_suffix_gives_the_format(tmp_path):
    names = ["x.trn", "x.jsonl.gz", "x.CTM", "x.de"]
    formats = [output_format(tmp_path / name, otherwise="text") for name in names]
    assert formats == ["trn", "jsonl", "ctm", "text"]

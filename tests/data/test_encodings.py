import io
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass import RepassError
from repass.data import streams
from repass.data.files import matching, read_lines, with_encoding
from repass.data.reading import read_listing


def streamed(path):
    return [line for batch in streams.stream_lines(path) for line in batch]


def piped(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
        patch.setattr("repass.data.streams._CHUNK", 64)
        return streamed(type(path)("-"))


@pytest.mark.parametrize("read", [read_lines, streamed, piped])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("你好", "gb18030"),
        ("我们明天下午三点见面，好不好？", "gb18030"),
        ("我們明天下午三點見面，好不好？", "big5"),
        ("謝謝你", "big5"),
        ("Ça a été très bien, même à Zürich", "cp1252"),
    ],
)
def test_the_named_encoding_is_for_files_that_are_not_utf8(write, read, text, encoding):
    lines = [*["ok"] * 64, text]
    path = write("in.txt", "\n".join(lines).encode(encoding))
    with pytest.raises(RepassError, match=r":65: not UTF-8 .* --encoding "):
        read(path)
    assert read(with_encoding(path, encoding)) == lines
    for other in ("utf-8", "utf-16"):
        path = write("other.txt", "\n".join(lines).encode(other))
        assert read(with_encoding(path, encoding)) == lines


def test_derived_and_pickled_paths_keep_the_encoding(write, tmp_path, monkeypatch):
    write("a.txt", "你好\n".encode("gb18030"))
    monkeypatch.chdir(tmp_path)
    folder = pickle.loads(pickle.dumps(with_encoding(tmp_path, "gb18030")))
    paths = [folder / "a.txt", *folder.iterdir(), *folder.glob("*.txt")]
    paths += [paths[0].resolve(), paths[0].with_name("a.txt")]
    paths += matching(with_encoding("*.txt", "gb18030"))
    assert [read_lines(path) for path in paths] == [["你好"]] * 6
    assert paths[0] == tmp_path / "a.txt"


def test_the_files_of_a_folder_are_read_in_its_encoding(tmp_path):
    (tmp_path / "1best_recog").mkdir()
    (tmp_path / "1best_recog/text").write_bytes("u1 你好\n".encode("gb18030"))
    (tmp_path / "1best_recog/score").write_text("u1 -1.5\n")
    assert list(read_listing(with_encoding(tmp_path, "gb18030")).nbest.texts) == ["你好"]


@pytest.mark.parametrize("name", ["gb-nonsense", "hex"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(RepassError, match="unknown encoding"):
        with_encoding("in.txt", name)


@given(
    st.lists(st.text("a 你😀\u2028", max_size=9), max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_a_stream_reads_as_the_whole_file_does(tmp_path_factory, lines, end, encoding, ended):
    path = tmp_path_factory.mktemp("stream") / "in"
    path.write_bytes((end.join(lines) + end * ended).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("repass.data.streams._CHUNK", 5)
        assert streamed(path) == read_lines(path)


def test_a_stream_refuses_a_line_past_the_limit(write, monkeypatch):
    monkeypatch.setattr("repass.data.limits.LINE_BYTES", 20)
    monkeypatch.setattr("repass.data.streams._CHUNK", 5)
    with pytest.raises(RepassError, match="in:2: a line is longer"):
        streamed(write("in", "short\n" + "x" * 99))

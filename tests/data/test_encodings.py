import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass import RepassError
from repass.data import streams
from repass.data.encodings import reading_as
from repass.data.files import read_lines


def streamed(path):
    return [line for batch in streams.stream_lines(path) for line in batch]


@pytest.mark.parametrize("read", [read_lines, streamed])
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
def test_the_likely_encoding_is_named_and_then_reads_the_file(write, read, text, encoding):
    path = write("in.txt", f"ok\n{text}\n".encode(encoding))
    with pytest.raises(RepassError, match=f"in.txt:2: not UTF-8 .* --encoding {encoding} "):
        read(path)
    with reading_as(encoding):
        assert read(path) == ["ok", text]


def test_a_named_encoding_leaves_utf8_files_alone(write):
    with reading_as("gb18030"):
        assert read_lines(write("ref.txt", "你好\n")) == ["你好"]


def test_cut_off_utf8_is_not_blamed_on_another_encoding(write):
    with pytest.raises(RepassError, match="check it is whole"):
        read_lines(write("cut.txt", ("我们明天下午见\n" * 3).encode()[:-2]))


@pytest.mark.parametrize("name", ["gb-nonsense", "hex"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(RepassError, match="unknown encoding"), reading_as(name):
        pass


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
        patch.setattr("repass.data.encodings._CHUNK", 5)
        assert streamed(path) == read_lines(path)


def test_a_stream_refuses_a_line_past_the_limit(write, monkeypatch):
    monkeypatch.setattr("repass.data.limits.LINE_BYTES", 20)
    monkeypatch.setattr("repass.data.encodings._CHUNK", 5)
    with pytest.raises(RepassError, match="in:2: a line is longer"):
        streamed(write("in", "short\n" + "x" * 99))

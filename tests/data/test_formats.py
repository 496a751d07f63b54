import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.data.reading import read_listing, write_listing
from repass.data.sparse import Sparse
from repass.errors import RepassError

RECORD = {
    "id": "u1",
    "speaker": {"name": "ann"},
    "source": "猫 。",
    "ref": ["a cat", "the cat"],
    "hyps": [
        {"text": "a cat", "system": 7, "times": [0, 1], "score": -1.0, "links": "0-1"},
        {"text": "", "system": 8, "score": None, "sparse": {"w_x": 2.0}, "links": ""},
    ],
}


def test_json_lines_keep_everything(write, tmp_path):
    listing = read_listing(write("in", json.dumps(RECORD)))
    assert list(listing.nbest.features) == ["score"]
    assert listing.nbest.context == ({"speaker": {"name": "ann"}},)
    write_listing(listing, tmp_path / "out", "jsonl")
    assert json.loads((tmp_path / "out").read_text()) == RECORD


@pytest.mark.parametrize("indent", [None, 2])
def test_json_lines_that_became_an_array(read, indent):
    listing = read(json.dumps([RECORD, RECORD | {"id": "u2"}], indent=indent))
    assert (listing.format, listing.nbest.ids) == ("jsonl", ("u1", "u2"))


def test_ragged_lists_and_a_segment_with_no_hypothesis(write):
    sizes = {"a": 3, "b": 0, "c": 2}
    lines = [{"id": k, "hyps": [{"text": k, "score": -1}] * n} for k, n in sizes.items()]
    listing = read_listing(write("in", "\n".join(map(json.dumps, lines))))
    assert (best_texts(listing.nbest), listing.absent) == (["a", "", "c"], ["b"])


def test_a_line_break_inside_a_text_does_not_add_an_output_line(write):
    listing = read_listing(write("in", json.dumps({"id": 1, "hyps": [{"text": "a\nb"}]})))
    assert best_texts(listing.nbest) == ["a b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "b", "ref": "x", "hyps": [{"te', "not valid JSON.*cut off"),
        ('{"id": "a", "ref": "x", "hyps": []}', "'a' is on line 1 too"),
        ('{"id": "b", "ref": "x", "hyps": ["x"]}', '"hyps" must be'),
        ('{"id": "b", "ref": "x", "hyps": [{"text": "x"}]}', 'lacks "score"'),
        ('{"id": "b", "ref": "x", "hyps": [{"text": "x", "score": "-1"}]}', "a number elsewhere"),
        ('{"id": "b", "hyps": [{"text": "x", "score": 1}]}', '"ref" is missing'),
        ('{"id": "b", "ref": "\\ud800", "hyps": []}', "surrogate"),
        ('{"repass_version": 2, "hyps": []}', "Upgrade"),
        ("[" * 100_000, "nests more than 100"),
    ],
    ids=range(9),
)
def test_json_faults_name_their_line(write, line, message):
    first = '{"id": "a", "ref": "x", "hyps": [{"text": "x", "score": 1}]}'
    with pytest.raises(RepassError, match=f"in:2: .*{message}"):
        read_listing(write("in", f"{first}\n{line}\n"))


def test_kaldi_ids_are_not_words(write):
    listing = read_listing(write("in", "u-1 cat sat\nu-2\tdog sat\nu-3\n"))
    assert (listing.format, listing.nbest.ids) == ("kaldi", ("u-1", "u-2", "u-3"))
    assert listing.nbest.texts == ("cat sat", "dog sat", "")


@pytest.mark.parametrize(
    "text",
    [
        "1 cat\n2 dogs\n",
        "COVID-19 is bad\nso it is\n",
        '{ a } b\n"x"\n',
        "[noise] hi\n",
        "Yes, it is 1,234,567\n",
        "1,234,567.5\n",
        "id est, the text\nso, no\n",
        "it is -3.5\n",
        "# one\ntwo\n",
    ],
)
def test_words_are_not_taken_for_ids_or_markup(write, text):
    assert read_listing(write("in", text)).nbest.texts == tuple(text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        '[{"unknown": ["a"]}]',
        "<?xml version='1.0'?>\n<a/>",
        "-0.5\ta b",
        "u1\ta b\t-1.5",
        "id,hyp1,hyp2\nu1,a,b",
        "a ||| b",
        '// run 7\n{"id": 1, "hyps": []}',
        "0 ;;; a b ;;; LM0= -1 ;;; -2.5",
        '"a b","-1.5"',
    ],
)
def test_other_tools_formats_are_refused_rather_than_read_as_text(write, text):
    with pytest.raises(RepassError, match="looks like"):
        read_listing(write("in", text))
    assert read_listing(write("in", text), "text").nbest.texts == tuple(text.split("\n"))


def test_an_empty_file_is_refused(write):
    with pytest.raises(RepassError, match="empty"):
        read_listing(write("in", ""))


WORDS = st.lists(
    st.sampled_from(["a", "|||", "&amp;", "'", "猫", "x|y", "|0-1|", "\u2028", "%s"]), max_size=4
)
ROW = st.tuples(WORDS.map(" ".join), st.floats(-1e20, 1e20), st.booleans())


@pytest.mark.parametrize("format", ["moses", "jsonl"])
@given(segments=st.lists(st.lists(ROW, min_size=1, max_size=3), min_size=1, max_size=3))
def test_what_is_written_reads_back_equal(format, segments):
    segments = [*segments, [("end", 0.0, False)]]
    texts, numbers, marks = zip(*(row for rows in segments for row in rows), strict=True)
    nbest = NBest.from_lists([[row[0] for row in rows] for rows in segments])
    names = ["TM_0", "TM_1", "lm", "lm_oov", "50%", "score"]
    nbest = nbest.with_features({name: [n + at for n in numbers] for at, name in enumerate(names)})
    if any(marks):
        nbest = replace(nbest, sparse=Sparse.from_rows({"w_x": 1.5} if m else {} for m in marks))
    with tempfile.TemporaryDirectory() as folder:
        write_listing(Listing(nbest), Path(folder, "list"), format)
        back = read_listing(Path(folder, "list")).nbest
    assert (back.texts, back.offsets.tolist()) == (texts, nbest.offsets.tolist())
    assert {n: c.tolist() for n, c in back.features.items()} == {
        n: nbest.features[n].tolist() for n in names
    }
    assert [bool(back.sparse and back.sparse[row]) for row in range(len(texts))] == list(marks)


def test_any_kind_of_space_ends_a_kaldi_id(read):
    nbest = read("u1\xa0a\xa0b\nu2\u3000猫\nu3 \u3000c\n").nbest
    assert (nbest.ids, nbest.texts) == (("u1", "u2", "u3"), ("a\xa0b", "猫", "\u3000c"))

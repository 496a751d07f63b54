import pytest

from repass.data.reading import read_listing, write_listing
from repass.errors import RepassError

CALLS = """;; two calls
call A 0.50 0.25 good 0.9
call B 0.60 0.00 hi 1.00
call A 0.75 0.50 morning NA

memo 1\t2 1e-1 bye
"""


def test_a_segment_for_each_recording_and_channel(write):
    listing = read_listing(write("x", CALLS))
    nbest = listing.nbest
    assert listing.format == "ctm"
    assert nbest.ids == ("call-A", "call-B", "memo")
    assert nbest.texts == ("good morning", "hi", "bye")
    assert nbest.context[1] == {"recording": "call", "channel": "B"}
    assert nbest.details == (
        {"starts": [0.5, 0.75], "durations": [0.25, 0.5], "confidences": [0.9, None]},
        {"starts": [0.6], "durations": [0.0], "confidences": [1.0]},
        {"starts": [2.0], "durations": [0.1]},
    )


def test_references_join_by_id(write):
    references = write("ref", "memo buy\ncall-B high\ncall-A good\n")
    listing = read_listing(write("x", CALLS), references=[references])
    assert listing.references == [("good",), ("high",), ("buy",)]


@pytest.mark.parametrize("references", ["call-A a\ncall-B b\n", "call A 0.0 1 a\ncall B 0.0 1 b\n"])
def test_references_show_a_channel_that_has_no_words(read, references):
    listing = read("call B 0.60 0.10 hi\n", refs=[references])
    assert (listing.nbest.ids, listing.nbest.texts) == (("call-B", "call-A"), ("hi", ""))
    assert listing.references == [("b",), ("a",)]


def test_writing_through_json_lines_keeps_everything(write, tmp_path):
    first = read_listing(write("x", CALLS + "hush 1 0 0 @\n"))
    write_listing(first, tmp_path / "y", "jsonl")
    write_listing(read_listing(tmp_path / "y"), tmp_path / "z", "ctm")
    assert (tmp_path / "z").read_text().startswith("call A 0.500 0.250 good 0.9000\n")
    last = read_listing(tmp_path / "z").nbest
    assert last.texts == ("good morning", "hi", "bye", "")
    assert (last.details, last.context) == (first.nbest.details, first.nbest.context)


def test_text_without_times_is_not_written(write, tmp_path):
    with pytest.raises(RepassError, match="lacks a time"):
        write_listing(read_listing(write("x", "a b\n")), tmp_path / "y", "ctm")


def test_the_first_alternative_is_taken(write):
    words = "a <ALT_BEGIN> b c <ALT> d <ALT_END> <ALT_BEGIN> @ <ALT> e <ALT_END> f"
    lines = [f"r 1 {'* *' if w[0] in '<@' else '1.0 0.5'} {w}\n" for w in words.split()]
    assert read_listing(write("x", "".join(lines))).nbest.texts == ("a b c f",)


@pytest.mark.parametrize(
    ("starts", "text", "warning"),
    [
        ([1, 2, 1.5, 3], "a b c d", "go backwards"),
        ([100, 101, 1, 2], "c d a b", "sorted"),
        ([4, 3, 2, 1], "d c b a", "sorted"),
    ],
)
def test_times_that_go_backwards(write, caplog, starts, text, warning):
    lines = [f"r 1 {start} 0.1 {word}\n" for start, word in zip(starts, "abcd", strict=True)]
    assert read_listing(write("x", "".join(lines))).nbest.texts == (text,)
    assert warning in caplog.text


def test_scores_that_are_not_probabilities_are_dropped(write, caplog):
    nbest = read_listing(write("x", "r 1 0.1 0.1 a -6.7\nr 1 0.2 0.1 b 0.0\n")).nbest
    assert "confidences" not in nbest.details[0]
    assert "not from 0 to 1" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("r 1 0.3 0.1", "4 fields"),
        ("r 1 0,3 0.1 c", "not a start and a duration"),
        ("r 1 nan 0.1 c", "not a start and a duration"),
        ("r 1 0.3 -0.1 c", "not a start and a duration"),
        ("r 1 0.3 0.1 new york", "one word on each line"),
        ("r 1 * * <ALT_BEGIN>", "no <ALT_END>"),
        ("r 1 * * <ALT>", "no <ALT_BEGIN>"),
    ],
)
def test_a_bad_line_is_named(write, line, message):
    with pytest.raises(RepassError, match=f"x:3: .*{message}"):
        read_listing(write("x", f"r 1 0.1 0.1 a\nr 1 0.2 0.1 b\n{line}\n"))


def test_ids_must_not_clash(write):
    with pytest.raises(RepassError, match="'r-1' names both"):
        read_listing(write("x", "r 1 0.1 0.1 a\nr 2 0.1 0.1 b\nr-1 1 0.1 0.1 c\n"))


def test_nor_may_those_of_stm_references(read):
    with pytest.raises(RepassError, match="ref0: 'r-1' names both"):
        read(
            "r 1 0.1 0.1 a\nr 2 0.1 0.1 b\n",
            refs=["r 1 x 0.0 1 a\nr 2 x 0.0 1 b\nr-1 1 x 0.0 1 c\n"],
        )


def test_other_text_is_not_taken_for_ctm(write):
    assert read_listing(write("x", "u1 dial 5 5 now\nu2 press 1 2 please\n")).format == "kaldi"
    turns = write("x", "r 1 ann 0.0 1.5 good morning\nr 1 7 1.5 2.5 hello\n")
    assert read_listing(turns).format == "stm"


def test_real_files(data):
    folder = data / "asr-earnings21/test/ctm"
    nbest = read_listing(folder / "rev-kaldi.ctm.gz").nbest
    assert nbest.ids == ("4344866", "4346923", "4359732")
    assert sum(len(row["confidences"]) for row in nbest.details) == 26437
    assert set(read_listing(data / "formats/ctm/rover.ctm").nbest.details[0]) == {
        "starts",
        "durations",
    }

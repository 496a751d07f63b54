import pytest

from repass.data.reading import read_listing
from repass.errors import RepassError


@pytest.fixture
def joined(write):
    def joined(hypotheses, *references):
        files = [write(f"ref{n}", text) for n, text in enumerate(references)]
        return list(read_listing(write("hyp", hypotheses), references=files).references)

    return joined


def test_by_id_in_any_order(joined):
    assert joined("u-2 x\nu-10 y\n", "u-10 ten\nu-2\n") == [("",), ("ten",)]


def test_by_position_with_several_references(joined):
    assert joined("u-2 x\nu-10 y\n", "a\nb\n", "c\nd") == [("a", "c"), ("b", "d")]


def test_a_moses_list_joins_numbered_references_by_number(joined):
    moses = "0 ||| a ||| F0= 1 ||| 1\n1 ||| b ||| F0= 1 ||| 1\n"
    assert joined(moses, "1 one\n0 zero\n") == [("zero",), ("one",)]
    assert joined(moses, "1 cat\nno dog\n") == [("1 cat",), ("no dog",)]


def test_ids_on_one_side_only_are_not_counted_as_words(joined, caplog):
    assert joined("a\nb\n", "u-1 a\nu-2 b\n") == [("a",), ("b",)]
    assert "joined in order" in caplog.text


def test_a_stray_blank_line_stops_with_both_files_and_counts(joined):
    with pytest.raises(
        RepassError, match=r"ref0: 4 lines, but .*hyp has 3 segments. Line 2 is blank"
    ):
        joined("a\nb\nc\n", "a\n\nb\nc\n")


def test_too_few_lines_stop(joined):
    with pytest.raises(RepassError, match=r"ref1: 1 lines, but .*hyp has 2"):
        joined("a\nb\n", "a\nb\n", "a\n")


@pytest.mark.parametrize(("hyp", "ref"), [("a\n\n", "a\nb\n\n \n"), ("a\n\n\n\n", "a\nb\n")])
def test_only_surplus_blank_lines_at_the_end_are_dropped(joined, caplog, hyp, ref):
    assert joined(hyp, ref) == [("a",), ("b",)]
    assert "ignored 2 blank lines" in caplog.text


def test_a_dropped_utterance_cannot_flatter_the_score(joined):
    with pytest.raises(RepassError, match=r"1 ids are not in .*hyp: u-2"):
        joined("u-1 a\nu-3 c\n", "u-1 a\nu-2 b\nu-3 c\n")


def test_references_of_another_set_are_refused(joined):
    with pytest.raises(RepassError, match="no line for 2 of the ids"):
        joined("dev-1 a\ndev-2 b\n", "test-1 a\ntest-2 b\n")


def test_escaped_references_fit_our_unescaped_output(joined):
    assert joined("don 't\n", "don &apos;t\n") == [("don 't",)]
    assert joined("don &apos;t\n", "don &apos;t\n") == [("don &apos;t",)]


def test_accents_that_are_written_in_two_ways_are_reported(joined, caplog):
    joined("caf\u00e9\n", "cafe\n")
    assert not caplog.text
    joined("caf\u00e9\n", "cafe\u0301\n")
    assert "NFC and NFD" in caplog.text


@pytest.mark.parametrize("first", [1, 200])
def test_a_list_cut_from_a_longer_one_is_told_to_start_at_zero(joined, first):
    moses = "".join(f"{first + n} ||| a ||| F0= 1 ||| 1\n" for n in range(2))
    with pytest.raises(RepassError, match="should start at 0"):
        joined(moses, "a\nb\n")

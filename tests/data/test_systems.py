from pathlib import Path

import pytest

from repass import RepassError
from repass.data.reading import read_listing
from repass.data.systems import line_up, name_systems


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("x/tune.pb.nbest.xz x/tune.hiero.nbest.xz", "pb hiero"),
        ("a/test/hyp.txt b/test/hyp.txt", "a b"),
        ("Online-A.txt Online-B.txt.gz", "Online-A Online-B"),
        ("out.1 out.2 out.10", "1 2 10"),
        ("v1.txt v1.2.txt", "v1 v1.2"),
        ("a.txt a.txt b.txt", "a a+ b"),
        ("a.txt a.txt", "a a+"),
    ],
)
def test_a_system_is_named_by_what_tells_its_file_from_the_others(files, names):
    assert list(name_systems([Path(file) for file in files.split()])) == names.split()


@pytest.fixture
def lined_up(write):
    def lined_up(**contents):
        files = {name: write(name, text) for name, text in contents.items()}
        listings = line_up({name: read_listing(file) for name, file in files.items()}, files)
        return {name: listing.nbest for name, listing in listings.items()}

    return lined_up


def test_systems_join_by_id_and_a_missing_one_is_empty(lined_up, caplog):
    lists = lined_up(a="u1 one\nu3 three\nu4 four\n", b="u3 drei\nu1 eins\nu2 zwei\n")
    assert lists["a"].ids == lists["b"].ids == ("u1", "u2", "u3", "u4")
    assert lists["a"].texts == ("one", "", "three", "four")
    assert lists["b"].texts == ("eins", "zwei", "drei", "")
    assert "lacks 1 of the other systems' ids (u2)" in caplog.text


def test_a_missing_segment_keeps_scores_and_links_with_their_rows(lined_up):
    row = '{{"id": "{}", "hyps": [{{"text": "x", "score": {}, "links": "{}"}}]}}\n'.format
    lists = lined_up(a=row("u3", -3, "3-0") + row("u1", -1, "1-0"), b="u1 a\nu2 b\nu3 c\n")
    assert lists["a"].features["score"].tolist() == [-1, 0, -3]
    assert lists["a"].links.lines() == ["1-0", "", "3-0"]


def test_unequal_line_counts_name_the_odd_file_and_another(lined_up):
    with pytest.raises(RepassError, match=r"odd: 2 segments, but .*first has 3"):
        lined_up(first="a\nb\nc\n", odd="a\nb\n", third="a\nb\nc\n")


def test_only_blank_lines_at_the_end_may_be_surplus(lined_up):
    assert lined_up(a="a\nb\n\n\n", b="a\nb\n")["a"].texts == ("a", "b")
    with pytest.raises(RepassError, match="3 segments"):
        lined_up(a="a\n\nb\n", b="a\nb\n")


def test_files_of_different_sets_are_refused(lined_up):
    with pytest.raises(RepassError, match="most of its ids"):
        lined_up(a="u1 a\nu2 b\nu3 c\n", b="v1 a\nv2 b\nu3 c\n")


def ctm(*tracks):
    return "".join(f"{track} 0.0 0.5 {track.split()[1].lower()}\n" for track in tracks)


@pytest.mark.parametrize("both", [ctm("call A", "call B"), "call-A a\ncall-B b\nu1 c\n"])
def test_a_system_that_lacks_a_channel_joins_the_others(write, both):
    files = {"a": write("a", ctm("call A")), "b": write("b", ctm("call B"))}
    listings = {name: read_listing(file) for name, file in files.items()}
    files["both"] = write("both", both)
    listings["both"] = read_listing(files["both"], "kaldi" if "u1" in both else "ctm")
    lists = line_up(listings, files)
    assert {own.nbest.ids[:2] for own in lists.values()} == {("call-A", "call-B")}
    assert [own.nbest.texts[:2] for own in lists.values()] == [("a", ""), ("", "b"), ("a", "b")]


def test_a_lone_channel_joins_whatever_each_system_calls_it(lined_up):
    lists = lined_up(a=ctm("r 1", "s 1"), b=ctm("r A", "r-1 A", "s A"))
    assert lists["a"].ids == lists["b"].ids == ("r", "r-1", "s")
    assert lists["a"].texts == ("1", "", "1")

import gzip

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.score_tables import is_score_table, read_table
from repass.errors import RepassError
from repass.features.column import Column

PLAIN = "a\t1\t-1.5\nb\t1\t0\na\t3\t-25\nb\t3\t2.25\n"
SCORES = {"a": {1: -1.5, 3: -25}, "b": {1: 0, 3: 2.25}}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        gzip.compress(PLAIN.encode(), mtime=0),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace("\t", ","),
        PLAIN.replace("\t", ";").replace(".", ","),
        PLAIN.replace("\n", "\t\n\t\t\n"),
        PLAIN + "a\t2\tNone\nb\t2\t\n",
        "My ratings\n\nSystem\tLine\tScore\n" + PLAIN,
        'score,rater,line,system\n-1,x,1,a\n-2,y,1,a\n0,x,1.0,"b"\n-25,x,3,a\n2.25,x,3,b\n',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(write, content):
    path = write("t.tsv", content)
    assert is_score_table(path)
    assert read_table(path).scores == SCORES


@pytest.mark.parametrize("text", ["u1\t1\t2\nu2\t3\t4\n", "1\t2\t3\n1\t2\t4\n", "Yes, 1, 2\n", ""])
def test_references_and_lines_of_numbers_are_no_tables(write, text):
    assert not is_score_table(write("t.txt", text))


def test_preferences_become_shares_of_wins(write):
    rows = "line,system,other,winner\n1,a,b,a\n1,a,c,tie\n2,b,a,a\n2,b,c,\n"
    assert read_table(write("p.csv", rows)).scores == {
        "a": {1: 75, 2: 100},
        "b": {1: 0, 2: 0},
        "c": {1: 50},
    }


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a\t0\t1", "counting from 1"),
        ("a\tx\t1", "counting from 1"),
        ("a\t2\tgood", "not a number"),
        ("a\t2\tinf", "finite"),
        ("\t2\t1", "system's name"),
        ("a\t2", "2 cells"),
        ("a\t2\t1\t7", "4 cells"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(write, row, cause):
    with pytest.raises(RepassError, match=rf"t\.tsv:5: .*{cause}"):
        read_table(write("t.tsv", f"{PLAIN}{row}\n"))


def test_other_headings_are_not_guessed_at(write):
    with pytest.raises(RepassError, match="the header must have system, line, score"):
        read_table(write("t.tsv", f"engine\tsegment\tmqm\n{PLAIN}"))


def test_a_winner_must_have_taken_part(write):
    with pytest.raises(RepassError, match="the winner is 'c'"):
        read_table(write("p.csv", "system,other,line,winner\na,b,1,c\n"))


@pytest.fixture
def pooled():
    return pool({name: NBest.from_lists([[f"{name} {n}"] for n in range(3)]) for name in "ab"})


def test_a_table_is_a_column_and_a_gap_gets_the_worst_of_its_line(write, pooled, caplog):
    columns = Column(write("t.tsv", PLAIN + "b\t2\t4\n"), scores="cost").score(pooled)
    assert columns["column"].tolist() == [1.5, 0, -4, -4, 25, -2.25]
    assert "no score for 1 hypotheses (of a)" in caplog.text


def test_a_pattern_gives_their_mean_rank_and_a_column_for_each_table(write, pooled, tmp_path):
    write("qe/one.tsv", PLAIN)
    write("qe/two.v2.csv", "a,1,9\nb,1,3\na,3,0\nb,3,1\n")
    main, *others = (columns := Column(tmp_path / "qe/*").score(pooled))
    assert others == ["one", "two.v2"]
    assert columns["two.v2"].tolist() == [9, 3, 0, 0, 0, 1]
    assert np.array_equal(columns[main], [0, 0, 0, 0, -0.5, 0.5])


@pytest.mark.parametrize(
    ("table", "cause"), [("a\t9\t1\na\t1\t1\n", "line 9"), ("x\t1\t1\nx\t2\t1\n", "it scores x")]
)
def test_a_table_of_another_set_is_refused(write, pooled, table, cause):
    with pytest.raises(RepassError, match=cause):
        Column(write("t.tsv", table)).score(pooled)

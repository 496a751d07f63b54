import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.alignment import parse_links
from repass.data.conversion import convert
from repass.data.filters import count_distinct, merge_duplicates, near_best, top, without_empty
from repass.data.form import Form, detect_form
from repass.data.nbest import NBest
from repass.data.ranking import best_texts, broken_counts, totals
from repass.data.tokens import number_words
from repass.errors import RepassError


def test_take_keeps_every_part_in_step():
    nbest = NBest.from_lists(
        [["a", "b"], ["c"], ["d", "e"]], [[1, 2], [3], [4, 5]], source=[*"xyz"]
    )
    nbest = replace(nbest, links=parse_links(["0-0", "1-0", "", "2-0", "3-0 4-0"], "links"))
    taken = nbest.take([1, 4, 3])
    assert (taken.ids, taken.source, taken.texts) == (("0", "2"), ("x", "z"), ("b", "e", "d"))
    assert taken.features["score"].tolist() == [2, 5, 4]
    assert taken.links.lines() == ["1-0", "3-0 4-0", "2-0"]


def test_is_immutable_and_does_not_share_the_callers_array():
    column = np.array([1.0])
    nbest = NBest.from_lists([["a"]]).with_features({"x": column})
    column[0] = 2
    assert nbest.features["x"][0] == 1
    with pytest.raises(ValueError, match="read-only"):
        nbest.features["x"][0] = 3


def test_refuses_parts_of_the_wrong_size():
    with pytest.raises(RepassError, match="for 1 hypotheses"):
        NBest.from_lists([["a"]]).with_features({"x": [1, 2]})
    with pytest.raises(RepassError, match="segment '1' has no hypothesis"):
        NBest.from_lists([["a"], []])


def test_links_go_when_words_move_but_not_when_only_case_changes():
    nbest = replace(NBest.from_lists([["Un@@ do It"]]), links=parse_links(["0-2"], "links"))
    assert nbest.with_texts(["x y z"]).links is None
    assert nbest.in_words().links is None
    assert nbest.in_form(Form(case="lower", subwords="bpe")).links.lines() == ["0-2"]


@pytest.mark.parametrize(
    "text", ["un@@ believ@@ able cat", "▁un believ able ▁cat", "un ##believ ##able cat"]
)
def test_subwords_are_detected_and_merged(text):
    assert best_texts(NBest.from_lists([[text]])) == ["unbelievable cat"]


@pytest.mark.parametrize(
    ("text", "want", "converted"),
    [
        ("THE CAT", Form(case="lower"), "the cat"),
        ("the cat <unk>", Form(case="upper"), "THE CAT <unk>"),
        ("Hello, world.", Form(case="lower", punctuation="split"), "hello , world ."),
        ("hello , world .", Form(punctuation="attached"), "hello, world."),
        ("It costs 3.50, ok?", Form(punctuation="none"), "It costs 3.50 ok"),
        ("don 't &", Form(escaped=True), "don &apos;t &amp;"),
        ("don &apos;t &amp;lt;", Form(), "don 't &lt;"),
    ],
)
def test_converts_between_forms(text, want, converted):
    assert list(convert([text], detect_form([text]), want)) == [converted]


@pytest.mark.parametrize("weight", [0, 1, -1])
def test_broken_scores_never_win(weight):
    nbest = NBest.from_lists([["a", "b", "c", "sound"]], [[-math.inf, math.nan, -3.4e38, -1]])
    assert broken_counts(nbest) == {"score": 3}
    assert best_texts(nbest, {"score": weight}) == ["sound"]
    assert not np.isnan(totals(nbest, {"score": weight})).any()


def test_a_column_broken_throughout_a_segment_leaves_the_others_to_decide():
    nbest = NBest.from_lists([["a", "b"]], [[math.nan, math.nan]]).with_features({"lm": [-2, -1]})
    assert best_texts(nbest, {"score": 1, "lm": 1}) == ["b"]


def test_duplicates_are_counted_and_merged():
    nbest = NBest.from_lists([["a b", "a c", "a b"], ["a b"]], [[-1, -1.5, -2], [0]])
    assert count_distinct(nbest) == 3
    assert merge_duplicates(nbest, "max").features["score"].tolist() == [-1, -1.5, 0]
    merged = merge_duplicates(nbest, "logsum")
    assert merged.texts == ("a b", "a c", "a b")
    assert merged.features["score"] == pytest.approx([math.log(math.e**-1 + math.e**-2), -1.5, 0])


def test_filters_never_empty_a_segment():
    nbest = NBest.from_lists([["", "a b", "c"], ["", " "], ["d"]])
    assert without_empty(nbest).texts == ("a b", "c", "", " ", "d")
    assert top(nbest, 1).texts == ("", "", "d")
    scored = nbest.with_features({"score": [-1, -3, -3.5, -9, -90, math.nan]})
    assert near_best(scored, 2).texts == ("", "a b", "", "d")


@given(st.lists(st.text("ab é\t\n\xa0猫", max_size=12), max_size=8))
def test_numbering_words_equals_splitting_bytes(texts):
    tokens = number_words(texts)
    spelt = [[tokens.words[i] for i in ids] for ids in np.split(tokens.ids, tokens.offsets[1:-1])]
    assert spelt[: len(texts)] == [[w.decode() for w in text.encode().split()] for text in texts]
    assert len(set(tokens.words)) == len(tokens.words)


@given(
    st.lists(st.text("a\0", min_size=1, max_size=3), max_size=12), st.sampled_from([0, 4, 7, 20])
)
def test_numbering_tells_apart_words_that_begin_and_end_alike(middles, margin):
    words = ["x" * margin + middle + "x" * margin for middle in middles]
    tokens = number_words([" ".join(words)])
    assert tokens.words == list(dict.fromkeys(words))
    assert [tokens.words[i] for i in tokens.ids] == words


def test_numbering_grows_past_its_first_table():
    words = [f"w{n}" for n in range(5000)]
    assert number_words(words + words).ids.tolist() == 2 * list(range(5000))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hypotheses": [["a"], [None]]}, "of type NoneType"),
        ({"scores": [[-1], ["high"]]}, "each score as a number"),
        ({"source": "xy"}, "not one string"),
    ],
)
def test_lists_of_the_wrong_types_are_refused(arguments, message):
    with pytest.raises(RepassError, match=message):
        NBest.from_lists(**{"hypotheses": [["a"], ["b"]], **arguments})

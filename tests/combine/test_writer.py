import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.combine.formatting import find_unformatted
from repass.combine.markup import MarkupCheck
from repass.combine.writer import START, Writer
from repass.data.form import Form
from repass.data.words import split_words
from tests.scripts import WORDS, random_text


def splice(texts, *spans, language=None):
    """Write spans of rows, each given as a text's number, a start and an end."""
    words = split_words(texts, Form(language=language))
    rows = [words.offsets[text] + at for text, start, end in spans for at in range(start, end)]
    return Writer(words).write(rows, [0, len(rows)])[0]


@pytest.mark.parametrize("language", WORDS)
def test_a_text_is_written_as_it_was(language):
    rng = random.Random(2)
    texts = [text for _ in range(200) if (text := random_text(rng, language)).strip()]
    words = split_words(texts)
    assert Writer(words).write(np.arange(len(words.keys)), words.offsets) == texts


SOURCES = split_words(['So we said: "Go, Éva." Then (so) we go!', "We <b>go</b>, so. Go; we"])


@given(st.lists(st.integers(0, len(SOURCES.keys) - 1), max_size=30))
def test_any_rows_give_whole_pairs_single_marks_and_whole_words(rows):
    (text,) = Writer(SOURCES).write(rows, [0, len(rows)])
    assert text.count("(") == text.count(")") and text.count("<b>") == text.count("</b>")
    assert text.count('"') % 2 == 0
    assert not re.search(r"^[.,:;!]|[.,:;!] ?[.,:;!]|  |^ | $", text)
    assert set(re.findall(r"\w+", text.lower())) <= set(SOURCES.key_names) | {"b"}


@given(st.sampled_from(["so", "we", "go"]), st.randoms(use_true_random=True))
def test_the_vote_on_a_spelling_equals_a_plain_count(word, rng):
    words = split_words([f"a {word} {word.title()} {word.upper()} {word}"])
    voters, weights, tally = (
        rng.choices(range(1, 5), k=6),
        [rng.random() for _ in range(6)],
        Counter(),
    )
    for voter, weight in zip(voters, weights, strict=True):
        tally[words.spellings[voter]] += weight
    (winner,) = Writer(words).vote(voters, [0, 6], weights)
    assert words.spellings[winner] == tally.most_common(1)[0][0]


def test_case_is_voted_among_words_at_the_same_place_in_a_sentence():
    vote = Writer(split_words(["a Bank", "a bank", "a bank", "Bank it"])).vote
    assert vote([1, 3, 5, 6], [0, 4], [1, 1, 1, 9]).tolist() == [3]
    assert vote([1, 3, 5], [0, 3], [3, 1, 1]).tolist() == [1]
    assert vote([3, 5, 6], [0, 3], [1, 1, 1], START).tolist() == [6]


def test_a_word_that_comes_to_begin_a_sentence_gets_a_capital():
    texts = ["It rains. We stay.", "It rains, so we stay."]
    assert splice(texts, (0, 0, 3), (1, 3, 7)) == "It rains. So we stay."
    assert splice([text.lower() for text in texts], (0, 0, 3), (1, 3, 7)) == "it rains. so we stay."
    assert splice(["Ama iyi Ali"], (0, 1, 3), language="tr") == "İyi Ali"


@pytest.mark.parametrize("span", ["{name}", "https://a.org/b", "@anna", "iPhone", "%s"])
def test_a_protected_span_or_a_brand_gets_none(span):
    assert splice([f"Now {span} sees Ann"], (0, 1, 4)) == f"{span} sees Ann"


def test_a_word_that_no_longer_begins_one_loses_it_unless_it_is_a_name():
    texts = ["We stay.", "Ann stays.", "I stay.", "So we and I stay."]
    written = [splice(texts, (3, 0, 1), (text, 0, 3)) for text in range(3)]
    assert written == ["So we stay.", "So Ann stays.", "So I stay."]


def test_an_abbreviation_ends_no_sentence_and_takes_no_second_stop():
    texts = ["The U.S. agreed", "America said yes."]
    assert splice(texts, (0, 0, 2), (1, 1, 4)) == "The U.S. said yes."
    assert splice(texts, (1, 0, 2), (0, 0, 2), (1, 3, 4)).endswith("U.S.")


def test_a_gap_keeps_one_separator():
    texts = ["It is done. Go", "It is done, go", "Really?! No"]
    assert splice(texts, (0, 0, 4), (1, 3, 5)) == "It is done. Go"
    assert splice(texts, (1, 0, 4), (0, 3, 5)) == "It is done. Go"
    assert splice(texts, (0, 0, 3), (2, 1, 3)) == "It is done?!"


def test_spacing_follows_the_marks():
    texts = ['Say "yes," now', "Pay ($5) here", "Oui\u00a0! Non"]
    assert splice(texts, (1, 0, 1), (0, 2, 4), (1, 2, 3), (2, 1, 2)) == "Pay yes, $5\u00a0!"


def test_half_a_pair_is_dropped_unless_it_came_alone():
    texts = ['a "b c" (d)', "a b c d 1)"]
    assert splice(texts, (0, 0, 3), (1, 2, 6)) == "a b c d 1)"
    assert splice(texts, (1, 0, 3), (0, 4, 8)) == "a b c (d)"


def test_a_quote_closes_in_the_style_that_it_opened_in():
    assert splice(["„a b“", '"a b"'], (0, 0, 2), (1, 2, 4)) == "„a b“"


def test_chinese_gets_no_spaces():
    texts = ["我用iPhone。", "很好用"]
    assert splice(texts, (0, 0, 4), (1, 0, 3), (0, 2, 3)) == "我用iPhone。很好用iPhone"


def unformatted(*texts):
    words = split_words(texts)
    found = find_unformatted(words, np.arange(len(texts)))
    return [flags[words.offsets[1:] - 1].tolist() for flags in found]


def test_who_abstains_on_case_and_on_marks():
    texts = "Yes, Ann. We go.", "yes ann we go", "Yes Ann we go", "yes, ann. we go."
    assert unformatted(*texts) == [[False, True, False, True], [False, True, True, False]]
    assert unformatted("Save file.", "Save file") == [[False, False], [False, False]]
    assert unformatted("Yes. " * 80, "Yes. " * 20 + "yes " * 70) == [[False, True], [False, True]]


def test_new_texts_must_have_the_markup_of_a_sound_hypothesis():
    inputs = ["<b>a</b> {n} <unk>", "{n} <b>a</b>", "<b>a {n}", "a {n}", "plain"]
    new = ["<b>x</b> {n}", "{n} <b></b> <unk>", "<b>{n}</b>", "</b>a<b> {n}", "<b>a</b>", "a"]
    check = MarkupCheck(split_words(inputs), np.array([0, 4, 5]), np.ones(5))
    assert check.sound.tolist() == [True, True, False, False, True]
    broken = check.broken(split_words(new), np.array([0, 0, 0, 0, 0, 1]))
    assert broken.tolist() == [False, False, True, True, True, False]


def test_the_sources_markup_outranks_the_majoritys():
    words, segments = split_words(["{Nom} a", "{Nom} b", "{name} c"]), np.array([0, 3])
    assert MarkupCheck(words, segments, np.ones(3)).sound.tolist() == [True, True, False]
    check = MarkupCheck(words, segments, np.ones(3), ["{name} x"])
    assert (check.sound.tolist(), check.nested.all()) == ([False, False, True], True)


def test_a_pair_of_quotes_is_voted_on_as_one_style():
    writer = Writer(split_words(['„a"', "„a“", "„a“"]))
    assert writer.vote([0, 3, 6], [0, 3], [1.5, 1, 1]).tolist() == [3]

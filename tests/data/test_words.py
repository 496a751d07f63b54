import random
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.units import CLOSES, FIGURE, MARK, OPENS, PROTECTED, STOP
from repass.data.word_columns import carry_details, details_of, with_details
from repass.data.words import join_graphemes, split_words
from tests.scripts import WORDS, random_text


def written(words):
    return [words.spelling_names[number] for number in words.spellings]


def keys(text, language=None):
    words = split_words([text], Form(language=language))
    return [words.key_names[number] for number in words.keys]


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("punctuation", [None, "none"])
def test_texts_of_any_script_join_back_and_no_grapheme_is_cut(language, punctuation):
    rng = random.Random(1)
    texts = [random_text(rng, language) for _ in range(150)]
    words = split_words(texts, Form(punctuation=punctuation))
    assert words.texts() == join_graphemes(words).texts() == texts
    for number, text in enumerate(texts):
        own = words.take(np.array([number]))
        pieces = zip(own.spaces, written(own), strict=True)
        ends = accumulate(len(words.space_names[space] + name) for space, name in pieces)
        assert set(ends) <= {found.end() for found in regex.finditer(r"\X", text)}


@given(st.lists(st.text() | st.text("a1 .,$-<>{}&;'\"三点万\n\u0301"), max_size=4))
def test_any_text_joins_back(texts):
    assert split_words(texts).texts() == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('He said, "don\'t go."', 'He|said|,|"|don\'t|go|.|"'),
        ("A well-run U.S. firm has $1,200.50 (5%).", "A|well-run|U.S.|firm|has|$1,200.50|(|5%|)|."),
        ("At 10:30... and/or R&amp;D &amp; x", "At|10:30|...|and|/|or|R&amp;D|&amp;|x"),
        ('Go <a href="x y">{n} up</a>, @jo.', 'Go|<a href="x y">|{n}|up|</a>|,|@jo|.'),
        ("我用iPhone 12，很好。", "我|用|iPhone|12|，|很|好|。"),
        ("यह किताब है।", "यह|किताब|है|।"),
        ("ok👨‍👩‍👧", "ok|👨‍👩‍👧"),
    ],
)
def test_the_rows(text, expected):
    assert written(split_words([text])) == expected.split("|")


def test_the_kinds():
    words = split_words(["Pay {name} two euros, now"])
    assert (words.flags & (MARK | FIGURE | PROTECTED)).tolist() == [0, PROTECTED, FIGURE, MARK, 0]


@pytest.mark.parametrize("punctuation", ["split", "none"])
def test_tokenised_and_unpunctuated_words_stay_whole(punctuation):
    text = "the students' a/b -lrb- @-@ &apos;s c++ th- <unk>"
    assert written(split_words([text], Form(punctuation=punctuation))) == text.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("今天天气很好，我们去公園", "今天|天气|很好|，|我们|去|公園"),
        ("เราจะไปทะเล", "เรา|จะ|ไป|ทะเล"),
        ("一起买三百本", "一起|买|三百|本"),
    ],
)
def test_graphemes_join_into_words(text, expected):
    assert written(join_graphemes(split_words([text]))) == expected.split("|")


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("“It’s Fine”…", '"it\'s fine"...', None),
        ("ＡＢＣ，ｶﾞ", "abc,ガ", None),
        ("公園下週", "公园下周", None),
        ("cafe\u0301 &amp;", "CAFÉ &", None),
        ("IŞIK İçin", "ışık için", "tr"),
    ],
)
def test_keys_fold_case_width_script_variant_and_quote_style(one, other, language):
    assert keys(one, language) == keys(other, language)


def test_japanese_keeps_characters_apart_that_chinese_folds():
    assert keys("その機") != keys("その机")


@pytest.mark.parametrize(
    ("key", "language", "ways"),
    [
        (
            "3000000$",
            None,
            "$3 million|three million dollars|$3,000,000|$3m|3 million USD|300万美元",
        ),
        ("3.5$", "en", "$3.50|three dollars and fifty cents|3.5 dollars|three and a half dollars"),
        ("0.07$", None, "$0.07|seven cents|7 cents"),
        ("105", None, "a hundred and five|one hundred five|一百零五|１０５|١٠٥"),
        ("1200", None, "twelve hundred|one thousand two hundred|1,200|1 200|1'200|一千二百"),
        ("2500000000", None, "two point five billion|2.5 billion|二十五亿|25億"),
        ("2021", None, "twenty twenty-one|two thousand and twenty one|2021|二〇二一"),
        ("1905", None, "nineteen oh five|1905"),
        ("21th", None, "21st|twenty-first|twenty first|第二十一|第21"),
        ("30.5%", None, "30.5%|30,5 %|thirty point five per cent|%30,5|百分之三十点五"),
        ("1250.5€", None, "1.250,50\u00a0€|€1,250.50|1 250,5 EUR"),
        ("1000", "de", "1.000|1000|1\u202f000"),
        ("1", "de", "1,000|1"),
        ("1", "en", "1.000|one"),
        ("100000", "hi", "1,00,000|१००००० "),
        ("-5", None, "-5|−5"),
        ("30005", "zh", "三万零五|30005"),
    ],
)
def test_a_figure_is_one_unit_compared_by_value(key, language, ways):
    for way in ways.split("|"):
        assert keys(way, language) == [key], way


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1.000 007 1.2.3", None, "1.000|007|1.2.3"),
        ("two hundred and three hundred", None, "200|and|300"),
        ("two thousand and three thousand", None, "2000|and|3000"),
        ("twenty thirty percent", None, "20|30%"),
        ("one two a point", None, "1|2|a|point"),
        ("5 $20 5%-6%", None, "5|20$|5%|-|6%"),
        ("ten dom", "pl", "ten|dom"),
        ("三千一个月", None, "3000|1|个|月"),
        ("三点五十分", None, "3|点|50|分"),
    ],
)
def test_what_is_not_one_certain_value_stays_apart(text, language, expected):
    assert keys(text, language) == expected.split("|")


def test_figures_in_words_stay_apart_where_a_segment_has_one_notation():
    texts = ["two hundred", "two hundred six", "two hundred", "206", "a hundred", "one hundred"]
    texts += ["twelve hundred", "one thousand two hundred"]
    words = split_words(texts, segments=np.array([0, 2, 4, 6, 8]))
    assert np.diff(words.offsets).tolist() == [2, 3, 1, 1, 2, 2, 1, 1]


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ('a "b" (c)', "<><>"),
        ("„a“ <b>b</b> <br/>", "<><>"),
        ('a " b " c', "<>"),
        ("他说：“好”。", "<>"),
        ("「行く。「はい」", "[<>"),
        ("1) the dogs' \"bowl", "]]["),
    ],
)
def test_pairs_know_their_side_and_their_partner(text, sides):
    words = split_words([text])
    signs = {(OPENS, True): "<", (CLOSES, True): ">", (OPENS, False): "[", (CLOSES, False): "]"}
    pairs = zip((words.flags & (OPENS | CLOSES)).tolist(), words.partners >= 0, strict=True)
    assert "".join(signs.get(pair, "") for pair in pairs) == sides


def test_an_abbreviation_ends_no_sentence():
    words = split_words(["Dr. Li paid approx. ten. Then left."])
    assert np.flatnonzero(words.flags & STOP).tolist() == [7, 10]


DETAILS = {
    "starts": [0.0, 1.0, 2.0, 3.0, 4.0],
    "durations": [0.5, 1.0, 1.0, 1.0, 0.5],
    "confidences": [0.9, 0.8, 0.8, 0.8, None],
    "speakers": ["A", "A", "A", "A", "B"],
}


def test_details_go_into_columns_and_come_back():
    words = with_details(split_words(["Pay three million dollars. Yes", "no"]), [DETAILS, {}])
    assert (words.starts[1], words.ends[1], words.speakers.tolist()) == (1, 4, [0, 0, 0, 1, -1])
    assert details_of(words) == [DETAILS, {}]


def carried(old, new, details=DETAILS):
    nbest = replace(NBest.from_lists([[old]]), details=[{**details, "system": "a"}])
    (own,) = carry_details(nbest, [new])
    assert own.pop("system") == "a"
    return own


def test_case_and_marks_change_no_details():
    assert carried("pay three million dollars yes", "Pay three million, dollars. Yes!") == DETAILS


def test_replacements_side_by_side_keep_their_own_times_and_speakers():
    own = carried("we zen tro va Okonko", "we Zentrova Okonkwo")
    assert (own["starts"], own["speakers"]) == ([0, 1, 4], ["A", "A", "B"])


def test_new_words_share_the_time_of_the_old_and_have_no_confidence():
    assert carried("pay three million dollars yes", "so pay 3,000,000 USD yes") == {
        "starts": [0, 0, 1, 2.5, 4],
        "durations": [0, 0.5, 1.5, 1.5, 0.5],
        "confidences": [None, 0.9, None, None, None],
        "speakers": ["A", "A", "A", "A", "B"],
    }
    assert carried("a b c d e", "a e")["starts"] == [0, 4]
    assert carried("a b c d e", "") == {}


def test_words_that_are_split_or_joined_keep_their_time():
    whole, parts = {"starts": [1], "durations": [4]}, {"starts": [1, 3], "durations": [2, 2]}
    assert carried("to-day", "to day", whole) == parts
    each = {"starts": [1, 2, 3, 4], "durations": [1, 1, 1, 1]}
    assert (
        carried("今天天气", "今天 天气", whole) == carried("今天 天气", "今天天气", parts) == each
    )


def test_any_run_of_number_words_is_read_and_joins_back():
    rng = random.Random(7)
    parts = "$ % - 5 000 1,000 3m 2nd a and half point oh one twenty second hundred million dollars"
    pieces = [*(f"{part} " for part in parts.split()), "cents ", *"$-5零一二十百千万亿点分之第元"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(3000)]
    assert split_words(texts, Form(language="und")).texts() == texts

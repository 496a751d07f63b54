import pytest

from repass.combine.words import CLOSES, OPENS, PAIRED, split_words
from repass.data.form import Form


def tokens(text, form=None):
    words = split_words([text], form)
    return [words.spelling_names[number] for number in words.spellings]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('He said, "don\'t go."', 'He said , " don\'t go . "'),
        (
            "A well-run U.S. firm has $1,200.50 (5%).",
            "A well-run U.S. firm has $ 1,200.50 ( 5 % ) .",
        ),
        ("Mr. Li came at 10:30... and/or left", "Mr. Li came at 10:30 ... and / or left"),
        ("See https://a.org/b?c=1, or x@y.com.", "See https://a.org/b?c=1 , or x@y.com ."),
        ("it 's <unk> [noise]", "it 's <unk> [noise]"),
        ("我用iPhone 12，很好。", "我 用 iPhone 12 ， 很 好 。"),
        ("यह किताब है।", "यह किताब है ।"),
        (" \t", ""),
    ],
)
def test_marks_are_split_from_words(text, expected):
    assert tokens(text) == expected.split()


@pytest.mark.parametrize("punctuation", ["split", "none"])
def test_tokenised_and_unpunctuated_words_stay_whole(punctuation):
    text = "the students' a/b -lrb- @-@ &apos;s c++"
    assert tokens(text, Form(punctuation=punctuation)) == text.split()


def test_keys_ignore_case_and_quote_style():
    words = split_words(["“It’s Fine”", '"it\'s fine"', "", "“It’s Fine”"])
    assert words.offsets.tolist() == [0, 4, 8, 8, 12]
    assert [words.key_names[key] for key in words.keys] == ['"', "it's", "fine", '"'] * 3


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ('a "b" (c)', "<><>"),
        ("„a“ b", "<>"),
        ('a " b " c', "<>"),
        ("他说：“好”。", "<>"),
        ("1) the dogs' \"bowl", "]]["),
    ],
)
def test_quotes_and_brackets_know_their_side_and_whether_they_are_paired(text, sides):
    signs = {OPENS | PAIRED: "<", CLOSES | PAIRED: ">", OPENS: "[", CLOSES: "]", 0: ""}
    flags = split_words([text]).flags & (OPENS | CLOSES | PAIRED)
    assert "".join(signs[flag] for flag in flags) == sides

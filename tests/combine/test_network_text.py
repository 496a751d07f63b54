"""How the network prints what it chose: marks, case, figures, markup and unspaced scripts."""

import re
from itertools import permutations

import pytest

from repass import NBest
from tests.combine.test_network import combine


def outputs(*texts, **options):
    """In every order of the systems, which here have equal trust."""
    return {combine(*order, **options).texts[0] for order in permutations(texts)}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            [" Er wiegt 5\u00a0kg. ", " Es wiegt 5\u00a0kg. ", " Es wog 5\u00a0kg. "],
            " Es wiegt 5\u00a0kg. ",
        ),
        (
            ['Er ruft: "Komm her".', 'Er ruft: "Komm mit.', 'Sie ruft: "Komm mit.'],
            'Er ruft: "Komm mit.',
        ),
        (["Yes, Ann. We go?", "yes ann we go", "yes ann we know"], "Yes, Ann. We go?"),
        (["Yes, we go now.", "yes we go", "yes we go"], "Yes, we go."),
        (["We go to Rome.", "so we go to rome", "so we go to rome"], "So we go to Rome."),
        (["Open file", "Open file", "Open file."], "Open file"),
        (["Done. Then go.", "Done, then go.", "Done. Um, then go."], "Done. Then go."),
        (
            ["Es sind ca. zehn.", "Es sind ca. zehn.", "Es sind etwa zehn.", "Es sind gut zehn."],
            "Es sind ca. zehn.",
        ),
        (["x &copy; y z", "x © y q", "w &copy; y z"], "x &copy; y z"),
        (["?", "?", "!"], "?"),
    ],
)
def test_spaces_marks_and_case(texts, expected):
    assert outputs(*texts) == {expected}


def test_a_quotation_that_all_open_is_closed_wherever_they_close_it():
    texts = ['A "b" c d e', 'A "b c" d e', 'A "b c d" e']
    assert outputs(*texts) <= set(texts)


def test_three_spellings_of_a_sum_vote_together():
    texts = ["It is $2 million now.", "It is $2,000,000 now.", "It is two million dollars now."]
    wrong = ["It is $9 million now."] * 2
    assert outputs(*texts) <= set(texts)
    assert combine(*wrong, *texts).texts[0] in texts


def test_digits_win_a_tie_with_words():
    assert outputs("In 2020.", "In twenty twenty.", "in twenty twenty") == {"In 2020."}


def test_digits_are_not_preferred_in_text_with_no_case_or_marks():
    assert outputs("page 20", "page 20", *["page twenty"] * 3) == {"page twenty"}
    texts = [f"one is two or six {each}" for each in ("20", "20", "twenty")]
    assert outputs(*texts) == {texts[2]}


def test_a_figure_keeps_one_unit():
    texts = ["etwa 5 € mehr", "etwa 5 Euro mehr", "etwa fünf Euro mehr"]
    assert outputs(*texts) <= set(texts)
    texts = ["etwa 5 Euro mehr", "etwa 6 € mehr", "etwa 7 € mehr"]
    assert outputs(*texts) <= set(texts)


def test_a_spelled_figure_that_every_system_got_wrong_is_mended():
    texts = ["nine hundred twenty three", "one hundred forty three", "one hundred twenty six"]
    assert outputs(*texts) == {"one hundred twenty three"}


def test_a_figure_is_voted_on_between_wrong_neighbours():
    assert outputs("a x 5 d", "a b 5 y", "a b 6 d") == {"a b 5 d"}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["เราจะไปตลาดวันนี้", "เขาจะไปทะเลวันนี้", "เราจะไปทะเลวันนั้น"], "เราจะไปทะเลวันนี้"),
        (["我們去公園吧。", "我们 去 公元 吧", "我们去公园吧。"], "我们去公园吧。"),
        (["这个有三百万", "这个有300万", "那个有八百万"], None),
    ],
)
def test_voting_inside_unspaced_scripts(texts, expected):
    assert outputs(*texts) <= ({expected} if expected else set(texts[:2]))


def test_no_word_of_an_unspaced_script_is_cut():
    texts = ["我去图书馆了", "我去博物馆了", "我去图片了", "我去动物了"]
    assert outputs(*texts) <= set(texts)


def test_simplified_and_traditional_are_not_mixed():
    assert outputs("我們說話", "我們說話", "我们说话", "你们说话", "我们讲话") == {"我们说话"}


def test_a_moved_verb_is_kept_and_a_placeholder_is_not_recased():
    texts = ["{who} hat die Datei heute gelöscht.", "{who} hat eine Datei gestern entfernt."]
    texts += ["{who} löschte die Datei heute.", "Heute hat {who} die Datei entfernt."]
    texts += ["Eben hat {who} die Datei heute entfernt."]
    for output in outputs(*texts):
        assert output.count("{who}") == output.count("hat") == 1


def test_a_placeholder_that_the_vote_would_lose_stays():
    texts = ["%s one two three", "one %s two three", "one two %s three", "one two three %s"]
    assert outputs(*texts, reorder=False) <= set(texts)


def test_tags_of_noise_are_voted_on_as_words():
    assert outputs("a b c d <unk>", "<unk> a b c d", "a b <unk> c d") == {"a b c d"}


def test_of_two_equal_systems_one_wins_every_tie():
    assert combine("a b uh c", "a um b c").texts == ("a b uh c",)


def lines(*systems):
    return combine(*(NBest.from_lists([[text] for text in own]) for own in systems)).texts


def test_a_tie_on_case_goes_to_the_usual_casing():
    usual = ["Our revenue is up."] * 5
    for one, other in permutations(["We grew Revenue fast.", "We grew revenue fast."]):
        assert lines([one, *usual], [other, *usual])[0] == "We grew revenue fast."


def test_a_figure_keeps_its_digits_at_the_start_of_a_sentence():
    texts = ["It fell. Forty two million left.", "It fell. So 42 million left."]
    assert outputs(*texts, "It fell. And 42 million left.", texts[0]) == {
        "It fell. 42 million left."
    }


def test_a_line_that_a_system_left_unformatted_has_no_vote_on_case_or_marks():
    rest = ["Good morning, all.", "[music]", "Thank you, Ben."]
    bare = ["we go to rome", *rest]
    assert lines(bare, bare, ["We go to Rome.", *rest]) == ("We go to Rome.", *rest)


def test_a_full_stop_before_an_unformatted_stretch_ends_a_sentence():
    rest = " ".join(f"w{n}x" for n in range(70))
    texts = [f"Hi, Mike. you know {rest}", f"Hi, Mike, you know, {rest.replace(' w3', ', w3')}."]
    texts.append(texts[1].replace("Mike, you", "Mike. You"))
    assert {text[:13] for text in outputs(*texts)} == {"Hi, Mike. You"}


def test_a_french_elision_keeps_its_apostrophe():
    apart = ["je sais qu' il vient", "je sais qu' il tient"]
    assert outputs(*apart, "Je sais qui vient.") == {"Je sais qu' il vient."}
    assert outputs(*apart, "Je sais qu'il vient.") == {"Je sais qu'il vient."}


def test_a_system_that_cuts_thai_into_words_has_no_vote_on_spaces():
    cut = "วันนี้ อากาศ ดี มาก ครับ เรา ไป เที่ยว กัน"
    right = "วันนี้อากาศดีมากครับ เราไปเที่ยวกัน"
    assert outputs(right, cut, right.replace("ครับ", "ค่ะ")) == {right}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Hola, ¿cómo va? Bien.", "Hola. ¿Cómo va? Bien.", "Hola, cómo va. Bien."], {1}),
        (["Bueno, ¿vienes hoy?", "Bueno, vienes hoy.", "¿Bueno vienes hoy?"], {1}),
        (["Ya, ¿cómo va? Bien.", "Ya, cómo va, bien.", "Ya, ¿cómo va, bien?"], {0, 1}),
        (["¿Vino ayer y se fue?", "Vino ayer. Y se fue.", "Vino ayer. ¿Y se fue?"], {1}),
        (["¿Vino, y se fue ya?", "Vino. Y se fue ya.", "Vino. Y ¿se fue ya?"], {1}),
        (["Sí, ¿vino ayer? No.", "Sí, vino ayer. No.", "Sí, vino ayer. No."], {0}),
    ],
)
def test_a_spanish_question_has_both_its_marks(texts, expected):
    for text in outputs(*texts):
        assert text.count("¿") == text.count("?") == len(re.findall(r"¿\w[^.?]*\?", text))
        assert text.count("?") in expected


def test_an_address_is_not_joined_to_its_spoken_form():
    texts = ["Mail bob@example.com today.", "mail bob at example dot com today"]
    texts.append("Mail bob at example.com today.")
    assert outputs(*texts) <= {texts[0], texts[2]}


@pytest.mark.parametrize(
    "texts",
    [
        ['We saw "Cats" at home.', "We watched 'Cats' today.", 'We saw "Cats at home" then.'],
        ["它叫「大猫」吧。", "名叫『大猫』啊。", "它叫「大猫呀」。", "名为了『大猫』啊。"],
        ['I saw "it" go.', "I saw 'it' go.", 'I saw "this" run.', "I like 'it' go."],
    ],
)
def test_systems_that_quote_differently_give_one_pair_of_quotes(texts):
    marks = {re.sub(r"[\w .。]", "", text) for text in outputs(*texts)}
    assert marks <= {'""', "''", "「」", "『』"}


def test_a_word_that_the_punctuating_system_omitted_begins_the_next_phrase():
    bare = "he went um then i left and she came"
    expected = "He went. Um then I left, and she came."
    assert outputs("He went. Then I left, she came.", bare, bare) == {expected}


def test_the_dot_of_an_abbreviation_is_no_vote_against_a_full_stop():
    assert {text[-1] for text in outputs("I go at 5 p.m.", "I go at 5pm.", "i go at 5pm")} == {"."}
    texts = ["It is the U.S. Army."] * 2 + ["It is the US. Army."]
    assert outputs(*texts) == {"It is the US Army."}
    assert outputs("We left.", "We left.", "We left.", "(We left.)", "(We left.)") == {"We left."}


def test_a_number_that_is_not_understood_is_never_half_replaced():
    texts = ["Das sind 2.500 Euro.", "das sind zweitausend fünfhundert euro"]
    texts.append("Das sind zweitausend 500 Euro.")
    assert outputs(*texts) <= {*texts, "Das sind zweitausend fünfhundert Euro."}

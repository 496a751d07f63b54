from dataclasses import replace

import pytest

from repass.data.form import Form
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.pretrained import TextAndContext, earlier_segments
from repass.models.pretrained.natural import natural

MT, ASR = Form("lower", "split"), Form("lower", "none")


@pytest.mark.parametrize(
    ("form", "text", "expected"),
    [
        (MT, "i don 't know .", "I don't know."),
        (MT, "i do n't think i 'm late , am i ?", "I don't think I'm late, am I?"),
        (MT, "it rains . we stay", "It rains. We stay"),
        (MT, '" why ? " he said .', '"Why?" he said.'),
        (MT, '" whose ? " " ken \'s . "', '"Whose?" "Ken\'s."'),
        (MT, "at 5 a.m. only , i.e. now .", "At 5 a.m. only, i.e. now."),
        (replace(MT, escaped=True), "don &apos;t go .", "Don't go."),
        (replace(MT, subwords="bpe"), "a hot@@ el .", "A hotel."),
        (ASR, "so i'll go", "So I'll go."),
        (ASR, "i do n't", "I don't."),
        (ASR, "", ""),
        (Form("upper", "none"), "SO I WENT", "So I went."),
        (Form("mixed", "attached"), "iPhones, and i", "iPhones, and i"),
        (Form(), "我 不 知道 。", "我不知道。"),
        (Form(None, "none"), "我 不 知道", "我不知道"),
    ],
)
def test_natural(form, text, expected):
    assert natural([text], form) == [expected]


def test_only_english_has_the_capital_pronoun():
    assert natural(["vedo i gatti ."], MT, "it") == ["Vedo i gatti."]
    assert natural(["i gatti e i cani"], replace(ASR, language="it")) == ["I gatti e i cani."]
    assert natural(["so i go"], replace(ASR, language="und")) == ["So I go."]


def test_capitals_and_spaces_follow_the_language():
    assert natural(["iyi günler"], ASR, "tur_Latn") == ["İyi günler."]
    assert natural(["大韓 民國"], Form(), "ko") == ["大韓 民國"]


def test_a_short_bare_list_is_treated_as_a_long_one():
    assert natural(["i go"]) == natural(["i go"] * 50)[:1] == ["I go."]


def dialogues():
    hypotheses = [["yes", "yet"], ["north"], ["cheap"], ["hello"]]
    context = [
        {"dialogue": d, "prompt": p} for d, p in zip("aaab", ["A?", "B?", "C?", None], strict=True)
    ]
    return replace(NBest.from_lists(hypotheses), context=context)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((None, 0, None), ["", "", "", "", ""]),
        (("prompt", 0, None), ["A?", "A?", "B?", "C?", ""]),
        ((None, 2, None), ["", "", "Yes.", "Yes. North.", "North. Cheap."]),
        ((None, 2, "dialogue"), ["", "", "Yes.", "Yes. North.", ""]),
        ((None, 2, None, 2), ["", "", "Yes.", "Yes. North.", "Cheap."]),
        (("prompt", 1, "dialogue"), ["A?", "A?", "A? Yes. B?", "B? North. C?", ""]),
    ],
)
def test_contexts(options, expected):
    reading = TextAndContext(False, None, *options)
    assert reading(dialogues())[1] == expected
    assert reading.needs.text_only == (not any(expected))


def test_a_stride_starts_anew_in_each_group():
    firsts = [own.start for own in earlier_segments("aaaaaaabbbbba", 3, 2)]
    assert firsts == [0, 0, 0, 0, 2, 2, 4, 7, 7, 7, 7, 9, 12]


def test_raw_text_is_kept():
    assert TextAndContext(True, None, None, 1, None)(dialogues()) == (
        ["yes", "yet", "north", "cheap", "hello"],
        ["", "", "yes", "north", "cheap"],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("topic", 0, None), "segment '0' has no 'topic'"),
        ((None, -1, None), "0 or more"),
        ((None, 0, "dialogue"), "set previous too"),
        ((None, 2, None, 0), "stride is 0"),
        ((None, 2, None, 4), "stride is 4"),
    ],
)
def test_bad_context_options(options, message):
    with pytest.raises(RepassError, match=message):
        TextAndContext(False, None, *options)(dialogues())

"""Guesses about a file that could change its text: subwords, escapes, ids and the format."""

import json

import pytest

from repass.data.form import detect_form
from repass.data.ranking import best_texts
from repass.errors import RepassError


def moses(*texts):
    return "".join(f"{n} ||| {text} ||| LM0= -1 ||| -1\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    "line",
    [
        "Usage rose ▁▂▅ this week.",
        "▁▃▇ is the trend",
        "Name: ▁▁▁▁",
        "Ask in the ##linux room.",
        "ask in the ##linux room",
        "Type user@@ host to log in.",
    ],
)
@pytest.mark.parametrize("others", [0, 3, 60])
def test_a_users_own_symbol_is_no_subword_mark(read, line, others):
    lines = [*["It may rain later."] * others, line]
    assert best_texts(read("\n".join(lines)).nbest) == lines


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["an un@@ usual day", "a day"], "an unusual day"),
        (["An un@@ usual Tues@@ day.", "A day."], "An unusual Tuesday."),
        (["▁an ▁un usual ▁day"], "an unusual day"),
        (["▁ 今天 下 雨 。"], "今天下雨。"),
        (["it is rain ##ing .", "it is ."], "it is raining ."),
    ],
)
def test_a_short_list_of_subwords_is_merged(read, texts, words):
    assert best_texts(read(moses(*texts)).nbest)[0] == words


def test_subwords_can_be_stated(read):
    assert best_texts(read("a@@ b\n", "auto,subwords=none").nbest) == ["a@@ b"]
    assert best_texts(read("Go to@@ day.\n", "text,subwords=bpe").nbest) == ["Go today."]
    with pytest.raises(RepassError, match="'subwords' cannot be 'x'"):
        read("a\n", "auto,subwords=x")


@pytest.mark.parametrize(
    "texts",
    [
        ["write &amp; for &"],
        ["salt &amp; pepper", "it 's < 3", 'a " b'],
        ["&lt;b&gt;bold&lt;/b&gt; text"],
        ["Salt &amp; pepper, please."],
    ],
)
def test_entities_stay_in_a_list_that_is_not_escaped(read, texts):
    listing = read(moses(*texts), refs=["\n".join(texts)])
    assert list(listing.nbest.texts) == [own[0] for own in listing.references] == texts
    assert not detect_form(texts).escaped


def test_escapes_can_be_stated_and_the_spec_repeats_the_guess(read):
    escaped, unclear = moses("it &apos;s <unk>", "a"), moses("R&amp;D")
    listing = read(escaped)
    assert listing.nbest.texts[0] == "it 's <unk>"
    assert read(unclear, listing.spec).nbest.texts == ("R&D",)
    assert read(escaped, read(unclear).spec).nbest.texts[0] == "it &apos;s <unk>"


@pytest.mark.parametrize(
    "text",
    [
        "F16 jets flew\nMP3 files play\nH1N1 cases fell\n",
        "Q1 sales rose\nQ2 sales fell\n",
        "2019 was dry\n2020 was wet\n",
        "2024-05-01 was dry\n2024-05-02 was wet\n",
        "3D films sell\n24-hour shops close\n",
        "The door is open (W21)\nThe lid is shut (W58)\n",
        "我有3个\n我有4个\n",
        "See equation (1)\n",
        "".join(f"{n} more step\n" for n in range(1, 13)),
    ],
)
def test_codes_and_numbers_stay_words(read, text):
    assert list(read(text).nbest.texts) == text.splitlines()


@pytest.mark.parametrize(
    "ids",
    [
        ("7001", "7002"),
        ("007", "012"),
        ("会議_1", "会議_2"),
        ("запись1", "запись2"),
        ("S01", "S02"),
    ],
)
@pytest.mark.parametrize("line", ["{0} {1}\n", "{1} ({0})\n"])
def test_numbers_and_any_script_can_be_ids(read, ids, line):
    first, second = line.format(ids[0], "a b"), line.format(ids[1], "c")
    listing = read(first + second, refs=[second + first])
    assert (listing.nbest.ids, listing.nbest.texts) == (ids, ("a b", "c"))
    assert list(listing.references) == [("a b",), ("c",)]


@pytest.mark.parametrize("references", ["1 a\n2 b\n", "2 b\n1 a\n"])
def test_what_may_be_ids_in_both_files_is_asked(read, references):
    with pytest.raises(RepassError, match=r"--from kaldi.*--from text"):
        read("1 a\n2 b\n", refs=[references])
    assert list(read("1 a\n2 b\n", "kaldi", refs=[references]).references) == [("a",), ("b",)]
    assert read("1 a\n2 b\n", "text", refs=[references]).references[0] == (references[:3],)


def test_the_same_codes_in_the_references_are_words(read):
    text = "F16 jets flew\nH1N1 cases fell\n"
    assert [own[0] for own in read(text, refs=[text]).references] == text.splitlines()


@pytest.mark.parametrize("line", ["utt{0} a b\n", "a b (utt{0})\n"])
@pytest.mark.parametrize("size", [2, 4])
def test_a_line_that_lost_its_id_is_an_error(read, line, size):
    whole = [line.format(n) for n in range(size)]
    spoilt = "".join([whole[0], "a b\n", *whole[2:]])
    with pytest.raises(RepassError, match="ref0"):
        read("".join(whole), refs=[spoilt])
    with pytest.raises(RepassError):
        read(spoilt, refs=["".join(whole)])
    if size > 2:
        with pytest.raises(RepassError, match="ref0:2: "):
            read("a\n" * size, refs=[spoilt])


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\x93NUMPY\x01\x00v\x00{}", "a NumPy array"),
        (b"u1 \xd6\xfd\xb2~\x06\x00", "a binary lattice"),
    ],
)
def test_binary_files_are_named_in_their_refusal(read, content, kind):
    with pytest.raises(RepassError, match=kind):
        read(content)
    with pytest.raises(RepassError, match=kind):
        read("a\n", refs=[content])


def test_spoken_digits_are_no_lattice(read):
    assert read("0 4 7\n9\n3 3 1 2\n5 8 8\n").format == "text"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"hyps": [{"text": "a", "score": -1, "WER": 0.5}]}),
        json.dumps({"hyps": [{"text": "a", "score": -1, "sparse": {"WER": 0.5}}]}),
        json.dumps({"u1": {"hyp_1": {"text": "a", "score": -1, "WER": 0.5}}}),
        "0 ||| a ||| WER= 0.5 ||| -1\n",
        "id,text,score,WER\n0,a,-1,0.5\n",
    ],
)
def test_a_column_named_for_a_metric_is_kept_but_is_no_feature(read, content):
    nbest = read(content).nbest
    assert (nbest.column_names, nbest.details) == (["score"], ({"WER": 0.5},))


@pytest.mark.parametrize(
    ("content", "expected", "text"),
    [
        ("utt1 is a name\n", "text", "utt1 is a name"),
        ("E12 a b\n", "kaldi", "a b"),
        ("a b (E12)\n", "trn", "a b"),
        ("a b\n", "kaldi", "a b"),
        (moses("R&amp;D"), "moses", "R&D"),
        ('{"hyps": [{"text": "R&amp;D"}]}', "moses", "R&amp;D"),
    ],
)
def test_an_expected_format_wins_a_doubt(read, content, expected, text):
    assert read(content, f"auto,expect={expected},escapes=true").nbest.texts == (text,)


def test_french_spacing_and_one_capital_word_decide_nothing():
    assert detect_form(["Tu viens ? Non, merci : demain !"]).punctuation == "attached"
    assert detect_form(["OK"]).case is None

"""Corrected subtitles are the same file, but for the words."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.formats.subtitles import Srt, Vtt

SRT = """1
00:00:01,000 --> 00:00:03,000 X1:40
{\\an8}<i>Welcome to Monroe</i>,
said <font color="red">Zen</font>

2
00:00:03,000 --> 00:00:05,500
trova &amp; sons.

7
00:00:06,000 --> 00:00:07,000
-Monroe?
-Yes, uh

8
00:00:08,000 --> 00:00:09,000
[Ann]: 1
"""
TEXT = "Welcome to Monroe, said Zen trova & sons. Monroe? Yes, uh 1"


def rewritten(file, text, reader=Srt):
    return "\n".join(reader().rewritten(file.splitlines(), "a.srt", text)) + "\n"


def test_the_same_words_give_the_same_file():
    assert Srt().read(SRT.splitlines(), "a.srt").nbest.texts == (TEXT,)
    assert rewritten(SRT, TEXT) == SRT


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("Monroe", "Monro", {"Monroe</i>,": "Monro</i>,", "-Monroe?": "-Monro?"}),
        ("Zen trova", "Zentrova", {">Zen<": ">Zentrova<", "trova &": "&"}),
        ("to Monroe", "to Mon Ro", {"Monroe</i>,": "Mon Ro</i>,"}),
        ("Yes, uh", "Yes,", {"Yes, uh": "Yes,"}),
        ("Welcome", "Oh, Welcome", {"<i>Welcome": "<i>Oh, Welcome"}),
        ("uh 1", "uh one", {"[Ann]: 1": "[Ann]: one"}),
        ("sons.", "<b>", {"sons.": "<\u2060b>"}),
        ("said Zen", "", {'said <font color="red">Zen</font>': '<font color="red"></font>'}),
    ],
)
def test_only_the_changed_words_differ(old, new, changes):
    expected = SRT
    for before, after in changes.items():
        expected = expected.replace(before, after)
    assert rewritten(SRT, TEXT.replace(old, new)) == expected


def test_replacements_side_by_side_stay_in_their_cues():
    cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:03,000\n{}\n".format
    assert rewritten(cues("AT and T.", "Zen Trova"), "AT&T. Zentrova") == cues("AT&T.", "Zentrova")


def test_a_line_that_is_left_empty_goes():
    file = "1\n00:00:01,000 --> 00:00:02,000\num\nhello there\n"
    assert rewritten(file, "hello there") == file.replace("um\n", "")


def test_rolling_captions_change_wherever_they_are_shown():
    file = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\nhello<00:01.500><c> monroe</c>\n\n"
        "00:02.000 --> 00:03.000\nhello monroe\nand<00:02.500><c> R&amp;D</c>\n\n"
        "00:03.000 --> 00:04.000\nand R&amp;D\nbye\n"
    )
    expected = file.replace("monroe", "Monro").replace("R&amp;D", "A&amp;B")
    assert rewritten(file, "hello Monro and A&B bye", Vtt) == expected


def test_unspaced_text():
    file = "1\n00:00:01,000 --> 00:00:02,000\n我叫<b>张山</b>，\n你好\n"
    assert rewritten(file, "我叫章三，你好") == file.replace("张山", "章三")


WORDS = st.lists(st.sampled_from(["a", "bb", "c,", "Dd.", "e"]), min_size=1, max_size=4)


@given(st.lists(WORDS, min_size=1, max_size=4), st.lists(WORDS, min_size=1, max_size=4))
def test_any_new_text_reads_back_within_the_same_times(cues, new):
    file = "".join(
        f"{at + 1}\n00:00:0{at},000 --> 00:00:0{at},900\n<i>{' '.join(words)}</i>\n\n"
        for at, words in enumerate(cues)
    )
    text = " ".join(word for words in new for word in words)
    copy = rewritten(file, text)
    assert Srt().read(copy.splitlines(), "a.srt").nbest.texts == (text,)
    frame = re.compile(r".* --> .*|</?i>")
    assert frame.findall(copy) == frame.findall(file)


@pytest.mark.parametrize("name", ["in/talk.srt", "in"])
def test_a_run_writes_the_copy(name, repass, write, swap):
    write("in/talk.srt", SRT.replace("\n", "\r\n"))
    repass("correct", name, "--corrector", swap("Monroe", "Monro"), "--work", "w")
    assert Path("w/output/test/talk.srt").read_text() == SRT.replace("Monroe", "Monro")

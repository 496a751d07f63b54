"""Writing subtitles and other transcripts."""

import json
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.cli.main import main
from repass.data import detection
from repass.data.cues import Limits, make_cues, width_of
from repass.data.formats.shared.timing import Word
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.speaker_turns import Turn


def row(text, start=0, step=0.3, **details):
    count = len(text.split())
    times = {"starts": [start + at * step for at in range(count)], "durations": [step] * count}
    return {"text": text, **times, **details}


def jsonl(*segments):
    return "\n".join(json.dumps({"hyps": [own], **context}) for own, context in segments)


@pytest.fixture
def written(read):
    def written(format, *segments):
        return "\n".join(detection.named(format).format.write(read(jsonl(*segments))))

    return written


def cues(text):
    return [block.split("\n", 2)[2].strip() for block in text.split("\n\n")]


def test_breaks_fall_at_sentences_and_clauses(written):
    text = (
        "Good morning to all of you, and welcome to the call. Our sales rose by 12 percent in the "
        "quarter, which Dr. Lee will now explain."
    )
    assert cues(written("srt", (row(text), {}))) == [
        "Good morning to all of you,\nand welcome to the call.",
        "Our sales rose by 12 percent\nin the quarter,",
        "which Dr. Lee will now explain.",
    ]


TALK = row("We sold it. When?", speakers=["Ann", "Ann", "Ann", "2"]), {"recording": "call"}


def test_each_format_names_the_speakers(written):
    assert written("srt", TALK) == (
        "1\n00:00:00,000 --> 00:00:00,900\n[Ann]: We sold it.\n\n"
        "2\n00:00:00,900 --> 00:00:01,900\n[Speaker 2] When?\n"
    )
    assert written("vtt", TALK) == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:00.900\n<v Ann>We sold it.\n\n"
        "00:00:00.900 --> 00:00:01.900\n<v Speaker 2>When?\n"
    )
    assert cues(written("srt,labels=false", TALK)) == ["We sold it.", "When?"]
    assert written("turns", TALK) == "[00:00:00] Ann: We sold it.\n\n[00:00:00] Speaker 2: When?"
    assert json.loads(written("seglst", TALK))[1] == {
        **{"session_id": "call", "speaker": "2"},
        **{"start_time": 0.9, "end_time": 1.2, "words": "When?"},
    }


@pytest.mark.parametrize("format", ["srt", "vtt", "seglst"])
def test_text_that_looks_like_markup_is_read_back_as_it_was(written, read, format):
    text = r"<b> 7 {\an8} a\Nb --> &amp; R&D <v x> 00:01.000 --> 00:02.000"
    output = written(format, (row(text, step=1), {}))
    assert read(output).nbest.texts == (text,)
    if format != "seglst":
        words = "\n".join(line for line in output.split("\n") if not line.startswith("00:00:"))
        assert not re.search(r"<[bv]|-->|\{\\", words)


def test_chinese_has_short_lines_that_break_at_clauses(written):
    text = "今天我们来讨论第一季度的报告，其中收入增长了百分之二十，主要来自海外市场的快速扩张。"
    shown = cues(written("srt", ({"text": text}, {"start": 0, "end": 10})))
    lines = [
        "今天我们来讨论第一季度的报告，",
        "其中收入增长了百分之二十，",
        "主要来自海外市场的快速扩张。",
    ]
    assert "\n".join(shown).split("\n") == lines


def test_channels_take_turns_and_each_change_is_named(written):
    agent = row("One two three. Four five six.", step=1.5), {"recording": "c", "channel": "L"}
    caller = row("Yes.", start=2), {"recording": "c", "channel": "R"}
    assert cues(written("srt", agent, caller)) == [
        "[Channel L]: One two three.",
        "[Channel R]: Yes.",
        "[Channel L]: Four five six.",
    ]


SPELT = st.sampled_from([" a", " word,", " Stop.", "猫", "。", " -", " " + "x" * 50, " $5"])
SECONDS = st.sampled_from([0, 0.01, 0.3, 0.3, 1, 9])
SPOKEN = st.lists(st.tuples(SPELT, SECONDS, SECONDS), min_size=1, max_size=40)


@given(st.lists(st.tuples(SECONDS, SPOKEN), min_size=1, max_size=3))
def test_cues_keep_the_limits_and_every_speakers_words(spoken):
    turns = []
    for speaker, (time, words) in enumerate(spoken):
        timed = [Word(text, time := time + step, time + length) for text, step, length in words]
        turns.append(Turn(str(speaker), None, timed))
    made = make_cues(turns, Limits(42, 7))
    assert all(0 < cue.end - cue.start <= 7000 and len(cue.lines) in (1, 2) for cue in made)
    assert all(width_of(line) <= 42 for cue in made for line in cue.lines)
    assert all(a.end <= b.start for a, b in pairwise(made))
    for turn in turns:
        shown = "".join(line for cue in made if cue.label == turn.label for line in cue.lines)
        assert shown.replace(" ", "") == turn.text.replace(" ", "")


def test_no_cue_spans_a_long_pause_or_a_batch_of_the_search():
    words = [
        Word(" word", at * 0.3 + at // 7 * 3, at * 0.3 + at // 7 * 3 + 0.3) for at in range(4200)
    ]
    made = make_cues([Turn(None, None, words)], Limits(42, 7))
    assert [cue.lines for cue in made] == [[" ".join(["word"] * 7)]] * 600


def test_silence_has_no_cues():
    assert [*detection.named("vtt").format.write(Listing(NBest.from_lists([[""]])))] == [
        "WEBVTT",
        "",
    ]


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


def test_a_folder_gets_a_file_for_each_recording(write, tmp_path, capsys):
    both = write("in.jsonl", jsonl((row("a"), {"id": "one"}), (row("b"), {"id": "../two"})))
    assert not convert(both, "-o", tmp_path / "out", "--to", "vtt")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["_._two.vtt", "one.vtt"]
    assert convert(both, "-o", tmp_path / "out.srt")
    assert "-o FOLDER --to srt" in capsys.readouterr().err
    assert convert(tmp_path / "out", "-o", tmp_path / "out", "--to", "vtt")
    assert "would be replaced" in capsys.readouterr().err


def test_nothing_is_written_if_a_recording_has_no_times(write, tmp_path, capsys):
    both = write("in.jsonl", jsonl((row("a"), {"id": "one"}), ({"text": "b"}, {"id": "two"})))
    assert convert(both, "-o", tmp_path / "out", "--to", "srt")
    assert "'two' has no times" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_segments_that_follow_one_another_are_one_recording(written):
    pieces = [({"text": "Hello there."}, {"start": at, "end": at + 1}) for at in (0, 5)]
    assert "00:00:05,000 --> 00:00:06,000" in written("srt", *pieces)

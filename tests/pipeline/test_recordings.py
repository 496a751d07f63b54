"""Whole recordings from several engines, as a user gives them to `combine` and `eval`."""

import json
import random
from pathlib import Path

import pytest

import repass as library
from repass.data.reading import read_listing

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


def speech(count, seed=0, start=0.0):
    """Words as (text, start), in sentences of ten, at two words a second."""
    rng = random.Random(seed)
    texts = ["".join(rng.choices(SYLLABLES, k=3)) for _ in range(count)]
    texts = [
        t.capitalize() if n % 10 == 0 else t + "." * (n % 10 == 9) for n, t in enumerate(texts)
    ]
    return [(text, start + at / 2) for at, text in enumerate(texts)]


def said(text, start):
    return [(word, start + at / 2) for at, word in enumerate(text.split())]


def text(words):
    return " ".join(word for word, _ in words)


def wrong(words, every, first):
    return [("zzz" + w[3:] if n % every == first else w, t) for n, (w, t) in enumerate(words)]


def ctm(words, track="call A"):
    return "".join(f"{track} {start:.2f} 0.40 {word}\n" for word, start in words)


def pieces(words, size):
    return [words[at : at + size] for at in range(0, len(words), size)]


def srt(words, size=7):
    def stamp(time):
        return f"00:{time // 60:02.0f}:{time % 60:06.3f}".replace(".", ",")

    cues = enumerate(pieces(words, size), 1)
    return "".join(
        f"{n}\n{stamp(c[0][1])} --> {stamp(c[-1][1] + 0.4)}\n{text(c)}\n\n" for n, c in cues
    )


def whisper(*segments):
    """Each is words, or words and the scores that differ from those of clean speech."""
    listed = []
    for segment in segments:
        words, scores = segment if isinstance(segment, tuple) else (segment, {})
        usual = {"avg_logprob": -0.2, "no_speech_prob": 0.01, "compression_ratio": 1.2}
        span = {"start": words[0][1], "end": words[-1][1] + 0.4}
        listed.append({**span, "text": " " + text(words), **usual, **scores})
    return json.dumps({"text": "", "segments": listed})


def nlp(words, speakers=None, timed=True):
    rows = (
        f"{word}|{who}|{f'{start}|{start + 0.4}' if timed else '|'}|||\n"
        for (word, start), who in zip(words, speakers or [""] * len(words), strict=True)
    )
    return "token|speaker|ts|endTs|punctuation|case|tags\n" + "".join(rows)


def in_pieces(words, size, recording="call"):
    lines = (
        {"id": f"s{n}", "recording": recording, "start": own[0][1], "end": own[-1][1] + 0.4}
        | {"hyps": [{"text": text(own)}]}
        for n, own in enumerate(pieces(words, size))
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def rttm(*turns):
    return "".join(f"SPEAKER call 1 {a} {b - a} <NA> <NA> {who} <NA> <NA>\n" for who, a, b in turns)


def rows(work="out"):
    lines = Path(work, "output/test.jsonl").read_text().splitlines()
    return {record["id"]: record["hyps"][0] for record in map(json.loads, lines)}


@pytest.fixture
def combined(repass, write):
    """The one segment that these files give. `a_ctm` stands for a.ctm."""

    def combined(*flags, **files):
        paths = [write(name.replace("_", "."), content).name for name, content in files.items()]
        outcome = repass("combine", "--test", *paths, "--work", "out", *flags)
        (row,) = rows().values()
        return row | {"log": outcome.err}

    return combined


def wer(repass, *arguments):
    out = repass("eval", *arguments, "--metric", "wer").out
    return float(out.split()[1])


@pytest.fixture
def folders(write):
    calls = {"call-2": speech(60, 1), "call": speech(40, 2), "before": speech(30, 3)}
    for name, words in calls.items():
        write(f"a/{name}.ctm", ctm(wrong(words, 10, 2), "audio 1"))
        write(f"b/{name}.en.srt", srt(wrong(words, 10, 4)))
        write(f"ref/{name}.txt", "\n".join(map(text, pieces(words, 9))))
        write(f"d/{name}.txt", text(wrong(words, 10, 7)))
        if name != "before":
            write(f"c/{name}.json", whisper(*pieces(wrong(words, 10, 6), 13)))
    return [text(calls[name]) for name in sorted(calls)]


def test_folders_join_by_name_in_the_order_of_names(repass, folders):
    outcome = repass("combine", "--test", *"dcba", "--ref", "ref", "--work", "out")
    assert "by network" in outcome.err
    assert "c lacks 1 of" in outcome.err
    assert Path("out/output/test.txt").read_text().splitlines() == folders
    assert list(rows()) == ["before", "call", "call-2"]
    assert rows()["call"]["starts"] == pytest.approx([at / 2 for at in range(40)], abs=0.2)
    assert wer(repass, "out/output/test.jsonl", "--ref", "ref") == 0
    for file in ("test/call.srt", "test/call.vtt", "test.ctm", "test.seglst.json"):
        assert read_listing(f"out/output/{file}").nbest.texts[int("/" not in file)] == folders[1]


def test_a_bundle_and_python_give_what_the_run_did(repass, folders):
    repass("combine", "--test", *"abcd", "--work", "out")
    repass("export", "out", "-o", "bundle")
    repass("apply", "bundle", *"abcd", "-o", "again.jsonl")
    again = read_listing("again.jsonl").nbest
    assert list(again.texts) == folders
    assert [row["starts"] for row in again.details] == [row["starts"] for row in rows().values()]
    lists = {name: library.read(name)[0] for name in "abcd"}
    assert library.combine_systems(lists) == folders
    assert library.load("bundle").rank(lists).details[1]["starts"] == again.details[1]["starts"]


def test_a_later_run_removes_its_subtitles_and_spares_the_users(repass, folders):
    repass("combine", "--test", *"abd", "--work", "out")
    for file in Path().glob("[abd]/before.*"):
        file.unlink()
    repass("combine", "--test", *"abd", "--work", "out")
    assert not Path("out/output/test/before.srt").exists()
    Path("out/output/test/call.srt").write_text("edited")
    assert "would be lost" in repass("combine", "--test", *"abd", "--work", "out", status=2).err


def test_files_of_one_recording_join_whatever_their_names_and_cuts(combined):
    words = speech(50)
    row = combined(
        x_jsonl=in_pieces(wrong(words, 9, 1), 10),
        y_jsonl=in_pieces(wrong(words, 9, 3), 12, "other"),
        z_txt="\n".join(map(text, pieces(wrong(words, 9, 5), 8))),
    )
    assert row["text"] == text(words)
    assert row["starts"] == pytest.approx([start for _, start in words], abs=0.3)


def test_lists_that_are_cut_alike_keep_their_segments(repass, write):
    files = [write(f"{n}.jsonl", in_pieces(wrong(speech(30), 9, n), 10)) for n in (1, 3, 5)]
    repass("combine", "--test", *files, "--work", "out")
    assert [row["text"] for row in rows().values()] == [*map(text, pieces(speech(30), 10))]


@pytest.mark.parametrize("timed", [True, False])
def test_engines_that_lack_a_stretch_have_no_vote_there(combined, timed):
    words = speech(400)
    cut = words[:100] + words[300:]
    row = combined(
        a_nlp=nlp(wrong(words, 500, 11), timed=timed),
        b_nlp=nlp(cut, timed=timed),
        c_nlp=nlp(cut[:-30], timed=False),
    )
    assert row["text"] == text(words)
    assert ("starts" in row) == timed


def test_times_of_another_clock_are_ignored(combined):
    words = speech(100)
    late = [(word, start + 60) for word, start in words]
    row = combined(a_ctm=ctm(late), b_ctm=ctm(words), c_srt=srt(words))
    assert row["starts"] == pytest.approx([start for _, start in words], abs=0.1)
    assert "the times of 'a' are not the others'" in row["log"]


def test_a_file_of_another_recording_has_no_vote(combined):
    row = combined(a_ctm=ctm(speech(100)), b_srt=srt(speech(100)), c_srt=srt(speech(200, 9)))
    assert row["text"] == text(speech(100))
    assert "'c' shares next to no words" in row["log"]


AGENT = said("Good morning, how can I help you today?", 0) + said("Let me look that up.", 9)
CALLER = said("My bill is far too high.", 3.1) + said("Thank you.", 12)


def test_channels_are_matched_by_their_words_and_a_mixed_engine_is_dealt_out(repass, write):
    write("a.ctm", ctm(wrong(AGENT, 20, 3), "call A") + ctm(wrong(CALLER, 20, 1), "call B"))
    write("b.ctm", ctm(wrong(CALLER, 20, 4), "call 1") + ctm(wrong(AGENT, 20, 10), "call 2"))
    write("c.ctm", ctm(sorted(AGENT + CALLER, key=lambda word: word[1]), "call A"))
    repass("combine", "--test", "a.ctm", "b.ctm", "c.ctm", "--work", "out")
    assert {name: row["text"] for name, row in rows().items()} == {
        "call-A": text(AGENT),
        "call-B": text(CALLER),
    }
    write("ref.txt", text(AGENT[:8] + CALLER[:6] + AGENT[8:] + CALLER[6:]))
    assert wer(repass, "out/output/test.jsonl", "--ref", "ref.txt") == 0


def test_one_channel_is_scored_against_a_reference_with_two(repass, write):
    write("mixed.srt", srt(said(text(AGENT[:8] + CALLER[:6] + AGENT[8:] + CALLER[6:]), 0)))
    turns = [("A", AGENT[:8]), ("A", AGENT[8:]), ("B", CALLER[:6]), ("B", CALLER[6:])]
    write(
        "ref.stm", "".join(f"x {c} {c} {w[0][1]:.1f} {w[-1][1]:.1f} {text(w)}\n" for c, w in turns)
    )
    assert wer(repass, "mixed.srt", "--ref", "ref.stm") == 0


@pytest.mark.parametrize("reference", ["ref.stm", "ref.srt", "ref.txt", "whole.txt"])
def test_pieces_score_as_the_whole_against_any_other_cut(repass, write, reference):
    words = speech(50)
    write("list.jsonl", in_pieces(wrong(words[:19] + words[21:], 16, 3), 10))
    write("ref.stm", "".join(f"call 1 x {p[0][1]:.1f} 99 {text(p)}\n" for p in pieces(words, 11)))
    write("ref.srt", srt(words, 11))
    write("ref.txt", "\n".join(map(text, pieces(words, 8))))
    write("whole.txt", text(words))
    assert wer(repass, "list.jsonl", "--ref", reference) == 10  # two deleted and three wrong


def labels(*runs):
    return [who for who, count in runs for _ in range(count)]


def test_speakers_are_matched_and_voted_on_and_one_label_says_nothing(combined):
    words = speech(60)
    row = combined(
        a_nlp=nlp(words, labels(("1", 20), ("2", 30), ("1", 10))),
        b_nlp=nlp(words, labels(("2", 10), ("1", 30), ("2", 20)), timed=False),
        c_nlp=nlp(words, labels(("Anna", 20), ("Ben", 20), ("Anna", 10), ("Ben", 10))),
        d_nlp=nlp(words, labels(("1", 60))),
        e_nlp=nlp(words, labels(("1", 60))),
    )
    assert row["speakers"] == labels(("Anna", 20), ("Ben", 20), ("Anna", 20))
    assert "Ben" in Path("out/output/test/recording.txt").read_text()


@pytest.mark.parametrize("method", ["network", "select"])
def test_every_word_gets_a_time_and_a_speaker_from_any_input(combined, method):
    words = speech(40)
    row = combined(
        "--method",
        method,
        a_nlp=nlp(wrong(words[:18] + words[19:], 9, 2), labels(("x", 19), ("y", 20))),
        b_txt=text(words),
        c_txt=text(words),
    )
    assert row["text"] == text(words)
    assert row["speakers"] == labels(("x", 20), ("y", 20))
    assert row["starts"] == pytest.approx([start for _, start in words], abs=0.2)


@pytest.mark.parametrize("engines", [1, 3])
def test_rttm_gives_speakers_and_has_no_vote_on_words(combined, engines):
    words = speech(30)
    files = {f"e{n}_ctm": ctm(words) for n in range(engines)}
    row = combined(**files, who_rttm=rttm(("x", 0.1, 6.4), ("y", 6.6, 14)))
    assert row["text"] == text(words)
    assert row["speakers"] == labels(("x", 13), ("y", 17))


def test_changes_of_speaker_that_are_mostly_late_move_to_the_sentence_ends(combined):
    words, true = speech(300), labels(*[("1", 20), ("2", 10)] * 10)
    row = combined(a_nlp=nlp(words, ["1", "1", *true[:-2]]), b_ctm=ctm(words), c_ctm=ctm(words))
    assert row["speakers"] == true


def test_speakers_that_change_anywhere_are_doubted_and_give_way_to_any_others(combined):
    words, true = speech(300), labels(*[("1", 20), ("2", 10)] * 10)
    lost, files = labels(*[("1", 15), ("2", 10), ("3", 5)] * 10), {"c_ctm": ctm(words)}
    row = combined(a_nlp=nlp(words, lost), b_ctm=ctm(words), **files)
    assert row["speakers"] == lost and "may be wrong" in row["log"]
    row = combined(a_nlp=nlp(words, lost), b_nlp=nlp(words, lost), d_nlp=nlp(words, true))
    assert row["speakers"] == true and "may be wrong" not in row["log"]


FIRST, LAST = said("We will ship the pump in March.", 0), said("Are there any questions?", 60)
LOOP = said("I mean the pump. " * 8, 20)


def test_what_two_whispers_share_goes_if_a_third_engine_is_silent(combined):
    quiet = (said("See you all next time.", 10), {"no_speech_prob": 0.7})
    noisy = whisper(FIRST, quiet, (LOOP, {"compression_ratio": 6.1}), LAST)
    row = combined(a_json=noisy, b_json=noisy, c_ctm=ctm(FIRST + LAST))
    assert row["text"] == text(FIRST + LAST)
    assert [(each["system"], each["start"], each["reason"]) for each in row["dropped"]] == [
        *((system, 10, "no_speech_prob 0.70") for system in "ab"),
        *((system, 20, "repetition") for system in "ab"),
    ]
    assert "See you all next time." in row["log"]
    assert text(LOOP) in Path("out/output/test.dropped.tsv").read_text()


def test_subtitles_have_no_scores_but_their_credits_and_loops_go_too(combined):
    noisy = srt(FIRST, 9) + srt(said("Thanks for watching!", 10)) + srt(LOOP, 4) + srt(LAST)
    row = combined(a_srt=noisy, b_srt=noisy, c_ctm=ctm(FIRST + LAST))
    assert row["text"] == text(FIRST + LAST)


def test_a_loop_keeps_the_copies_that_were_said(combined):
    noisy = whisper(FIRST, LOOP, LAST)
    row = combined(a_json=noisy, b_json=noisy, c_ctm=ctm(FIRST + LOOP[:8] + LAST))
    assert row["text"] == text(FIRST + LOOP[:8] + LAST)


def test_suspects_that_the_others_heard_too_stay(combined):
    thanks = said("Thanks for watching!", 70)
    doubted = (FIRST, {"no_speech_prob": 0.9}), (LOOP, {"compression_ratio": 6.1}), LAST, thanks
    words = FIRST + LOOP + LAST + thanks
    row = combined(a_json=whisper(*doubted), b_json=whisper(*doubted), c_ctm=ctm(words))
    assert row["text"] == text(words)
    assert "dropped" not in row


def test_a_repeated_sentence_that_the_others_misheard_is_no_loop(combined):
    words = FIRST + said("The call has now ended. " * 2, 10) + LAST
    row = combined(a_ctm=ctm(words), b_ctm=ctm(wrong(words, 3, 0)), c_ctm=ctm(wrong(words, 3, 1)))
    assert row["text"] == text(words) and "dropped" not in row


def test_an_engine_that_lacks_the_stretch_does_not_speak_against_it(combined):
    words, chant = speech(100), said("go on " * 15, 50)
    full = words + chant + speech(100, 1, 65)
    row = combined(a_ctm=ctm(full), b_ctm=ctm(full), c_ctm=ctm(words[:40]))
    assert row["text"] == text(full)


def test_what_is_outvoted_in_a_silence_is_listed(combined):
    extra = said("Is the line still open?", 30)
    row = combined(
        a_ctm=ctm(FIRST + extra + LAST), b_ctm=ctm(FIRST + LAST), c_ctm=ctm(FIRST + LAST)
    )
    assert [(each["text"], each["reason"]) for each in row["dropped"]] == [
        (text(extra), "outvoted")
    ]


def test_chinese_credits_go_and_each_character_keeps_its_time(combined):
    first, last = [("我们明天开会。", 0.0)], [("请把报告发给我。", 30.0)]
    noisy = whisper(first, [("谢谢观看！", 10.0)], last)
    row = combined(a_json=noisy, b_json=noisy, c_json=whisper(first, last))
    assert row["text"] == "我们明天开会。请把报告发给我。"
    assert [start >= 30 for start in row["starts"]] == [False] * 7 + [True] * 8


PASSES = """
[sets.test]
systems = ["a.nlp", "b.ctm", "c.ctm"]
[[passes]]
use = "combine"
[[passes]]
use = "split"
[[passes]]
use = "steps.py:shout"
[[passes]]
use = "merge"
[[passes]]
use = "steps.py:Shorter"
"""
STEPS = """
from repass import NBest
def shout(text):
    return text.upper()
class Shorter:
    def __init__(self, keep):
        pass
    def candidates(self, nbest):
        return NBest.from_lists([[t.split(" ", 1)[1]] for t in nbest.texts], ids=nbest.ids)
"""


def test_later_passes_keep_times_and_speakers(repass, write):
    words, speakers = speech(30), labels(("x", 10), ("y", 20))
    write("a.nlp", nlp(words, speakers)), write("b.ctm", ctm(words)), write("c.ctm", ctm(words))
    write("steps.py", STEPS)
    repass("run", write("p.toml", PASSES + "keep = 1"), "--work", "out")
    (row,) = rows().values()
    assert row["text"] == text(words[1:]).upper()
    assert row["starts"] == [start for _, start in words[1:]]
    assert row["speakers"] == speakers[1:]
    assert Path("out/output/test/call.srt").exists()

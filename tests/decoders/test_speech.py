"""Reading audio, finding and cutting speech, word times, and the CTC search."""

import math
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from repass.decoders.audio import read_audio
from repass.decoders.ctc import Ctc
from repass.decoders.inputs import read_audio_input
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.decoders.timed_words import Timed, placed, words_of
from repass.decoders.voice_activity import find_speech, joined, pieces
from repass.errors import RepassError


def tone(seconds, rate, pitch=440):
    return np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate).astype(np.float32)


def test_tokens_become_words_without_the_time_or_doubt_of_marks():
    texts = [" We", "ll", ",", " ", "", "好", "吗", "？"]  # the bytes of 好 fill two tokens
    words = words_of([Timed(text, at, at + 1, 0.5) for at, text in enumerate(texts)], math.prod)
    assert words == (
        ("Well,", 0, 2, 0.25),
        ("好", 4, 6, 0.25),
        ("吗", 6, 7, 0.5),
        ("？", 7, 8, 0.5),
    )
    for resumed, expected in (11.8, (11.8, 12)), (11.95, (10, 11)):
        assert placed(words[:1], 10, [(9, 11), (resumed, 13)])[0][1:3] == expected


def test_each_token_starts_where_its_attention_does():
    whisper_times = pytest.importorskip("repass.decoders.whisper_times")
    fit = np.repeat(2 * np.eye(3) - 1, [2, 5, 3], axis=1)
    assert whisper_times.first_frames(fit).tolist() == [0, 2, 7]


@pytest.mark.parametrize(("rate", "channels"), [(8000, 3), (44100, 8), (16000, 1)])
def test_any_rate_and_channels(sound, rate, channels):
    gains = np.arange(1, channels + 1) / (channels + 1)
    wave = read_audio(sound("a.wav", tone(1, rate)[:, None] * gains, rate), 16000)
    assert len(wave) == 16000
    assert wave[100:-100] == pytest.approx(0.5 * tone(1, 16000)[100:-100], abs=0.005)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="`ffmpeg` is not on the PATH")
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_videos_sound_starts_when_a_player_starts_it(sound, tmp_path, name):
    inputs = ["-f", "lavfi", "-i", "color=s=32x32:d=3", "-itsoffset", "1.5", "-i"]
    given = sound("a.wav", tone(1, 48000), 48000)
    subprocess.run(["ffmpeg", "-v", "error", *inputs, given, tmp_path / name], check=True)
    loud = np.flatnonzero(abs(read_audio(tmp_path / name, 16000)) > 0.3) / 16000
    assert loud[[0, -1]] == pytest.approx([1.5, 2.5], abs=0.05)


def test_bad_audio_is_named(write, sound, monkeypatch):
    with pytest.raises(RepassError, match=r"a\.wav: cannot be read as audio"):
        read_audio(write("a.wav", "not sound"), 16000)
    with pytest.raises(RepassError, match=r"b\.wav: some samples are not finite"):
        read_audio(sound("b.wav", [0.0, math.nan], 16000), 16000)
    with pytest.raises(RepassError, match="the file is empty"):
        read_audio(write("a.mp3", ""), 16000)
    monkeypatch.chdir(sound("c.wav", tone(1, 16000), 16000).parent)
    with pytest.raises(RepassError, match="cannot be read as audio"):
        read_audio(write("list.wav", "ffconcat version 1.0\nfile c.wav\n"), 16000)


def test_speech_is_cut_in_its_pauses_and_long_ones_are_skipped():
    wave = tone(90, 1000, 50)
    for start, end in (5_000, 5_600), (18_000, 18_100), (23_800, 24_400), (50_800, 51_400):
        wave[start:end] = 0
    cut = list(pieces(wave, 1000, [(0.1, 40), (41, 70), (80, 90)]))
    expected = [(0, 24.1), (24.1, 51.1), (51.1, 70.4), (79.6, 90)]
    assert np.array(cut) == pytest.approx(np.array(expected), abs=0.01)


class Counting(Recognizer):
    """It writes each piece's length, and runs out of tokens after `limit` seconds."""

    kind, by_token, limit = "ctc", False, 30
    _extractor = SimpleNamespace(sampling_rate=1000)

    def _decode_piece(self, wave, memory):
        seconds = round(len(wave) / 1000)
        found = [(f"{seconds}", -1), ("x", -seconds), ("x", -99)]
        return [
            Hypothesis(text, score, words=(Timed(text, 1, 2, 0.5),), ended=seconds <= self.limit)
            for text, score in found
        ]


@pytest.fixture
def counting():
    pytest.importorskip("transformers")
    pytest.importorskip("silero_vad")
    return Counting("none", None, 3, 3, vad=False)


def test_pieces_are_joined_into_the_best_wholes(counting, sound):
    wave = tone(35, 1000, 50)
    wave[24_700:25_300] = 0
    given = {"long": wave, "empty": wave[:0], "silent": 0 * wave}
    nbest = counting.decode({n: sound(f"{n}.wav", own, 1000) for n, own in given.items()}, {})
    assert nbest.texts == ("25 10", "25 x", "x 10", "", "")
    assert nbest.features["score"].tolist() == [-2, -11, -26, 0, 0]
    assert nbest.details[0] == {
        "starts": [1, 26],
        "durations": [1, 1],
        "confidences": [0.5, 0.5],
        "pieces": [{"start": 0, "end": 25}, {"start": 25, "end": 35}],
    }


def test_the_reward_for_terms_counts_in_the_score_but_not_in_logprob(counting, sound, write):
    found = [Hypothesis("a", -1.0), Hypothesis("bonn", -3.0, reward=5.0)]
    counting._decode_piece, counting._terms = lambda *_: found, write("terms.txt", "Bonn\n")
    nbest = counting.decode({"a": sound("a.wav", tone(35, 1000, 50), 1000)}, {})
    assert nbest.texts[0] == "bonn bonn"
    assert (nbest.features["score"][0], nbest.features["logprob"][0]) == (4, -6)


def test_terms_are_refused_where_a_later_pass_searches(counting, write):
    with pytest.raises(RepassError, match="feature terms"):
        Ctc("none", terms=write("terms.txt", "Bonn\n"), frames=True)


def test_a_piece_that_runs_out_of_tokens_is_heard_again_in_parts(counting, sound, caplog):
    wave = tone(28, 1000, 50)
    wave[5_700:6_300] = wave[14_700:15_300] = 0
    given, counting.limit = {"a": sound("a.wav", wave, 1000)}, 13
    assert (counting.decode(given, {}).texts[0], caplog.text) == ("6 9 13", "")
    counting.limit = 0
    counting.decode(given, {})
    assert "to 28.0 s the model loops" in caplog.text


@pytest.mark.parametrize(
    ("left", "right", "start", "expected"),
    [
        ("It was plain.", "and it sold.", 9, "It was plain and it sold."),
        ("Pens, etc.", "are sold.", 9, "Pens, etc. are sold."),
        ("So it is,", "It sold.", 9, "So it is, it sold."),
        ("So it is,", "It sold.", 20, "So it is, It sold."),
        ("We went to", "Paris today.", 9, "We went to Paris today."),
        ("我们", "走", 9, "我们走"),
    ],
)
def test_a_sentence_goes_on_over_a_cut(counting, left, right, start, expected):
    pieces = (left, {"end": 9}), (right, {"start": start})
    first, second = ([Hypothesis(text, 0, pieces=(times,))] for text, times in pieces)
    assert counting._followed(first, second)[0].text == expected


def test_noise_is_not_decoded(counting, sound, caplog):
    counting._vad = True
    noise = np.random.default_rng(0).normal(0, 0.02, 5 * 16000)
    assert counting.decode({"a": sound("a.wav", noise, 16000)}, {}).texts == ("",)
    assert "found no speech" in caplog.text


def test_the_detector_finds_real_speech_however_quiet(data):
    pytest.importorskip("silero_vad")
    speech = read_audio(data / "asr-audio/printing-1.flac", 16000)[: round(9.8 * 16000)]
    wave = np.pad(speech, 5 * 16000) + np.random.default_rng(0).normal(
        0, 0.003, len(speech) + 160000
    )
    for gain in (1, 0.01):
        [found] = joined(find_speech(gain * wave.astype(np.float32)), 1)
        assert found == pytest.approx((5, 14.66), abs=0.3)


def test_recordings_get_distinct_ids(tmp_path, write):
    for name in ("ann/1 a.wav", "bob/1 a.wav", "bob/2.wav", "bob/2.txt"):
        write(name, "")
    assert read_audio_input([tmp_path / "bob/*.wav"]).nbest.ids == ("1_a", "2")
    assert read_audio_input([tmp_path / "bob"]).nbest.ids == ("1_a", "2")
    assert read_audio_input([tmp_path / "*/*.wav"]).nbest.ids == ("ann/1_a", "bob/1_a", "bob/2")
    with pytest.raises(RepassError, match="no such audio file"):
        read_audio_input([tmp_path / "*.flac"])

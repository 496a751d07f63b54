"""Reading audio, the rule for long recordings, and the CTC search."""

import itertools
import math
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.decoders.audio import pieces, read_audio
from repass.decoders.ctc_beam import prefix_search
from repass.decoders.inputs import read_audio_input
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.errors import RepassError


@pytest.fixture
def soundfile():
    return pytest.importorskip("soundfile")


def tone(seconds, rate, pitch=440):
    return np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate).astype(np.float32)


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_a_wide_beam_sums_every_alignment(seed, length):
    symbols = ["", " ", "a", "b", "ab", " a"]
    frames = np.log(np.random.default_rng(seed).dirichlet(np.full(len(symbols), 3), length))
    expected = defaultdict(float)
    for path in itertools.product(range(len(symbols)), repeat=length):
        text = "".join(symbols[at] for at, _ in itertools.groupby(path))
        expected[" ".join(text.split())] += math.exp(frames[range(length), path].sum())
    found = prefix_search(frames, symbols, 10_000)
    assert found == pytest.approx({text: math.log(p) for text, p in expected.items()})
    assert list(found.values()) == sorted(found.values(), reverse=True)


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 8000), ("a.flac", 44100), ("a.wav", 16000)])
def test_any_rate_and_channels(tmp_path, soundfile, name, rate):
    soundfile.write(tmp_path / name, tone(1, rate)[:, None] * [0.9, 0, 0.3], rate)
    wave = read_audio(tmp_path / name, 16000)
    assert len(wave) == 16000
    assert wave[100:-100] == pytest.approx(0.4 * tone(1, 16000)[100:-100], abs=0.005)


def test_bad_audio_is_named(tmp_path, write, soundfile):
    with pytest.raises(RepassError, match=r"a\.wav: cannot be read as audio"):
        read_audio(write("a.wav", "not sound"), 16000)
    soundfile.write(tmp_path / "b.wav", [0.0, math.nan], 16000, "FLOAT")
    with pytest.raises(RepassError, match=r"b\.wav: some samples are not finite"):
        read_audio(tmp_path / "b.wav", 16000)


def test_long_audio_is_cut_in_its_pauses():
    wave = tone(70, 1000, 50)
    for pause in (5_000, 24_000, 51_000):
        wave[pause : pause + 200] = 0
    cut = list(pieces(wave, 1000))
    assert [len(piece) / 1000 for piece in cut] == pytest.approx([24.1, 27, 18.9], abs=0.01)
    assert np.array_equal(np.concatenate(cut), wave)


class Counting(Recognizer):
    kind, by_token = "ctc", False
    _extractor = SimpleNamespace(sampling_rate=1000)

    def _hear(self, wave):
        seconds = round(len(wave) / 1000)
        return [Hypothesis(f"{seconds}", -1), Hypothesis("x", -seconds), Hypothesis("x", -99)]


def test_pieces_are_joined_into_the_best_wholes(tmp_path, soundfile):
    pytest.importorskip("transformers")
    wave = tone(35, 1000, 50)
    wave[24_900:25_100] = 0
    for name, samples in {"long": wave, "empty": wave[:0], "silent": 0 * wave}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, 1000)
    paths = {name: str(tmp_path / f"{name}.wav") for name in ("long", "empty", "silent")}
    nbest = Counting("none", 3, 3).decode(paths, {})
    assert nbest.texts == ("25 10", "25 x", "x 10", "", "")
    assert nbest.features["score"].tolist() == [-2, -11, -26, 0, 0]


def test_recordings_get_distinct_ids(tmp_path, write):
    for name in ("ann/1 a.wav", "bob/1 a.wav", "bob/2.wav"):
        write(name, "")
    assert read_audio_input([tmp_path / "bob/*.wav"]).nbest.ids == ("1_a", "2")
    assert read_audio_input([tmp_path / "*/*.wav"]).nbest.ids == ("ann/1_a", "bob/1_a", "bob/2")
    with pytest.raises(RepassError, match="no such audio file"):
        read_audio_input([tmp_path / "*.flac"])

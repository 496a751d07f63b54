"""The CTC search beside its exact twin, which sums every alignment."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.lattice.frames import Frames
from repass.data.nbest import reordered
from repass.decoders.ctc_times import timed_words
from repass.features.apply import score_columns
from repass.features.term_steps import TermSteps
from repass.search.ctc import search_frames
from repass.search.steppers import stepper_for
from tests.search.toy import Repeats, all_texts, listed

LETTERS = ["", " ", *"abcdehinrstuz"]


def search(frames, features=(), weights=None, beam=10_000, count=10_000, threshold=1000.0):
    nbest, weights = reordered(listed([""]), [0] * len(frames)), weights or {"f": 0.8, "f_oov": -1}
    steppers = [stepper_for(each, "f", "f", weights, nbest) for each in features]
    return search_frames(frames, steppers, weights.get("score", 1.0), beam, threshold, count)


def noise(seed, length, symbols):
    chances = np.random.default_rng(seed).dirichlet(np.full(len(symbols), 3), length)
    return Frames(np.log(chances), symbols)


def heard(*frames):
    """Each frame is its symbols, likeliest first and each a third as likely; a blank follows."""
    chances = np.full((2 * len(frames), len(LETTERS)), 1e-9)
    chances[1::2, 0] = 1
    for at, own in enumerate(frames):
        chances[2 * at, [LETTERS.index(letter) for letter in own]] = 3.0 ** -np.arange(len(own))
    return Frames(np.log(chances / chances.sum(1, keepdims=True)), LETTERS)


@given(st.integers(0, 10**6), st.integers(0, 4))
def test_a_wide_beam_sums_every_alignment(seed, length):
    frames = noise(seed, length, ["", " ", "a", "b", "ab", " a"])
    (found,) = search([frames])
    assert {t.text: t.logprob for t in found} == pytest.approx(all_texts(frames), abs=1e-5)
    assert [t.logprob for t in found] == sorted((t.logprob for t in found), reverse=True)
    for each in found:
        assert "".join(frames.symbols[at] for at in each.symbols).split() == each.text.split()


@pytest.mark.parametrize("kind", ["ngram", "rnnlm", "terms", None])
@pytest.mark.parametrize(
    "symbols", [["", " ", "a", "c", "at"], ["", " a", " red", " h", "at"], ["a ", "", "c", "at "]]
)
def test_a_wide_beam_equals_scoring_every_text(feature, kind, symbols):
    own, weights = feature(kind) if kind else Repeats(), {"score": 0.5, "f": 0.8, "f_oov": -1}
    batch = [noise(seed, length, symbols) for seed, length in enumerate([5, 0, 3, 4])]
    for frames, found in zip(batch, search(batch, [own], weights), strict=True):
        texts = all_texts(frames)
        main, *others = score_columns(own, "f", listed(texts)).values()
        if kind == "terms":  # an inflected term counts only once the paths are scored
            main = main - others[0]
        totals = 0.5 * np.array([*texts.values()]) + 0.8 * main - (kind == "ngram" and others[0])
        expected = dict(zip(texts, totals, strict=True))
        assert {t.text: t.total for t in found} == pytest.approx(expected, abs=1e-4)


def test_a_term_s_first_letters_keep_it_in_a_narrow_beam():
    frames, terms = heard("s", "ch", "ut", "ib", "z"), TermSteps(["Shtbz"])
    assert search([frames], beam=1, count=1)[0][0].text == "scuiz"
    assert search([frames], [terms], {"f": 7}, beam=1, count=1)[0][0].text == "shtbz"
    # What was advanced for a word that only begins alike is taken back.
    (found,) = search([heard(*"shtbzz")], [terms], {"f": 7}, beam=1, count=1)[0]
    assert (found.text, found.total) == ("shtbzz", pytest.approx(found.logprob))


def test_a_model_s_words_keep_it_in_a_narrow_beam(feature):
    frames = heard("c", "ua", "t", " ", "zr", "e", "d")
    (found,) = search([frames], [feature("ngram")], {"f": 1, "f_oov": -1}, beam=1)[0]
    assert found.text == "cat red"


def test_old_doubts_do_not_crowd_a_long_recording_s_beam():
    """Without merging, the beam would hold nothing but the ways to spell the first words."""
    frames = heard(*["ab", " "] * 3_000, "cehs", "ir")
    (found,) = search([frames], [TermSteps(["sr"])], {"f": 4.5}, beam=6, count=3, threshold=12.0)
    assert len(found) == 3 and found[0].text == "a " * 3_000 + "sr"
    words = timed_words(frames, found[0], 0.5)
    assert (len(words), words[-1][:3]) == (3_001, ("sr", 6_000, 6_001.5))


def test_symbols_get_their_frames_and_peaks():
    symbols, best = ["", " ", "a", "b"], [0, 2, 2, 0, 2, 1, 1, 0, 3, 0]
    chances = np.full((10, 4), 0.01)
    chances[range(10), best], chances[2] = 0.7, [0.05, 0.025, 0.9, 0.025]
    frames = Frames(np.log(chances), symbols)
    words = timed_words(frames, search([frames], beam=50)[0][0], 0.5)
    assert words == (("aa", 0.5, 2.5, pytest.approx(0.63)), ("b", 4, 4.5, pytest.approx(0.7)))


def test_a_forbidden_word_leaves_a_text():
    class Never(Repeats):
        def step(self, states, words):
            return [math.nan] * len(words), states

    assert search([heard("a", " ", "b")], [Never()], threshold=5.0)[0][0].text == "a b"

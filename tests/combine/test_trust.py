import random
from dataclasses import replace

import numpy as np
import pytest

from repass import NBest, combine_systems
from repass.combine.votes import gather_votes
from repass.data.pooling import pool
from tests.systems import garbled, sentences

TRUTH = sentences(150, 0)


def trust_of(*outputs):
    lists = {str(at): NBest.from_lists([[t] for t in lines]) for at, lines in enumerate(outputs)}
    trust = gather_votes(pool(lists)).trust_by_name
    return np.array([trust[name] for name in lists])


def independent(*rates):
    return [garbled(TRUTH, rate, seed) for seed, rate in enumerate(rates, 1)]


def test_systems_that_are_alike_in_quality_are_alike_in_trust():
    assert trust_of(*independent(0.1, 0.1, 0.1, 0.1)) == pytest.approx([1] * 4, abs=0.2)


def test_a_system_that_lacks_part_of_a_recording_is_judged_by_the_rest():
    texts = independent(0.1, 0.1, 0.1, 0.1)
    lists = {str(at): NBest.from_lists([[" ".join(own)]]) for at, own in enumerate(texts)}
    short = NBest.from_lists([[" ".join(texts[0][:90])]])
    lists["0"] = replace(short, details=[{"gaps": [[360.0, 600.0]]}])
    assert gather_votes(pool(lists)).trust_by_name["0"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("copies", [2, 3, 8])
def test_near_copies_share_one_vote(copies, noise):
    one, *rest = independent(0.15, 0.15, 0.15)
    trust = trust_of(*(garbled(one, noise, 10 + n) for n in range(copies)), *rest)
    assert 0.6 * trust[-1] < trust[:copies].sum() < 0.7 * trust[copies:].sum()


@pytest.mark.parametrize("weak", [1, 2])
def test_good_systems_are_not_taken_for_copies_beside_very_weak_ones(weak):
    trust = trust_of(*independent(0.05, 0.05, 0.05, *[0.6] * weak))
    assert trust[3:].sum() < trust[:3].min() / 2


def test_two_that_agree_beat_one_that_does_not():
    one, other = independent(0.1, 0.1)
    trust = trust_of(other, one, one)
    assert trust[1:].sum() > trust[0]


def test_a_crowd_is_judged_by_its_work_and_a_newcomer_is_usual():
    rng, rates = random.Random(0), {"sloppy": 0.6} | dict.fromkeys("abcde", 0.1)
    crews = [rng.sample(sorted(rates), 4) for _ in TRUTH]
    texts = [
        [garbled([line], rates[name], rng.random())[0] for name in crew]
        for line, crew in zip(TRUTH, crews, strict=True)
    ]
    crews[0][0] = "new"
    details = [{"system": name} for crew in crews for name in crew]
    votes = gather_votes(replace(NBest.from_lists(texts), details=details))
    trust = dict(zip(votes.systems, votes.trust, strict=True))
    assert not votes.fixed
    assert trust["sloppy"] < trust["a"] / 2 < trust["new"] < trust["a"] * 1.5


def test_a_system_that_loops_does_not_make_the_others_look_like_copies():
    *sound, looping = independent(0.1, 0.1, 0.1, 0.1)
    trust = trust_of(*([" ".join(lines[:9])] for lines in sound), [" ".join([looping[0]] * 900)])
    assert trust[-1] < trust[:-1].min() / 2


def test_whole_recordings_are_judged_as_their_segments_are():
    outputs = independent(0.05, 0.1, 0.1, 0.3)
    whole = trust_of(*([" ".join(lines)] for lines in outputs))
    assert whole == pytest.approx(trust_of(*outputs), abs=0.15)


def test_systems_whose_every_line_is_empty_do_not_vote_for_silence(caplog):
    said, blank = ["turn it off", "call my mother", "what time is it"], [""] * 3
    assert combine_systems({"a": blank, "b": blank, "c": said}) == said
    assert "Every line is empty in a, b" in caplog.text
    heard = ["", *said[1:]]
    assert combine_systems({"a": heard, "b": heard, "c": said}) == heard

"""Voting with no dev set, and what the output holds."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from repass.combine.network.method import Network
from repass.combine.votes import gather_votes, votes_with_trust
from repass.data.language import split_unspaced
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.ranking import best_texts
from repass.data.reading import read_listing
from repass.errors import RepassError


def votes_of(*systems):
    """A system is a list, or its one segment's text. All get the same trust."""
    lists = [NBest.from_lists([[each]]) if isinstance(each, str) else each for each in systems]
    named = {f"s{number}": each for number, each in enumerate(lists)}
    return votes_with_trust(pool(named), dict.fromkeys(named, 1.0), fixed=True)


def combine(*systems, **options):
    network = Network(**options)
    return network.run(network.prepare(votes_of(*systems)), None)


def timed(text, starts, confidences=None):
    details = {"starts": list(starts), "durations": [0.5] * len(starts)}
    details |= {"confidences": confidences} if confidences else {}
    return replace(NBest.from_lists([[text]]), details=[details])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["a x c d", "a b y d", "z b c d"], "a b c d"),
        (["a b uh c", "a c", "a b c"], "a b c"),
        (["a b", "", "a b"], "a b"),
        (["a b", "", ""], ""),
        (["", "a b"], "a b"),
        (["", ""], ""),
        (["We met, Ann said.", "we met , Anne said .", "We set, Ann said!"], "We met, Ann said."),
        (["今天天汽很好", "今天天气很号", "金天天气很好"], "今天天气很好"),
    ],
)
def test_the_vote(texts, expected):
    assert combine(*texts).texts == (expected,)


def test_a_trusted_system_that_is_empty_does_not_silence_the_only_other():
    votes = replace(votes_of("", "a b"), trust=np.array([1.8, 0.2]))
    assert Network().run(Network().prepare(votes), None).texts == ("a b",)


def test_trust_weighs_the_votes():
    votes = replace(votes_of("a x", "a x", "a y"), trust=np.array([0.6, 0.6, 1.8]))
    assert Network().run(Network().prepare(votes), None).texts == ("a y",)


def test_a_very_weak_system_does_not_decide_a_tie():
    common = "a b c d e f g h i j k"
    votes = votes_of(*(f"{common} {last}" for last in "xxyy"), "q r s t u v w y")
    votes = replace(votes, trust=np.array([1.25, 1.2, 1.2, 1.15, 0.2]))
    assert Network().run(Network().prepare(votes), None).texts == (f"{common} x",)


odd_texts = st.text(st.sampled_from('aB .,"(’\t\u00a0\u2028好。'), max_size=14)


@given(st.lists(odd_texts, min_size=1, max_size=3))
def test_identical_inputs_come_back(texts):
    own = NBest.from_lists([[text] for text in texts])
    assert combine(own, own, own, nbest=3).texts == tuple(texts)


@given(st.lists(odd_texts, min_size=2, max_size=4), st.booleans())
@example(["B", '""'], False)  # a path of nothing but a stray quote is written empty
def test_every_word_of_every_row_has_a_confidence(texts, reorder):
    output = combine(*texts, nbest=5, reorder=reorder)
    for text, details in zip(output.texts, output.details, strict=True):
        assert len(details["confidences"]) == len(split_unspaced(text))


def test_the_list_holds_the_best_paths_with_their_features():
    output = combine("a b c", "a b c", "a b", "a x", "a b c", nbest=9)
    assert output.texts == ("a b c", "a b", "a x c", "a x")
    assert np.exp(output.features["score"]) == pytest.approx([0.48, 0.32, 0.12, 0.08], abs=1e-4)
    assert output.features["words"].tolist() == [3, 2, 3, 2]
    unanimous, most, some = output.details[0]["confidences"]
    assert 1 > unanimous > most > some > 0.4


def test_rows_vote_by_their_share_of_the_ballot():
    texts = [["a x", "b y", "c y", "d y"]]
    assert combine(NBest.from_lists(texts, [[0, -0.1, -0.2, -0.3]])).texts == ("a y",)
    assert combine(NBest.from_lists(texts, [[0, -2, -3, -4]])).texts == ("a x",)
    assert combine(NBest.from_lists([["x"] * 9 + ["z"]]), "y", "y").texts == ("y",)


@pytest.mark.filterwarnings("error")
def test_a_broken_score_has_no_share_at_any_scale():
    votes = gather_votes(NBest.from_lists([["a", "b", "c"]], [[-1, -2, -np.inf]]))
    assert votes.shares(0.0).tolist() == [0.5, 0.5, 0]


def test_a_worker_who_agrees_elsewhere_outvotes_two_who_do_not():
    said = [
        [("ann", "a b c d"), (f"u{n}", "a b c d"), (f"v{n}", "a b c d"), (bad, f"a {bad} x y")]
        for n, bad in enumerate(["bob", "cy"] * 6)
    ]
    said.append([("bob", "e f g x"), ("cy", "e f g x"), ("ann", "e f g h")])
    nbest = NBest.from_lists([[text for _, text in each] for each in said])
    nbest = replace(nbest, details=[{"system": name} for each in said for name, _ in each])
    output = Network().run(Network().prepare(gather_votes(nbest)), None)
    assert output.texts[-1] == "e f g h"


def test_reordering_keeps_a_moved_phrase_once():
    texts = ["on monday we sat in the town hall", "we met in the town hall on monday"]
    texts += ["we met in a town hall on sunday", "on monday we met in the town hall"]
    assert combine(*texts, reorder=False).texts[0].split().count("on") == 2
    assert combine(*texts, reorder=True).texts[0].count("on monday") == 1


def test_reordering_is_for_inputs_that_differ_in_order():
    one, moved, misheard = (
        NBest.from_lists([[text]] * 10) for text in ("a b c d e .", "d e a b c .", "a b x e .")
    )
    assert Network().prepare(votes_of(one, moved)).reordered
    assert not Network().prepare(votes_of(one, misheard)).reordered


def test_stated_confidences_break_a_tie():
    sure, unsure = timed("a x", [0, 1], [0.9, 0.9]), timed("a y", [0, 1], [0.9, 0.3])
    assert combine(sure, unsure).texts == combine(unsure, sure).texts == ("a x",)


def test_words_far_apart_in_time_do_not_vote_together():
    systems = [timed("yes ok", [1, 90]), timed("yes ok", [50, 90]), timed("ok", [90])]
    assert combine(*systems).texts == ("ok",)
    assert combine("yes ok", "yes ok", "ok").texts == ("yes ok",)


def test_times_are_the_voters_mean_and_fill_in_for_words_without():
    output = combine(timed("a c, x", [1, 3, 4]), timed("a c, d", [1.2, 3, 4]), *["a b c, d"] * 2)
    assert output.texts == ("a b c, d",)
    assert output.details[0]["starts"] == pytest.approx([1.1, 1.6, 3, 4], abs=0.01)
    assert output.details[0]["durations"] == pytest.approx([0.5, 1.4, 0.5, 0.5], abs=0.01)


def test_a_system_on_another_clock_still_votes():
    text, starts = "a b c d e f g h", np.arange(9.0)
    late = timed(f"{text} y", starts + 600)
    output = combine(timed(f"{text} x", starts), timed(f"{text} y", starts), late)
    assert output.texts == (f"{text} y",)
    assert output.details[0]["starts"] == starts.tolist()


@pytest.mark.parametrize("with_times", [False, True])
@pytest.mark.parametrize(("kinds", "period"), [(2000, 12_000), (6, 12_000), (40, 100)])
def test_a_whole_recording(kinds, period, with_times):
    rng = random.Random(1)
    truth = [f"w{rng.randrange(kinds)}" for _ in range(period)] * (12_000 // period)
    systems = []
    for number in range(4):
        kept = [at for at in range(len(truth)) if rng.random() > 0.02]
        if number == 0 and (with_times or period == len(truth)):
            kept = kept[:2000] + kept[7000:]
        text = " ".join(truth[at] if rng.random() > 0.03 else f"x{number}" for at in kept)
        systems.append(timed(text, kept) if with_times else text)
    assert (
        Levenshtein.distance(best_texts(combine(*systems))[0].split(), truth) < 150
    )  # each has 600


def test_ctm_files_through_the_command(repass, write, tmp_path):
    """The third lacks the last recording, which NIST's rover would then leave out."""
    write("a.ctm", "r1 A 0.0 0.5 good 0.9\nr1 A 0.5 0.5 mourning 0.5\nr2 A 3.0 0.2 bye 1\n")
    write("b.ctm", "r1 A 0.0 0.5 could\nr1 A 0.6 0.4 morning\nr2 A 3.0 0.2 bye\n")
    write("c.ctm", "r1 A 0.0 0.5 good\nr1 A 0.6 0.4 morning\n")
    repass("combine", "--test", "a.ctm", "b.ctm", "c.ctm", "--method", "network", "--work", "w")
    output = read_listing(tmp_path / "w/output/test.ctm").nbest
    assert (output.ids, output.texts) == (("r1", "r2"), ("good morning", "bye"))
    assert [row["starts"] for row in output.details] == [[0.0, 0.6], [3.0]]


def test_a_fitted_vote_needs_a_dev_set():
    with pytest.raises(RepassError, match="needs a dev set"):
        combine("a", "b", vote="learned")

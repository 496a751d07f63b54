"""Formatted transcripts of recordings: compounds, unformatted stretches, times and gaps."""

import random
from dataclasses import replace

import numpy as np
import pytest

from repass.combine.network.method import Network
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.metrics.wer import Wer
from repass.tuning.dev_set import DevSet
from tests.combine.test_network import combine, timed, votes_of
from tests.combine.test_network_text import outputs


def with_row(nbest, **details):
    nbest = NBest.from_lists([[nbest]]) if isinstance(nbest, str) else nbest
    return replace(nbest, details=[{**(nbest.details or [{}])[0], **details}])


@pytest.mark.parametrize(
    ("whole", "apart"),
    [
        ("long-term", "long term"),
        ("healthcare", "health care"),
        ("we're", "we are"),
        ("COVID-19", "covid nineteen"),
        ("Q1", "Q one"),
        ("R&D", "r and d"),
        ("US", "U. S"),
        ("one-time", "one time"),
        ("team's", "team 's"),
    ],
)
def test_one_word_and_its_parts_vote_together(whole, apart):
    texts = [f"So {each} plans." for each in (whole, whole, apart, apart)]
    assert outputs(*texts) <= set(texts)
    assert combine(*["So no plans."] * 3, *texts).texts[0] in texts


def test_a_compound_is_not_followed_by_a_part_of_its_rival():
    texts = [f"So {each} hit." for each in ("COVID-19", "COVID-19", "cove 19", "Kobe 19")]
    assert outputs(*texts) <= set(texts)


def test_a_code_that_is_read_out_in_parts_is_written_whole():
    assert outputs("Take 629 now.", "Take 6 29 now.", "take six two nine now") == {"Take 629 now."}


def test_words_with_a_full_stop_between_them_are_not_one():
    texts = ["Come in. To me.", "Come in. To me.", "Come into me."]
    assert outputs(*texts) == {texts[0]}


def test_the_tags_of_unformatted_systems_lose_to_any_word():
    assert outputs("We met Ann, too.", *["we met <unk> too"] * 2) == {"We met Ann, too."}
    assert outputs("We met, too.", *["we met [noise] too"] * 2) == {"We met, too."}
    assert outputs(*["We met [noise] too."] * 3) == {"We met [noise] too."}


def test_a_sentence_begins_with_a_capital_though_its_system_forgot_it():
    texts = ["Sales fell. covid hit us. We wait.", "sales fell covid hit us we wait"]
    texts.append("sails fell covid hit us we wait")
    assert outputs(*texts) == {"Sales fell. Covid hit us. We wait."}


def test_an_uncased_word_that_replaces_a_name_gets_a_capital():
    texts = ["We left Subyaco for Rome.", *["we left subiaco for home"] * 2]
    assert outputs(*texts) == {"We left Subiaco for home."}


@pytest.mark.parametrize(
    "texts",
    [
        ["In the U.S.. We go.", "in the us we go", "in the us we go"],
        ["In plan C.. We go.", "in plan c we go", "in plan c we go"],
        ["In the U.S. We go.", *["in the us. we go."] * 2],
    ],
)
def test_no_full_stop_is_doubled(texts):
    assert ".." not in combine(*texts).texts[0]


@pytest.mark.parametrize(("pause", "marked"), [(0.0, False), (0.8, True)])
def test_one_systems_full_stop_is_enough_in_a_pause(pause, marked):
    texts = ["Well, we grew. Costs fell.", *["Well, we grew costs fell."] * 2]
    times = {"starts": [0, 1, 2, 3 + pause, 4 + pause], "durations": [1] * 5}
    assert combine(*(with_row(text, **times) for text in texts)).texts[0] == texts[not marked]


def test_a_system_in_the_other_chinese_script_still_votes_on_latin_words():
    texts = ["這個 deadline 是下週。", "这个 dead line 是 下周", "这个deadline是下周。"]
    assert all("deadline" in output for output in outputs(*texts))


def test_of_two_systems_the_formatted_one_wins_unless_it_is_unsure():
    shouted = timed("we sold plan b", range(4), [1, 1, 0.99, 1])
    for sure, expected in ((0.7, "We sold plant B."), (0.1, "We sold plan B.")):
        formatted = timed("We sold plant B.", range(4), [0.8, 0.8, sure, 0.8])
        assert combine(shouted, formatted).texts == (expected,)


def test_a_system_abstains_in_its_gaps():
    whole, cut = timed("a b c d e f", range(6)), timed("a b f", [0, 1, 5])
    assert combine(whole, cut, cut).texts == ("a b f",)
    missing = with_row(cut, gaps=[[1.5, 5]])
    output = combine(whole, missing, with_row("a b f", gaps=[[1.5, 5]]))
    assert output.texts == ("a b c d e f",)
    sure = output.details[0]["confidences"]
    assert sure[0] > sure[3]
    assert combine(whole, *[with_row(cut, gaps=[[1.5, 4]])] * 2).texts == ("a b c d f",)


@pytest.mark.parametrize("gaps", [3, [1, 2], [["a", "b"]]])
def test_gaps_that_are_no_spans_are_refused(gaps):
    with pytest.raises(RepassError, match=r"list of \[start, end\]"):
        combine("a", "a", with_row("a", gaps=gaps))


def test_estimated_times_only_fill_holes():
    text = "a b c d e f g h i j"
    rough = with_row(timed(text, np.arange(10) * 2.0 + 1.5), estimated_times=True)
    exact = timed("a b c d e f j", [0, 2, 4, 6, 8, 10, 20])
    (row,) = combine(rough, rough, exact).details
    assert row["starts"] == [0, 2, 4, 6, 8, 10, 13.5, 15.5, 17.5, 20]
    assert "estimated_times" not in row
    assert combine(rough, text, text).details[0]["estimated_times"] is True


def test_estimated_times_keep_distant_words_apart():
    early, late = (with_row(timed("yes ok", [at, 90]), estimated_times=True) for at in (1, 50))
    assert combine(early, late, timed("ok", [90])).texts == ("ok",)


def test_a_word_with_no_time_takes_its_rivals_and_none_overlap():
    (row,) = combine(timed("a x c", [0, 3, 3.2]), "a b c", "a b c").details
    assert (row["starts"], row["durations"]) == ([0, 3, 3.2], [0.5, 0.2, 0.5])


def test_the_clock_of_most_systems_is_kept():
    text, starts = "a b c d e f g h", np.arange(8.0)
    output = combine(timed(f"{text} i", np.arange(9.0) + 600), *[timed(text, starts)] * 2)
    assert output.details[0]["starts"] == starts.tolist()


def sentences(seed, count):
    rng = random.Random(seed)
    words = [f"{a}{b}x" for a in "bdfgk" for b in "aeiou"]
    return [
        f"We {' '.join(rng.sample(words, 4))}, but Ann {rng.choice(words)}." for _ in range(count)
    ]


def bare(text):
    return text.lower().replace(",", "").replace(".", "")


def test_a_stretch_that_no_system_formats_is_cased_and_punctuated():
    said = sentences(0, 60)
    patchy = " ".join([*said[:25], *map(bare, said[25:40]), *said[40:]])
    text = " ".join(said)
    assert combine(patchy, bare(text), bare(text)).texts == (text,)


def test_marks_and_spellings_are_learned_from_the_references():
    def make(seed, size):
        said = sentences(seed, size)
        wrong = [text.replace(",", "").replace(" Ann", ", ann") for text in said]
        lists = [said, wrong, wrong]
        lists[2] = [text.replace("x", "y", 1) for text in lists[2]]
        return votes_of(*(NBest.from_lists([[text] for text in own]) for own in lists)), said

    network, (votes, said) = Network(vote="learned", nbest=1), make(0, 600)
    fitted = network.fit(network.prepare(votes), DevSet([[text] for text in said], Wer()))
    votes, said = make(1, 20)
    assert not set(Network().run(network.prepare(votes), None).texts) & set(said)
    assert list(network.run(network.prepare(votes), fitted).texts) == said
    agreed = "We bax dex but, ann fox."
    assert network.run(network.prepare(votes_of(*[agreed] * 3)), fitted).texts == (agreed,)


def test_a_word_does_not_cross_a_long_silence_to_match_a_system_with_no_times():
    whole = timed("ask hi how will you use it hi Ann", [0, 1, 2, 3, 4, 5, 6, 20, 21])
    output = combine(
        "ask hi how will you use it Ann", timed("ask hi Ann", [0, 20, 21]), whole, whole
    )
    assert output.texts == ("ask hi how will you use it hi Ann",)
    assert output.details[0]["starts"] == [0, 1, 2, 3, 4, 5, 6, 20, 21]


def test_one_misplaced_time_does_not_drag_the_later_words_along():
    said = timed("a b c d e f", [0, 30, 2, 3, 4, 31])
    starts = combine(said, said).details[0]["starts"]
    assert starts[2:] == [2, 3, 4, 31] and 0 <= starts[1] <= 2

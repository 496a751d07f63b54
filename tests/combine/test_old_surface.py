from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.combine.surface import Writer
from repass.combine.words import (
    CASED,
    CLOSES,
    LEFT,
    MARK,
    OPENS,
    PAIRED,
    PAUSE,
    RIGHT,
    STOP,
    split_words,
)


def splice(texts, *spans):
    """Write spans of tokens, each given as a text's number, a start and an end."""
    words = split_words(texts)
    tokens = [words.offsets[text] + at for text, start, end in spans for at in range(start, end)]
    return Writer(words).write(tokens, [0, len(tokens)])[0]


def rewritten(texts):
    words = split_words(texts)
    return Writer(words).write(np.arange(len(words.keys)), words.offsets)


@given(st.lists(st.text("aB1 .,:()\"'-$/?我。é", max_size=20), max_size=4))
def test_a_text_is_written_as_it_was(texts):
    assert rewritten(texts) == [" ".join(text.split()) for text in texts]


def places_of(flags):
    """Where each token stands in its sentence."""
    place = "start"
    for flag in flags:
        yield place
        if flag & STOP:
            place = "start"
        elif flag & CLOSES:
            place = "either" if place == "start" else place
        elif flag & OPENS or (flag & PAUSE and flag & MARK):
            place = "start" if place == "start" else "either"
        else:
            place = "either" if flag & PAUSE else "inside"


def without_strays(tokens, names, flags):
    waiting, strays = {'"': [], "(": []}, []
    for at, token in enumerate(tokens):
        stack = waiting.get(names[token].replace(")", "("))
        if flags[token] & OPENS:
            stack.append(at)
        elif flags[token] & CLOSES and stack:
            stack.pop()
        elif flags[token] & CLOSES:
            strays.append(at)
    strays += waiting['"'] + waiting["("]
    return [t for at, t in enumerate(tokens) if not (at in strays and flags[t] & PAIRED)]


SOURCES = ['So we said: "Go, Éva." Then (so) we go!', "We go) so. Go", 'so (we "go"?']
WORDS = split_words(SOURCES)
NAMES, FLAGS = [WORDS.spelling_names[n] for n in WORDS.spellings], WORDS.flags.tolist()
PLACES = [place for own in np.split(FLAGS, WORDS.offsets[1:-1]) for place in places_of(own)]


@given(st.lists(st.integers(0, len(NAMES) - 1), max_size=30))
def test_any_tokens_are_written_as_a_plain_writer_would(tokens):
    kept, text = without_strays(tokens, NAMES, FLAGS), ""
    for at, place in enumerate(places_of(FLAGS[token] for token in kept)):
        name, flag = NAMES[kept[at]], FLAGS[kept[at]]
        if flag & CASED and place != PLACES[kept[at]]:
            lower = name.lower() if name.lower() in NAMES else name
            name = {"start": name.capitalize(), "inside": lower, "either": name}[place]
        text += " " + name if at and not (FLAGS[kept[at - 1]] & RIGHT or flag & LEFT) else name
    assert Writer(WORDS).write(tokens * 2, [0, len(tokens), 2 * len(tokens)]) == [text, text]


@given(st.sampled_from(["so", "we", "go", '"']), st.randoms(use_true_random=True))
def test_the_vote_on_a_look_equals_a_plain_count(word, rng):
    voters = rng.choices([at for at, name in enumerate(NAMES) if name.lower() == word], k=6)
    weights, tally = [rng.random() for _ in voters], Counter()
    looks = [(NAMES[at], FLAGS[at] & (LEFT | RIGHT), FLAGS[at] & (OPENS | CLOSES)) for at in voters]
    for voter, look, weight in zip(voters, looks, weights, strict=True):
        if look[2] == looks[0][2]:
            tally[look] += weight / 1000 if PLACES[voter] == "start" else weight
    winner = voters[looks.index(tally.most_common(1)[0][0])]
    assert Writer(WORDS).vote(voters, [0, 6], weights).tolist() == [winner]


def test_a_word_that_comes_to_begin_a_sentence_gets_a_capital():
    texts = ["It rains. We stay.", "It rains, so we stay."]
    assert splice(texts, (0, 0, 3), (1, 3, 7)) == "It rains. So we stay."
    assert splice([text.lower() for text in texts], (0, 0, 3), (1, 3, 7)) == "it rains. so we stay."


def test_a_word_that_no_longer_begins_one_loses_it_unless_it_is_a_name():
    texts = ["We stay.", "Ann stays.", "I stay.", "So we and I stay."]
    written = [splice(texts, (3, 0, 1), (text, 0, 3)) for text in range(3)]
    assert written == ["So we stay.", "So Ann stays.", "So I stay."]


def test_an_abbreviation_ends_no_sentence_and_takes_no_second_stop():
    texts = ["The U.S. agreed", "America said yes."]
    assert splice(texts, (0, 0, 2), (1, 1, 4)) == "The U.S. said yes."
    assert splice(texts, (1, 0, 2), (0, 0, 2), (1, 3, 4)).endswith("U.S.")


def test_spacing_follows_the_marks():
    texts = ['Say "yes," now', "Pay ($5) here"]
    assert splice(texts, (1, 0, 1), (0, 2, 4), (1, 2, 4)) == "Pay yes, $5"


def test_half_a_pair_is_dropped_unless_it_came_alone():
    texts = ['a "b c" (d)', "a b c d :)"]
    assert splice(texts, (0, 0, 3), (1, 2, 6)) == "a b c d :)"
    assert splice(texts, (1, 0, 3), (0, 4, 8)) == "a b c (d)"


@pytest.mark.parametrize("most", ["“it’s” ok", '"it\'s" ok', "„it’s“ ok"])
def test_quotes_take_the_commonest_style(most):
    assert rewritten([most, most, most, '"it\'s" ok', "“it’s” ok"]) == [most] * 5


def test_chinese_gets_no_spaces():
    assert (
        splice(["我用iPhone。", "很好用"], (0, 0, 4), (1, 0, 3), (0, 2, 3))
        == "我用iPhone。很好用iPhone"
    )


def test_case_is_voted_by_weight_and_not_by_sentence_starts():
    words = split_words(["a Bank", "a bank", "a bank", "Bank it"])
    vote = Writer(words).vote
    assert vote([1, 3, 5, 6], [0, 4], [1, 1, 1, 9]).tolist() == [3]
    assert vote([1, 3, 5], [0, 3], [3, 1, 1]).tolist() == [1]

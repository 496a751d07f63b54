"""How a learnt corrector prints its edits, and what it may do to numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.correctors.learnt.keys import differences, is_printable, sentences_of
from repass.correctors.learnt.numbers import keeps_numbers, rewordings, whole_edits
from repass.correctors.printing import Printer, case_of
from repass.correctors.sentences import Edit
from repass.data.form import Form
from repass.data.language import Language
from repass.data.nbest import NBest


def sentence(text):
    return sentences_of(NBest.from_lists([[text]]))[0][0]


@pytest.mark.parametrize(
    ("text", "words", "printed"),
    [
        ('"Fights," he said.', "flights he said", '"Flights," he said.'),
        ("Yes.  Fair code Y?", "yes fare code y", "Yes.  Fare code Y?"),
        ("To new ark, then.", "to newark then", "To Newark, then."),
        ("To Laguardia (NY).", "to la guardia ny", "To La Guardia (NY)."),
        ("Uh show fares.", "show fares", "Show fares."),
        ("Need a flight.", "i need a flight", "I need a flight."),
        ("It is $400.", "it is four hundred dollars", "It is four hundred dollars."),
        ("Pay  400 now!", "pay four hundred now", "Pay  four hundred now!"),
        ("SHOW ALL FIGHTS", "show all flights", "SHOW ALL FLIGHTS"),
        ("to new ark", "to newark", "to newark"),
        ("我门在北京。", "我 们 在 北 京", "我们在北京。"),
        # These would lose or misplace a mark, a tag or an address.
        ("It is non. Stop here.", "it is nonstop here", None),
        ("Well, uh, yes.", "well yes", None),
        ("See https://example.org now", "see it now", None),
    ],
)
def test_edits_keep_case_marks_and_spacing(text, words, printed):
    first = sentence(text)
    edits = differences(first.keys, tuple(words.split()))
    assert all(is_printable(first, edit) for edit in edits) == (printed is not None)
    if printed:
        spellings = {"newark": "Newark", "need": "need"}
        printer = Printer(first, case_of(text, Form()), Language(), spellings)
        assert printer(map(printer.spelt, edits)) == printed


@given(st.text(alphabet=" \taB1$.,'<>/{}我é", max_size=30), st.booleans())
def test_a_sentence_gives_back_its_text(text, stray):
    assert sentences_of(NBest.from_lists([[text]]), stray)[0][0].text == text


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("at eight hundred and twenty-five", "at eight twenty five", True),
        ("at eight hundred and twenty-five", "at eight and twenty-five", False),
        ("after one thousand , seven hundred", "after seventeen hundred", True),
        ("after one thousand , seven hundred", "after seven", False),
        ("at 705", "at seven oh five", True),
        ("at 705", "at 750", False),
        ("between three and five", "between thirty and five", False),
        ("the twenty-seventh", "the twenty seventh", True),
        ("under $ four hundred", "under four hundred dollars", True),
        ("under $ four hundred", "under four hundred", False),
        ("spent 14 million dollars on it", "spent 14 million on it", False),
        ("relative to q3", "relative to three", False),
        ("up 5 %", "up 5", False),
        ("up 3.5 points", "up three point five points", True),
        ("up 3.5 points", "up thirty five points", False),
        ("up 3.5 million", "up 3.5 billion", False),
        ("before tenam", "before ten a m", True),
    ],
)
def test_a_number_may_be_reworded_but_not_changed(old, new, kept):
    keys = tuple(old.split())
    [edit] = whole_edits(keys, tuple(new.split()))
    assert keeps_numbers(keys, edit) == kept


@given(st.integers(10, 999_999))
def test_every_rewording_keeps_its_number(value):
    keys = ("at", str(value), "now")
    edits = list(rewordings(keys))
    assert edits and all(keeps_numbers(keys, edit) for edit in edits)


def test_the_rewordings_have_the_usual_readings():
    found = set(rewordings(("1205",)))
    for text in ("twelve oh five", "one two zero five", "one thousand two hundred and five"):
        assert Edit(0, 1, tuple(text.split())) in found

"""The one way in which all correctors keep a text's case, marks and spacing."""

import pytest

from repass.correctors.printing import Printer, case_of
from repass.correctors.proposals import proposals_of
from repass.correctors.sentences import Edit, as_sentences
from repass.data.form import Form
from repass.data.language import Language
from repass.data.words import split_tokens


def printer(text):
    (sentence,) = as_sentences(split_tokens([text]))
    spellings = {"then": "then", "there": "there"}
    return Printer(sentence.with_marks_in_gaps(), case_of(text, Form()), Language(), spellings)


@pytest.mark.parametrize(
    ("text", "start", "end", "new", "printed"),
    [
        ("It is under one thousand.", 5, 5, "dollars", "It is under one thousand dollars."),
        ("There are two.", 0, 0, "now", "Now there are two."),
        ("It works. Uh, then we go.", 2, 3, "", "It works. Then we go."),
        ("And we, we like it.", 1, 2, "", "And we like it."),
        ("And we, we like it.", 2, 3, "", "And we like it."),
        ("We go uh\nthere now.", 2, 3, "", "We go\nthere now."),
        ("<i>Uh show it</i>", 1, 2, "", "<i>Show it</i>"),
        ("It rose 5% today.", 3, 4, "percent", "It rose 5 percent today."),
        ("It’s O Brian.", 1, 3, "O'Brien", "It’s O’Brien."),
        # Neither is a full stop lost with initials, nor doubled by them.
        ("We sell in the U.S.", 4, 5, "UK", "We sell in the UK."),
        ("In the U.S. Then we left.", 2, 3, "UK", "In the UK. Then we left."),
        ("The U.S. Army left.", 1, 2, "UK", "The UK Army left."),
        ("We sell in the yes.", 4, 5, "U.S.", "We sell in the U.S."),
        ("Is it in the yes?", 4, 5, "U.S.", "Is it in the U.S.?"),
        ("We use ya who.", 2, 4, "Yahoo!", "We use Yahoo."),
    ],
)
def test_an_edit_fits_its_place(text, start, end, new, printed):
    assert printer(text)([Edit(start, end, tuple(new.split()))]) == printed


def test_insertions_at_one_place_keep_their_order():
    edits = [Edit(1, 1, ("very",)), Edit(1, 1, ("big",))]
    assert printer("A house.")(edits) == "A very big house."


def test_a_word_of_unknown_case_takes_that_of_the_word_it_replaces():
    own = printer("Ask their Makay now.")
    assert own([own.spelt(Edit(1, 3, ("their", "mckay")))]) == "Ask their McKay now."


def test_the_proposals_are_the_best_edits_and_one_more_or_less():
    gains = {Edit(0, 1, ("x",)): 3.0, Edit(1, 2, ("y",)): 0.5, Edit(2, 3, ("z",)): -1.0}
    found = [(each.text, each.gain) for each in proposals_of(gains, printer("a b c"))]
    assert found == [("x y c", 3.5), ("x b c", 3.0), ("x y z", 2.5), ("a y c", 0.5)]

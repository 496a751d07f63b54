import pytest

from repass.errors import RepassError
from repass.text.final_mark import FinalMark


@pytest.mark.parametrize(
    ("source", "line", "corrected"),
    [
        ("你 饿 吗 ?", "are you hungry .", "are you hungry ?"),
        ("你饿吗？", "are you hungry", "are you hungry ?"),
        ("你饿吗？", "Are you hungry", "Are you hungry?"),
        ("你饿吗？", "well, hungry", "well, hungry?"),
        ("我饿了。", "Am I hungry?", "Am I hungry."),
        ("快跑！！", "run , now ,", "run , now !"),
        ("我饿了", "i am hungry .", "i am hungry"),
        ("我饿了:)", "I am hungry. :)", "I am hungry :)"),
        ("他说：“饿吗？”", 'He said, "Hungry."', 'He said, "Hungry?"'),
        ("饿吗？", "&quot; hungry . &quot;", "&quot; hungry ? &quot;"),
        ("饿吗？😀", "Hungry 😀", "Hungry? 😀"),
        ("饿吗？", "hungry ( or not )", "hungry ( or not ) ?"),
        ("在美国吗？", "In the U.S.", "In the U.S.?"),
        ("是小明。", "it is 小明", "it is 小明 ."),
        ("Hungry?", "你饿了。", "你饿了？"),
        ("Hungry?", "你饿了", "你饿了？"),
    ],
)
def test_the_translation_follows_its_source(source, line, corrected):
    assert FinalMark()([line, corrected], [source] * 2) == [corrected] * 2


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("你饿吗", "are you hungry ?"),
        ("我饿了……", "i am hungry ."),
        ("我饿了。", "i am hungry ..."),
        ("在美国。", "In the U.S."),
        ("三点五", "3.5"),
        ("", "hello ."),
        ("好。", ""),
        ("好？", "😀"),
    ],
)
def test_what_is_left_alone(source, line):
    assert FinalMark()([line], [source]) == [line]


def test_the_look_can_be_given():
    assert FinalMark(tokenized=True)(["Hungry"], ["饿？"]) == ["Hungry ?"]
    assert FinalMark(tokenized=False)(["hungry"], ["饿？"]) == ["hungry?"]


def test_unequal_counts_are_refused():
    with pytest.raises(RepassError, match="2 translations, but 1 source lines"):
        FinalMark()(["a", "b"], ["甲"])


@pytest.mark.parametrize(
    ("language", "source", "line", "corrected"),
    [
        (None, "It is mine.", "यह मेरी है", "यह मेरी है।"),
        (None, "It is mine.", "यह मेरी है।", "यह मेरी है।"),
        (None, "यह मेरी है।", "It is mine", "It is mine."),
        (None, "Yours?", "هل هذا لك.", "هل هذا لك؟"),
        (None, "It is mine.", "ของฉัน", "ของฉัน"),
        ("fr", "Yours?", "À toi", "À toi\u00a0?"),
        ("es", "Yours?", "Es tuyo.", "Es tuyo."),
        (None, "好吗？", "Click <b>Save</b>", "Click <b>Save</b>?"),
        (None, "好", "Fish &amp;", "Fish &amp;"),
    ],
)
def test_marks_are_those_of_the_language(language, source, line, corrected):
    assert FinalMark(language=language)([line], [source]) == [corrected]


def test_the_whole_text_shows_whether_it_is_tokenised():
    lines = ["hungry", "Well, I am.", "So am I."]
    assert FinalMark()(lines, ["饿？", "饿。", "饿。"])[0] == "hungry?"

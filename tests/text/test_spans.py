import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.protected import protected_spans
from repass.models.punctuation.spans import _EMOTICON_OR_NUMBER, may_hold_spans, whole_spans

WHOLE = {
    "url": [
        "https://example.org/a.b?c=1,2&d=e#f",
        "http://example.org/wiki/Set_(maths)",
        "www.example.cn",
        "example.com/x!y",
    ],
    "address": ["li.na+x@mail.example.org"],
    "number": ["3.14", "1,234,567.8", "10:30", "2031-04-05", "12.5%", "v1.2.3", "３．５", "-4"],
    "emoticon": [
        *[":)", ":-(", ";-P", ":D", "<3", "^_^", "T_T", ">.<", "=^_^=", "-.-", "?_?", "^^"],
        *["\\(^o^)/", "O(∩_∩)O", "(^.^)", "👩🏽‍🔬", "🇸🇬", "❤️", "1️⃣"],
    ],
}


def spans(line):
    return [(kind, line[start:end]) for start, end, kind in whole_spans(line)]


@pytest.mark.parametrize(("kind", "span"), [(k, s) for k, some in WHOLE.items() for s in some])
def test_a_span_is_found_without_the_marks_around_it(kind, span):
    for before, after in [("请看", "再说"), ("看，", "。"), ("see ", ", then"), ("", "")]:
        assert spans(before + span + after) == [(kind, span)]


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("(see http://example.org/a).", ["http://example.org/a"]),
        ("https://example.org/wiki/熊猫，好看", ["https://example.org/wiki/熊猫"]),
        ("www.example.cn,好", ["www.example.cn"]),
        ("http://me@host:81?a=b,好", ["http://me@host:81?a=b"]),
        ("3天-5天", ["3", "5"]),
        ("2030,2031", ["2030", "2031"]),
        ("x<3.5 or .5", ["3.5", ".5"]),
        ("如下:(一)吃饭", []),
        ("Note:Please (really) stop.come", []),
    ],
)
def test_where_spans_end(line, found):
    assert [text for _, text in spans(line)] == found


@given(st.lists(st.sampled_from([*"好，。?!' .oOT,", "www", "com", "a"])).map("".join))
def test_the_quick_test_misses_no_span(line):
    found = protected_spans(line) or _EMOTICON_OR_NUMBER.search(line)
    assert may_hold_spans(line) or not found

import pytest

from repass.data.protected import protected_spans, split_protected, tag_side

SPANS = {
    "placeholder": [
        "%s", "%1$s", "%.2f", "%(count)d", "%@", "%lld", "%1", "%USER%", "$1", "$name", "${name}",
        "{0}", "{name}", "{{ user.name }}", "%{count}", "{!$User.Id}", r"\n", r"\u003c",
        "{n, plural, one {# file} other {{who} has # files}}",
    ],
    "tag": [
        "<b>", "</b>", "<br/>", "<br />", '<g id="1">', "<a href='x y' hidden>", "<0>", "<unk>",
        "<!-- a note -->", "[noise]", "[/b]", "[捂脸]", "<xliff:g id=n>",
    ],
    "entity": ["&amp;", "&#39;", "&#x27;", "&nbsp;"],
    "url": [
        "https://example.com/a?b=1&c=2#d", "www.example.de", "example.cn/a", "ftp://host/",
        "https://ru.wikipedia.org/wiki/Мир_(значения)",
    ],
    "address": ["anna.b+news@example.co.uk", "10.0.0.1:8080"],
    "mention": ["@anna", "@anna_b.c", "@józef", "#MeToo", "#URL1#"],
    "emoticon": [":)", ";-)", ":thumbs_up:"],
}  # fmt: skip


@pytest.mark.parametrize(("kind", "span"), [(k, s) for k, spans in SPANS.items() for s in spans])
def test_a_span_is_found_whole(kind, span):
    for before, after in (("", ""), ("See ", ", then go."), ("See ", ".")):
        text = before + span + after
        assert split_protected(text) == [before, span, after]
        assert protected_spans(text)[0].kind == kind


@pytest.mark.parametrize("span", ["https://example.com/a", "{name}", "%d", "a@b.cn", "@anna"])
def test_a_span_ends_where_an_unspaced_script_begins(span):
    assert split_protected(f"请看{span}的内容。") == ["请看", span, "的内容。"]


@pytest.mark.parametrize(
    "text",
    [
        "100% sure, 50%off and %50 of it",
        "It costs $3 million, $1.50, $25 or US$5.",
        "a < b and c > d",
        "AT&T; R & D",
        "sub@@ word and play ##ing",
        "Note: see [1] (or not).",
        "The end.Come in",
        "{" * 5000,
    ],
)
def test_ordinary_text_is_not_protected(text):
    assert split_protected(text) == [text]


def test_a_host_has_no_comma():
    assert split_protected("www.example.cn,ok") == ["", "www.example.cn", ",ok"]


def test_tags_pair_by_name():
    assert tag_side('<G id="1">') == ("<g", False)
    assert tag_side("</g>") == ("<g", True)
    assert tag_side("[/b]") == ("[b", True)
    assert tag_side("<br/>") is tag_side("{name}") is tag_side("<3") is None

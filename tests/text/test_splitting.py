import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repass.errors import RepassError
from repass.text.splitting import Split, merge_sentences, split_sentences

PIECES = [*"好天aB1.。?！…“”\"'() \t\u3000\u2028😀,", "Mr.", ":)", "www.a.cn", ". "]


@pytest.mark.parametrize(
    "marked",
    [
        "下雨了。|带伞了吗？！|快回来",
        "下雨了.|带伞了吗?|OK!|好",
        "下雨 了 。| 带 伞 了 吗 ?",
        "涨了3.5%。|见http://example.org/a.b?c=1。|好",
        "我想想……还是算了。。。再说吧...好吗……？|好",
        "她说：“下雨了。带伞吧。”|我没理她。",
        "“下雨了！”她说。|“是吗？”|“是。”",
        "那句“别走！”让我难过。|《谁来了？》很好看。",
        "他（是吗？不是。）走了。|好",
        "他说“下雨了。|带伞吧。",
        "下雨了！😀 :)| 带伞吧。😀",
        "？！好的。",
        "It rained.| Did it?!|  Yes.",
        "Mr. Li paid $3.50 at 5 p.m. on Jan. 3.| J. K. Wu did not.",
        "We left the U.S.| They joined the U.S. Navy, e.g. Ann.",
        '"Stop. Now!" she said.| "Why?"| He left.',
        "He said 'Go. Now.'| The boys' dog didn't.| It's odd.",
        "Well... Maybe . . . Not in notes.txt or on example.com.| Fine",
        "1. Boil it.| 2. Add 5 oz. of rice.",
        'it rained .| mr. li didn \'t mind .| " why ? " she said .',
        "it rained.| we left",
    ],
)
def test_sentence_ends(marked):
    parts = tuple(part.strip() for part in marked.split("|"))
    assert split_sentences(marked.replace("|", "")).parts == parts


def test_the_white_space_is_kept():
    assert split_sentences(" 好。\u3000\t行。走 ") == Split(
        ("好。", "行。", "走"), (" ", "\u3000\t", "", " ")
    )
    assert split_sentences("") == Split(("",), ("", ""))
    assert split_sentences("  ") == Split(("",), ("  ", ""))


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from(PIECES), min_size=8).map("".join))
def test_merging_is_the_exact_inverse(line):
    split = split_sentences(line)
    assert merge_sentences(split.parts, split) == line
    assert not "".join(split.spaces).strip()
    assert all(part and part == part.strip() for part in split.parts) or not line.strip()


@pytest.mark.parametrize(
    ("parts", "merged"),
    [
        (["Rain.", "Go!", "OK"], "Rain. Go! OK"),
        (["see 小明 .", "小红 too .", "ok"], "see 小明 . 小红 too . ok"),
        (["下雨。", "走吧?", "好"], "下雨。走吧?好"),
        (["下雨 。", "走 吧 ?", "好"], "下雨 。 走 吧 ? 好"),
        (["Rain.", "", "OK"], "Rain. OK"),
        (["", "", ""], ""),
    ],
)
def test_changed_parts_are_joined_as_their_script_needs(parts, merged):
    assert merge_sentences(parts, split_sentences("雨。走！行")) == merged


def test_a_lost_part_is_refused():
    with pytest.raises(RepassError, match="1 parts to merge, but the line was split into 2"):
        merge_sentences(["a"], split_sentences("雨。走"))


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        (None, ["यह मेरी है।", "वह तेरी है।"]),
        (None, ["كيف حالك؟", "أنا بخير."]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("de", ["Am 3. Mai kam z. B. Prof. Ott.", "Er ging."]),
        (None, ["<b>One. Two.</b>", 'See <a title="No. Yes">it</a>.', "{n, plural, other {A. B}}"]),
    ],
)
def test_other_languages_and_markup(language, parts):
    assert list(split_sentences(" ".join(parts), language).parts) == parts

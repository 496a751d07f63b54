"""Select and MEMT print what the systems wrote, and keep what they agree on."""

import random
import re

import pytest

from repass import combine_systems
from repass.data.files import read_lines
from tests.combine.test_memt import combined, votes_of

BOTH = ["select", "memt"]


def best(method, *texts):
    return combine_systems({f"s{n}": [text] for n, text in enumerate(texts)}, method=method)[0]


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize("unit", ["{user}", "%1$s", "https://a.example/b", "@ben", "<b>ben</b>"])
def test_a_protected_unit_is_neither_split_nor_recased(method, unit):
    texts = ["{} liked Ada's old post.", "{} likes Ada's new post.", "Now {} liked Ada's new post."]
    assert unit in best(method, *(text.format(unit) for text in texts))


@pytest.mark.parametrize("method", BOTH)
def test_a_figure_is_compared_by_value_and_printed_whole(method):
    sums = ["$5 million", "$5,000,000", "five million dollars"]
    texts = [f"The bridge cost {each} to build." for each in sums]
    assert best(method, *texts) in texts


def test_memt_lists_nothing_that_loses_or_repeats_an_agreed_figure():
    texts = ["in 1999 we moved here", "we moved here in 1999", "we moved in 1999 to here"]
    nbest = combined(votes_of(**{f"s{n}": [text] for n, text in enumerate(texts)}))
    assert len(nbest.texts) > 3
    assert {text.count("1999") for text in nbest.texts} == {1}


@pytest.mark.parametrize("method", BOTH)
def test_spaces_and_an_open_quote_that_all_have_are_kept(method):
    texts = [
        "Il dit\u00a0: «\u00a0Je pars ce soir ",
        "Elle dit\u00a0: «\u00a0Je pars ce matin ",
        "Il dit\u00a0: «\u00a0Je rentre ce matin ",
    ]
    output = best(method, *texts)
    assert "dit\u00a0: «\u00a0Je" in output
    assert output.endswith(" ")


@pytest.mark.parametrize("method", BOTH)
def test_systems_that_write_no_case_or_marks_do_not_vote_on_them(method):
    written = "Good morning, Ben. The ship left Oslo on time. Is that clear?"
    bare = "good morning ben the ship left oslo on time is that clear"
    assert best(method, bare, written, bare.replace("ship", "sheep")) == written


def test_memt_adds_no_spaces_to_chinese_and_keeps_to_one_script():
    texts = [
        "他們昨天去了圖書館看報。",
        "他们 昨天 去 了 图书馆 看书 。",
        "他们今天去了图书馆看书。",
    ]
    assert best("memt", *texts) == "他们昨天去了图书馆看书。"


def test_memt_spaces_a_word_as_most_systems_do():
    texts = ['He read "Emma"twice last May.', 'He read "Emma" twice last June.']
    assert '"Emma" twice' in best("memt", *texts, 'She read "Emma" twice last May.')


def test_select_prints_a_systems_own_entities():
    texts = ["Salt &amp; pepper, please.", "Salt &amp; pepper, thanks.", "Sugar & pepper, please."]
    assert best("select", *texts) == texts[0]


def perturbed(line, rng):
    """Words and tags are dropped and swapped, so that some copies have broken tags."""
    pieces = [p for p in re.findall(r"<[^>]*>|[^<\s]{1,9}\s*|\s+", line) if rng.random() > 0.06]
    if len(pieces) > 1 and rng.random() < 0.5:
        at = rng.randrange(len(pieces) - 1)
        pieces[at : at + 2] = pieces[at + 1], pieces[at]
    return "".join(pieces)


def nests(text):
    stack = []
    for closes, name in re.findall(r"<(/?)(\w+)>", text):
        if not closes:
            stack.append(name)
        elif not stack or stack.pop() != name:
            return False
    return not stack


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize("pair", ["enfr", "enja", "enzh"])
def test_no_tag_is_broken_in_real_localised_strings(data, method, pair):
    lines = [
        line for line in read_lines(data / f"xml-localisation/{pair}/ref.A.txt.gz") if "<" in line
    ]
    rng, lines = random.Random(0), lines[:80]
    systems = {f"s{n}": [perturbed(line, rng) for line in lines] for n in range(3)}
    output = combine_systems({**systems, "ref": lines}, method=method)
    assert [text for text in output if not nests(text)] == []

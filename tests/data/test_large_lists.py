"""The compiled Moses reader against the plain one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.files import first_lines, split_lines
from repass.data.formats.moses import Moses
from repass.data.formats.moses_scan import scan
from repass.data.formats.shared.part import Part
from repass.errors import RepassError

NUMBERS = (
    st.floats().map(repr)
    | st.floats(-99, 99).map("{:.6g}".format)
    | st.sampled_from(["-0", "5.", ".5", "+1"])
)
WORDS = st.lists(st.sampled_from(["a", "猫", "|", "&amp;", "&apos;s"]), min_size=1, max_size=3)
LINES = st.lists(
    st.tuples(st.integers(0, 4), WORDS, NUMBERS, NUMBERS, NUMBERS), min_size=1, max_size=5
)


def content(listing):
    nbest = listing.nbest
    columns = {name: list(map(repr, column.tolist())) for name, column in nbest.features.items()}
    links = nbest.links and nbest.links.lines()
    return nbest.texts, nbest.offsets.tolist(), columns, links, listing.absent, listing.notes


@given(lines=LINES, tail=st.sampled_from(["", " ||| 0-0 ", "||| 0=0 ||| 12-0", " ||| 0-1=0"]))
def test_it_reads_the_same(lines, tail):
    text = "".join(
        f"{n} ||| {' '.join(words)}  ||| LM0= {a}\td: 1 {b} ||| {total}{tail}\n"
        for n, words, a, b, total in lines
    )
    quick = Moses().read_large(text.encode(), first_lines(text), "list", Part(split_lines(text)))
    assert content(quick) == content(Moses().read(split_lines(text), "list"))


@given(st.lists(st.text("a猫 \t\v\f\xa0", max_size=8), min_size=1, max_size=4))
def test_it_trims_texts_and_counts_words_as_python_does(texts):
    found = scan("".join(f"0 ||| {t} ||| F= 1 ||| 1\n" for t in texts).encode(), ["F=", "1"], None)
    assert found.texts == [text.strip(" \t") for text in texts]
    assert found.words.tolist() == [len(text.encode().split()) for text in texts]


GOOD = "0 ||| a ||| LM0= -1 ||| -4 ||| 0-0\n"


@pytest.mark.parametrize(
    "line",
    [
        "1 ||| a ||| LM1= -1 ||| -4 ||| 0-0\n",
        "1 ||| a ||| LM0= -1 WT_a= 1 ||| -4 ||| 0-0\n",
        "1 ||| a ||| LM0= ||| -4 ||| 0-0\n",
        "1 ||| a ||| LM0= 1_0 ||| -4 ||| 0-0\n",
        "1 ||| a ||| LM0= 1x ||| -4 ||| 0-0\n",
        "1 ||| a ||| LM0= -1 ||| -4\n",
        "1 ||| a ||| LM0= -1 ||| -4 ||| 0-\n",
        "1 ||| a |\n",
        "\n",
        GOOD[:-1],
    ],
)
def test_it_gives_up_at_anything_unusual(line):
    assert Moses().read_large((GOOD + line).encode(), [GOOD[:-1]], "list", Part()) is None


def test_a_large_file_takes_that_way_and_still_names_a_faulty_line(read, monkeypatch):
    monkeypatch.setattr("repass.data.streaming.parts.LARGE", 10)
    with pytest.raises(RepassError, match="list:2: the total 'x'"):
        read(GOOD + GOOD.replace("-4", "x"))
    assert read(("\ufeff" + GOOD).encode("utf-16-le")).nbest.texts == ("a",)
    monkeypatch.delattr(Moses, "read")
    assert read(GOOD.replace("\n", "\r\n")).nbest.links.lines() == ["0-0"]

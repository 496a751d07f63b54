import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.alignment import parse_links
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.reading import read_listing, write_listing
from repass.data.references import group, markup, parse_markup
from repass.data.sparse import Sparse

PIECES = ["a", "猫", '"', "'", ",", ";", "=", "-", "1", "(x)", "id", "\u2028", "nan"]


def texts(*more):
    return st.lists(st.sampled_from([*PIECES, " ", *more]), max_size=5).map(
        lambda p: "".join(p).strip(" ")
    )


def back(listing, format, named=False):
    with tempfile.TemporaryDirectory() as folder:
        write_listing(listing, Path(folder, "list"), format)
        return read_listing(Path(folder, "list"), format if named else None)


CELLS = texts("\t", "\n", "\ra")
ROW = st.tuples(CELLS, st.floats(-1e20, 1e20))
SEGMENT = st.tuples(st.lists(ROW, min_size=1, max_size=3), CELLS, CELLS)


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl"])
@given(segments=st.lists(SEGMENT, min_size=1, max_size=3))
def test_lists(format, segments):
    groups, source, references = zip(*segments, strict=True)
    nbest = NBest.from_lists([[text for text, _ in rows] for rows in groups], source=source)
    numbers = [number for rows in groups for _, number in rows]
    names = ["score", "rank", "lm_cost", "start", "id", "=x", "a,b"]
    nbest = replace(
        nbest.with_features(dict.fromkeys(names, numbers)),
        ids=[f"00{at}" for at in range(len(nbest))],
        details=[{"system": "-s"}] * len(numbers),
        sparse=Sparse.from_rows([{"w_'": 0.5}] * len(numbers)),
        links=parse_links(["0-1"] * len(numbers), ""),
    )
    listing = back(Listing(nbest, [[text] for text in references]), format)
    assert listing.format == format
    assert [own[0] for own in listing.references] == list(references)
    for part in ("ids", "texts", "source", "details"):
        assert getattr(listing.nbest, part) == getattr(nbest, part)
    assert {n: c.tolist() for n, c in listing.nbest.features.items()} == dict.fromkeys(
        names, numbers
    )
    assert (listing.nbest.sparse[0], listing.nbest.links.lines()[0]) == ({"w_'": 0.5}, "0-1")


@pytest.mark.parametrize("format", ["text", "kaldi", "trn"])
@given(lines=st.lists(texts("{", "@"), min_size=1, max_size=4))
def test_chosen_texts(format, lines):
    lines = [f"a{line}" if line.startswith(";;") else line for line in lines]
    nbest = NBest.from_lists([[line, "worse"] for line in lines])
    nbest = replace(nbest, form=replace(nbest.form, subwords=None))
    if format != "text":
        nbest = replace(nbest, ids=[f"u-{at}" for at in range(len(lines))])
    found = back(Listing(nbest), format, named=True).nbest
    assert (found.ids, list(found.texts)) == (nbest.ids, lines)


MARKUP = st.recursive(
    st.sampled_from(["a", "b c", "(d)"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map(" ".join)
        | st.lists(inner | st.just("@"), min_size=2, max_size=3).map(
            lambda o: f"{{ {' / '.join(o)} }}"
        )
    ),
    max_leaves=6,
)


@given(text=MARKUP)
def test_references_keep_their_alternatives(text):
    references = [group([parse_markup(text), ("(plain)",)])]
    assert markup(parse_markup(text)) == text
    found = back(Listing(NBest.from_lists([["a"]]), references), "jsonl").references
    assert found == references or list(found[0]) == list(references[0]) == [text, "(plain)"]

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.alignment import parse_links
from repass.data.form import Form
from repass.data.tokens import number_words
from repass.errors import RepassError
from repass.models.nnjm.affiliation import affiliate
from repass.models.nnjm.layout import Layout
from repass.models.parallel import ParallelText
from repass.models.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("links", "rule", "expected"),
    [
        ("1-0 9-4", "interpolated", [1, 3, 5, 7, 9]),  # Equation 1
        ("1-0 9-4", "right", [1, 1, 9, 9, 9]),
        ("0-0 1-0 8-0 2-1 3-1 3-1 6-2 5-4", "interpolated", [3, 2, 6, 5, 5]),
        ("0-0 1-0 8-0 2-1 3-1 3-1 6-2 5-4", "right", [1, 2, 6, 5, 5]),
        ("5-2", "interpolated", [1, 3, 5, 7, 9]),
        ("5-2", "right", [5, 5, 5, 5, 5]),
        ("", "interpolated", [1, 3, 5, 7, 9]),
        ("", "right", [1, 3, 5, 7, 9]),
    ],
)
def test_affiliations_of_five_words_in_a_source_of_eleven(links, rule, expected):
    found = affiliate(parse_links([links], "-"), np.array([11]), np.array([5]), rule)
    assert found.tolist() == [*expected, 10]


def slow_affiliation(links, n, m, j, rule):
    own = {t: sorted({s for s, other in links if other == t}) for _, t in links}
    if rule == "right" and own and j < m:
        nearest = own[min(own, key=lambda t: (abs(t - j), -t))]
        return nearest[(len(nearest) - 1) // 2]
    means = {-1: -1, m: n} | {t: Fraction(sum(found), len(found)) for t, found in own.items()}
    point = means.get(j)
    if point is None:
        left, right = max(t for t in means if t < j), min(t for t in means if t > j)
        point = means[left] + (means[right] - means[left]) * Fraction(j - left, right - left)
    return max(0, min(n - 1, math.ceil(point - Fraction(1, 2))))


@st.composite
def linked_pairs(draw):
    n, m = draw(st.integers(0, 9)), draw(st.integers(0, 9))
    cells = [(s, t) for s in range(n) for t in range(m)]
    return draw(st.lists(st.sampled_from(cells), max_size=8)) if cells else [], n, m


@given(st.lists(linked_pairs(), min_size=1, max_size=4), st.sampled_from(["interpolated", "right"]))
def test_affiliation_matches_a_slow_twin(pairs, rule):
    links = parse_links([" ".join(f"{s}-{t}" for s, t in pair[0]) for pair in pairs], "-")
    lengths = np.array([pair[1:] for pair in pairs]).T
    expected = [slow_affiliation(*pair, j, rule) for pair in pairs for j in range(pair[2] + 1)]
    assert affiliate(links, *lengths, rule).tolist() == expected


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (
            Layout(window=3),
            ["x | . . y . b c .", "y | . x . . . a b", ". | x y . . b c .", ". | . . . . . d ."],
        ),
        (
            Layout(context="left", order=3, window=1),
            ["x | . . c", "y | . x a", ". | x y c", ". | . . d"],
        ),
        (
            Layout("target-to-source", affiliation="right", order=3, window=3),
            [
                *["a | . b x y .", "b | a c . x y", "c | b . . x y", ". | c . x y ."],
                *["d | . . . . .", ". | d . . . ."],
            ],
        ),
    ],
)
def test_contexts(layout, expected):
    sides = number_words(["a b c", "d"]), number_words(["x y", ""])
    vocabulary, spelling = Vocabulary("abcdxy"), ".?abcdxy"
    text = ParallelText(*sides, Form(), Form(), parse_links(["2-0 0-1", ""], "-"))
    contexts, words, _ = layout.windows(text, vocabulary, vocabulary)
    found = [
        " ".join([spelling[word], "|", *(spelling[other] for other in context)])
        for word, context in zip(words, contexts, strict=True)
    ]
    assert found == expected


@pytest.mark.parametrize("options", [{"window": 4}, {"window": -1}, {"order": 4}, {"order": 1}])
def test_lopsided_layouts_are_refused(options):
    with pytest.raises(RepassError, match=next(iter(options))):
        Layout(**options)

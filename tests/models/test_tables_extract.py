"""Extraction, against the definitions written out plainly."""

import gzip
from collections import Counter
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.files import read_lines
from repass.errors import RepassError
from repass.models.aligner.train import train_aligner
from repass.models.tables.extract import extract_pairs, read_pairs, tally
from repass.models.tables.phrases import SentencePair

SOURCE, TARGET = [*"abcdefg"], [*"TUVWXY"]
alignments = st.sets(st.tuples(st.integers(0, 6), st.integers(0, 5)), max_size=6)


def consistent(links, longest):
    sides = [
        [range(*ends) for ends in combinations(range(len(words) + 1), 2)]
        for words in (SOURCE, TARGET)
    ]
    return [
        (ss, ts)
        for ss, ts in product(*sides)
        if max(len(ss), len(ts)) <= longest
        and any(s in ss for s, _ in links)
        and all((s in ss) == (t in ts) for s, t in links)
    ]


@given(alignments, st.integers(1, 7))
def test_spans_are_those_that_no_link_leaves(links, longest):
    wanted = [(s.start, s.stop, t.start, t.stop) for s, t in consistent(links, longest)]
    assert sorted(SentencePair(SOURCE, TARGET, list(links)).spans(longest)) == sorted(wanted)


def spelt(words, span, holes):
    starts = {hole.start for hole in holes}
    kept = [at for at in span if at in starts or not any(at in hole for hole in holes)]
    return " ".join(["[X][X]" if at in starts else words[at] for at in kept] + ["[X]"])


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(0, 5)), min_size=4, max_size=6))
def test_rules_are_phrase_pairs_with_up_to_two_holes(links):
    pairs, wanted = consistent(links, 7), Counter()
    for ss, ts in pairs:
        inner = [(s, t) for s, t in pairs if len(s) > 1 and {*s} <= {*ss} and {*t} <= {*ts}]
        apart = [
            (a, b)
            for a, b in product(inner, repeat=2)
            if a[0].stop < b[0].start and not {*a[1]} & {*b[1]}
        ]
        rules = [
            (spelt(SOURCE, ss, [s for s, _ in holes]), spelt(TARGET, ts, [t for _, t in holes]))
            for holes in [(), *((hole,) for hole in inner), *apart]
            if any(s in ss and not any(s in hole for hole, _ in holes) for s, _ in links)
        ]
        rules = [rule for rule in rules if rule[0].count(" ") <= 5]
        for rule in rules:
            wanted[rule] += 1 / len(rules)
    found = Counter()
    for (source, target, _), count in SentencePair(SOURCE, TARGET, list(links)).rules(7).items():
        found[source, target] += count
    assert dict(found) == pytest.approx(dict(wanted))


def test_a_rule_keeps_the_order_of_its_holes():
    links = [(0, 3), (1, 4), (2, 2), (3, 0), (4, 1)]
    rules = SentencePair(["a", "b", "de", "c", "d"], ["C", "D", "of", "A", "B"], links).rules(10)
    assert ("[X][X] de [X][X] [X]", "[X][X] of [X][X] [X]", "2-0 1-1 0-2") in rules


def test_several_alignments_count_together_and_empty_sides_give_nothing(write, tmp_path):
    source, target = write("f", "a b\n\nc\u2028d\n"), write("e", "A B\nx\nC\n")
    align = write("one", "0-0 1-1\n\n0-0\n"), write("other", "0-0 0-1 1-1\n\n\n")
    extract_pairs(source, target, align=align, output=tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode().split("\n") == [
        "a ||| A ||| 0-0",
        "a b ||| A B ||| 0-0 1-1",
        "b ||| B ||| 0-0",
        "a b ||| A B ||| 0-0 0-1 1-1",
        "c\u2028d ||| C ||| 0-0",
        "",
    ]
    assert tally(read_pairs(tmp_path / "out.gz", False), False)["a b", "A B", ""] == 2


def test_our_aligner_gives_the_links(write, tmp_path, caplog):
    sentences = [" ".join(words) for words in combinations(["ka", "ko", "ku", "mi", "mo"], 3)] * 5
    source = write("f", "\n".join(sentences))
    target = write("e", "\n".join(sentences).replace("k", "g").replace("m", "n"))
    model, output = tmp_path / "aligner", tmp_path / "out"
    train_aligner(target, source=source, output=model)

    dev = write("dev.f", "ka mi\n"), write("dev.e", "Ga ni\n")
    extract_pairs(*dev, aligner=model, max_length=1, output=output)
    assert read_lines(output) == ["ka ||| Ga ||| 0-0", "mi ||| ni ||| 0-0"]
    assert not caplog.text
    extract_pairs(*dev[::-1], aligner=model, output=output)
    assert "Are the sides swapped?" in caplog.text
    extract_pairs(source, target, max_length=1, output=output)
    assert len(set(read_lines(output))) == 5
    assert "aligned by itself" in caplog.text


@pytest.mark.parametrize(
    ("source", "links", "options", "message"),
    [
        ("a\nb ||| c\n", "0-0\n0-0\n", {}, r"f:2: '\|\|\|' would be read as part"),
        ("a\n[noise] b\n", "0-0\n0-0\n", {"hierarchical": True}, r"f:2: '\[noise\]'"),
        ("a\nb\n", "0-0\n1-0\n", {}, "links:2: link 1-0 is out of range"),
        ("a\nb\n", "0-0\n", {}, "links: 1 lines, but"),
        ("a\nb\n", "0-0\n0-0\n", {"max_length": 0}, "1 or more"),
    ],
)
def test_bad_text_is_refused(write, tmp_path, source, links, options, message):
    files = write("f", source), write("e", "A\nB\n")
    with pytest.raises(RepassError, match=message):
        extract_pairs(*files, align=(write("links", links),), output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()

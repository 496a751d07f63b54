"""The models of word links, against worked examples and plain twins."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.alignment import parse_links
from repass.data.files import read_lines, write_lines
from repass.data.form import Form
from repass.data.tokens import number_words
from repass.errors import RepassError
from repass.models.linked.cepts import find_cepts
from repass.models.linked.frequent import FrequentWords, train_sparse_words
from repass.models.linked.lexical import LexicalModel, train_lexical
from repass.models.linked.operations import FIELD, WORD, find_operations
from repass.models.linked.orientation import distortion, orientations
from repass.models.linked.osm import OperationModel, train_osm
from repass.models.linked.reordering import ReorderingModel, train_reordering
from repass.models.modelfile import load_model, save_model
from repass.models.ngram.estimate import estimate_ngram
from repass.models.parallel import ParallelText


def parallel(*pairs):
    """From (source, target, links) lines."""
    source, target, links = zip(*pairs, strict=True)
    sides = number_words(source), number_words(target)
    return ParallelText(*sides, Form(), Form(), parse_links(links, "links"))


def spelt(operations):
    tokens = operations.sequences
    words = [word.replace(FIELD, ":").replace(WORD, "+") for word in tokens.words]
    rows = np.split(tokens.ids, tokens.offsets[1:-1])
    return [" ".join(words[word] for word in row) for row in rows]


@pytest.fixture
def trained(tmp_path):
    def train(trainer, pairs, **options):
        source, target, align, model = (tmp_path / name for name in ("f", "e", "links", "model"))
        for path, lines in zip((source, target, align), zip(*pairs, strict=True), strict=True):
            write_lines(path, lines)
        trainer(target, source=source, align=align, output=model, **options)
        return model

    return train


@st.composite
def linked_pairs(draw):
    """Either side may be empty, and links may repeat, cross, or be many to many."""
    source, target = (draw(st.lists(st.sampled_from(s), max_size=9)) for s in ("abc", "xyz"))
    links = []
    if source and target:
        order = draw(st.permutations(range(len(source))))
        cells = [(s, t) for s in range(len(source)) for t in range(len(target))]
        links = [(s, t) for t, s in enumerate(order[: len(target)]) if draw(st.integers(0, 4))]
        links += draw(st.lists(st.sampled_from(cells), max_size=3))
    return " ".join(source), " ".join(target), " ".join(f"{s}-{t}" for s, t in links)


CORPORA = st.lists(linked_pairs(), min_size=1, max_size=6)


def links_of(line):
    return {tuple(map(int, link.split("-"))) for link in line.split()}


def plain_cepts(line):
    cepts = []
    for s, t in links_of(line):
        joined = [cept for cept in cepts if s in cept[0] or t in cept[1]]
        cepts = [cept for cept in cepts if cept not in joined]
        cepts.append(({s}.union(*(c[0] for c in joined)), {t}.union(*(c[1] for c in joined))))
    return sorted(((sorted(f), sorted(e)) for f, e in cepts), key=lambda cept: cept[1])


class PlainOperations:
    def __init__(self, source, target, line):
        self.source, target, cepts = source.split(), target.split(), plain_cepts(line)
        self.unlinked = set(range(len(self.source))) - {s for s, _ in links_of(line)}
        self.said, self.counts, self.done, self.gaps, self.at = [], [0, 0, 0, 0], set(), set(), 0
        self.delete()
        for t, word in enumerate(target):
            if not any(t in e for _, e in cepts):
                self.said.append(f"target-only:{word}")
            for f, e in (cept for cept in cepts if cept[1][0] == t):
                sides = "+".join(self.source[s] for s in f), "+".join(target[t] for t in e)
                for s in f:
                    self.visit(s, "generate:{}:{}".format(*sides) if s == f[0] else "continue")

    def delete(self):
        if self.at in self.unlinked - self.done:
            self.counts[3] += 1
            self.visit(self.at, f"source-only:{self.source[self.at]}")

    def gap(self):
        self.said.append("gap")
        self.gaps.add(self.at)

    def visit(self, word, operation):
        before, frontier = len(self.said), max(self.done, default=-1) + 1
        if word != self.at and self.at < frontier:
            if self.at not in self.done:
                self.gap()
            if word > self.at:
                self.said.append("forward")
                self.at = frontier
        if word < self.at:
            self.at = max(gap for gap in self.gaps if gap <= word)
            self.said.append(f"back:{sum(gap >= self.at for gap in self.gaps)}")
            self.gaps.remove(self.at)
        if word > self.at:
            self.gap()
        self.counts[0] += "gap" in self.said[before:]
        self.counts[1] += len(self.gaps)
        if operation != "continue":
            self.counts[2] += word - min(set(range(word + 1)) - self.done)
        self.said.append(operation)
        self.done.add(word)
        self.at = word + 1
        self.delete()


def plain_orientations(line):
    """By trying every block, on the linked source words alone."""
    linked = sorted({s for s, _ in links_of(line)})
    spans = [[linked.index(s) for s in f] for f, _ in plain_cepts(line)]

    def adjacent(earlier, later):
        if max(earlier) + 1 == min(later):
            return "M"
        return "S" if max(later) + 1 == min(earlier) else None

    def whole(runs):
        blocks = [[s for span in run for s in span] for run in runs]
        return [block for block in blocks if len(block) == max(block) - min(block) + 1]

    found = []
    for at, own in enumerate(spans):
        before = spans[at - 1] if at else [-1]
        after = spans[at + 1] if at + 1 < len(spans) else [len(linked)]
        previous = adjacent(before, own) or ("A" if min(before) < min(own) else "B")
        following = adjacent(own, after) or ("A" if max(after) > max(own) else "B")
        left = [adjacent(b, own) for b in whole(spans[k:at] for k in reversed(range(at)))]
        ends = range(at + 2, len(spans) + 1)
        right = [adjacent(own, b) for b in whole(spans[at + 1 : k] for k in ends)]
        by_block = [
            own if own in "MS" else next(filter(None, blocks), None)
            for own, blocks in ((previous, left), (following, right))
        ]
        found.append((previous, following, *by_block))
    return found


def letters(text):
    return ["".join("MSAB"[o] for o in row) for row in orientations(text, find_cepts(text))]


@pytest.mark.parametrize(
    ("pair", "operations", "counts"),
    [
        (
            ("dann hat er ein buch gelesen", "then he read a book", "0-0 2-1 1-2 5-2 3-3 4-4"),
            "generate:dann:then gap generate:er:he back:1 generate:hat+gelesen:read forward gap"
            " continue back:1 generate:ein:a generate:buch:book",
            [2, 2, 1, 0],
        ),
        (
            (
                "ja ich gehe ja nicht zum haus",
                "i do not go to the house",
                "1-0 4-2 2-3 5-4 5-5 6-6",
            ),
            "source-only:ja generate:ich:i target-only:do gap generate:nicht:not back:1"
            " generate:gehe:go source-only:ja forward generate:zum:to+the generate:haus:house",
            [1, 1, 2, 2],
        ),
        (
            ("a b c d", "x y z w", "1-0 3-1 0-2 2-3"),
            "gap generate:b:x gap generate:d:y back:2 generate:a:z forward back:1 generate:c:w",
            [2, 4, 4, 0],
        ),
        (("a b", "", ""), "source-only:a source-only:b", [0, 0, 0, 2]),
        (("", "x", ""), "target-only:x", [0, 0, 0, 0]),
        (("", "", ""), "", [0, 0, 0, 0]),
    ],
)
def test_worked_operation_sequences(pair, operations, counts):
    found = find_operations(parallel(pair))
    assert (spelt(found), found.counts.tolist()) == ([operations], [counts])


@given(CORPORA)
def test_operations_match_the_twin(pairs):
    found, twins = find_operations(parallel(*pairs)), [PlainOperations(*pair) for pair in pairs]
    assert spelt(found) == [" ".join(twin.said) for twin in twins]
    assert found.counts.tolist() == [twin.counts for twin in twins]


@given(CORPORA)
def test_the_keys_that_files_hold_match_the_twin(pairs):
    def key_of(words, key=0):
        odd = 0x9E3779B97F4A7C15
        key = (key + len(words)) * odd % 2**64
        for word in words.tolist():
            key = (key ^ key >> 29 ^ word) * odd % 2**64
        return key ^ key >> 29

    text, expected = parallel(*pairs), []
    for row, (*_, line) in enumerate(pairs):
        source, target = (side.ids[side.offsets[row] :] for side in (text.source, text.target))
        expected += [key_of(target[e], key_of(source[f])) for f, e in plain_cepts(line)]
    cepts = find_cepts(text)
    found = cepts.target.keys(text.target.ids, cepts.source.keys(text.source.ids))
    assert found.tolist() == expected


def test_the_osm_is_an_ngram_model_of_operations_that_copies_unknown_words(trained):
    pairs = [("a b", "y x", "0-1 1-0"), ("a 7", "x 7", "0-0 1-1"), *[("b 3", "3", "1-0")] * 2]
    lines = ["gap by back ax", "ax copy", "-b 33", "-b 33"]
    model = OperationModel.load(trained(train_osm, pairs, order=3))
    new = [("a Zoe", "x zoe", "0-0 1-1"), ("a q", "x y", "0-0 1-1"), ("b", "", "")]
    expected = estimate_ngram(lines, 3).score([*lines, "ax copy", "ax <unk>", "-b"]).log_probs
    assert model.score(parallel(*pairs, *new))["osm"] == pytest.approx(expected)


def test_a_swap_with_a_block_is_a_jump_to_the_lexicalised_model():
    """Galley and Manning's case: a phrase changes places with several that stay in order."""
    text = parallel(("a b c d", "w x y z", "1-0 2-1 0-2 3-3"))
    assert letters(text) == ["AMAM", "MBMB", "BASA", "AMMM"]
    assert distortion(text, find_cepts(text)).tolist() == [1 + 0 + 3 + 2]


def test_stepping_over_an_unlinked_word_is_no_jump():
    text = parallel(("a b c d e", "x y z", "1-0 3-2"))
    assert letters(text) == ["MMMM", "MMMM"]
    assert distortion(text, find_cepts(text)).tolist() == [0]


@given(CORPORA)
def test_orientations_and_distortion_match_the_twin(pairs):
    text = parallel(*pairs)
    twins = [row for *_, line in pairs for row in plain_orientations(line)]
    for row, (previous, following, *blocks) in zip(letters(text), twins, strict=True):
        assert row[:2] == previous + following
        assert row[2:] == (blocks[0] or previous) + (blocks[1] or following)
    jumps = []
    for *_, line in pairs:
        linked = sorted({s for s, _ in links_of(line)})
        spans = [[linked.index(s) for s in f] for f, _ in plain_cepts(line)]
        jumps.append(
            sum(abs(b[0] - a[-1] - 1) for a, b in zip([[-1], *spans], spans, strict=False))
        )
    assert distortion(text, find_cepts(text)).tolist() == jumps


def test_orientation_probabilities_back_off_to_the_source_words_and_to_all(trained):
    pairs = [("a b", "y x", "0-1 1-0"), ("a", "z", "0-0")]
    model = ReorderingModel.load(trained(train_reordering, pairs))
    new = [("a", "z", "0-0"), ("a", "q", "0-0"), ("q", "z", "0-0"), ("a", "", ""), pairs[0]]
    scores = model.score(parallel(*new))
    overall = (1 + 2 / 3) / (3 + 2)
    of_a = (1 + 2 * overall) / (2 + 2)
    expected = np.log([(1 + 2 * of_a) / (1 + 2), of_a, overall, 1, 1])
    assert scores["previous_monotone"] == pytest.approx(expected)
    assert scores["block_next_monotone"][2] == pytest.approx(math.log((1 + 2 / 4) / (3 + 2)))
    total = scores.pop("reordering")
    assert len(scores) == 14 and total == pytest.approx(sum(scores.values()))
    used = {name for name, column in scores.items() if column[4]}
    swaps = {f"{name}_swap" for name in ("previous", "next", "block_previous", "block_next")}
    assert used == swaps | {
        "previous_jump",
        "next_jump",
        "block_previous_ahead",
        "block_next_ahead",
    }


def test_lexical_weights_average_over_links_and_use_null(trained):
    """The shape of the example of Koehn, Och and Marcu (2003)."""
    example = ("f1 f2 f3", "e1 e2 e3", "0-0 1-1 2-1")
    others = [("f1 f2", "e1 e3", "0-0 1-1"), ("f1 f3", "e2 e1", "0-0")]
    model = LexicalModel.load(trained(train_lexical, [example, *others]))
    scores = model.score(parallel(example, ("f3", "", ""), ("f1", "new", "0-0"), ("", "", "")))
    forward = 2 / 3 * (1 / 2 + 1 / 2) / 2 * 1 / 2
    assert np.exp(scores["lexical"]) == pytest.approx([forward, 1, 1e-7, 1], rel=1e-9)
    assert np.exp(scores["reverse"]) == pytest.approx([2 / 3 / 3 / 3, 1, 1e-7, 1], rel=1e-9)


def test_lexical_weights_are_those_of_moses_tables(data, trained):
    folder = data / "zhen-smt"
    sides = (read_lines(folder / f"train/train.{name}.gz") for name in ("zh", "en", "zh-en.align"))
    formal = list(zip(*sides, strict=True))[-4990:]
    model = LexicalModel.load(trained(train_lexical, formal))
    for table, column in (("f2e", "lexical"), ("e2f", "reverse")):
        rows = [line.split(" ") for line in read_lines(folder / f"samples/lex.formal.{table}.gz")]
        rows = [row for row in rows if row[0] != "NULL"]
        pairs = [("", word, "") if by == "NULL" else (by, word, "0-0") for word, by, _ in rows]
        if table == "e2f":
            pairs = [(target, source, links) for source, target, links in pairs]
        found = np.exp(model.score(parallel(*pairs))[column])
        assert found == pytest.approx(np.array([float(row[2]) for row in rows]), abs=1e-7)


def test_sparse_features_match_the_twin(trained):
    model = FrequentWords.load(
        trained(train_sparse_words, [("c a a b b", "z x x y y", "0-0")], top=2)
    )

    @given(CORPORA)
    def check(pairs):
        (sparse,) = model.score(parallel(*pairs)).values()
        for row, (source, target, line) in enumerate(pairs):
            f = [word.strip("c") for word in source.split()]
            e = [word.strip("z") for word in target.split()]
            links = links_of(line)
            names = [f"pair:{f[s]}~{e[t]}" for s, t in links]
            names += [f"delete:{w}" for s, w in enumerate(f) if all(s != at for at, _ in links)]
            names += [f"insert:{w}" for t, w in enumerate(e) if all(t != at for _, at in links)]
            names += [f"size:{min(len(s), 4)}~{min(len(t), 4)}" for s, t in plain_cepts(line)]
            assert sparse[row] == Counter(n for n in names if not n.endswith((":", ":~")))

    check()


def test_sparse_names_stay_distinct(trained):
    pair = ("a~ a |||", "b ~b %7E", "0-0 1-1 2-2")
    (sparse,) = (
        FrequentWords.load(trained(train_sparse_words, [pair])).score(parallel(pair)).values()
    )
    assert set(sparse.names) == {"size:1~1", "pair:a%7E~b", "pair:a~%7Eb", "pair:%7C%7C%7C~%257E"}


@pytest.mark.parametrize(
    ("trainer", "kind", "loader"),
    [
        (train_osm, "osm", OperationModel),
        (train_reordering, "reordering", ReorderingModel),
        (train_lexical, "lexical", LexicalModel),
    ],
)
def test_misshapen_models_are_refused(trained, tmp_path, trainer, kind, loader):
    stored = load_model(trained(trainer, [("a b", "y x", "0-1 1-0")]), kind)
    for name in (name for name in stored.arrays if not name.startswith("aligner.")):
        without = {key: array for key, array in stored.arrays.items() if key != name}
        for arrays in (without, {**without, name: stored.arrays[name][:-1]}):
            save_model(tmp_path / "damaged", replace(stored, arrays=arrays))
            with pytest.raises(RepassError, match="damaged"):
                loader.load(tmp_path / "damaged")

"""ARPA and mapped files: their variants, their scores, and their damage."""

import contextlib
import gzip
import lzma
import math
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.files import read_lines
from repass.data.form import Form
from repass.errors import RepassError
from repass.models.ngram import read_arpa
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.load import load_ngram
from repass.models.ngram.mapped import save_mapped
from repass.models.ngram.train import train_ngram
from repass.models.ngram.vocabulary import Vocabulary, form_of_words
from repass.models.ngram.write_arpa import write_arpa

LN10 = math.log(10)
ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-2\t<unk>
-0.75\ta\t-0.25
-1.5\tb

\\2-grams:
-0.125\t<s> a
-0.5\ta b
-0.375\tb </s>

\\end\\
"""
TEXTS = ["a b", "b a", "", "a x"]
SUMS = [-0.125 - 0.5 - 0.375, -0.5 - 1.5 - 0.75 - 0.25 - 1, -0.5 - 1, -0.125 - 0.25 - 2 - 1]


@pytest.mark.parametrize(
    "content",
    [
        ARPA,
        ARPA.rstrip(),
        ARPA.replace("\t", "  "),
        ARPA.replace("\n\n", "\n"),
        ARPA.replace("<unk>", "<UNK>"),
        ARPA.replace("-99", "-inf").replace("-0.125", "-1.25E-01").replace("-0.5", "-.5"),
        "\ufeff" + ARPA.replace("\n", "\r\n"),
        "Made by some toolkit\n\n" + ARPA.replace("ngram 1=5", "ngram  1=   5"),
        gzip.compress(ARPA.encode(), mtime=0),
        lzma.compress(ARPA.encode()),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("block", [1, 40, 1 << 20])
def test_variants_of_arpa_read_alike(write, monkeypatch, content, block):
    monkeypatch.setattr(read_arpa, "BLOCK", block)
    scores = load_ngram(write("model", content)).score(TEXTS)
    assert scores.log_probs / LN10 == pytest.approx(SUMS)
    assert scores.unknown.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2=3", "2=4", ":17: 3 2-grams end here, but the header promises 4"),
        ("1=5", "1=4", ":12: 5 1-grams end here"),
        ("2=3", "2=99999999999999", ":17: 3 2-grams"),
        ("2=3", "2=x", ":3: found 'ngram 2=x'"),
        ("2=3\n", "2=3\nngram 3=1\n", ":18: found .* where .3-grams: should be"),
        ("\n\\end\\\n", "", ":15: the file is cut off"),
        ("-0.75", "-0,75", ":9: .* bad number"),
        ("-0.75", "nan", ":9: .* bad number"),
        ("-0.75", "-1e", ":9: .* bad number"),
        ("-0.25", "inf", ":9: .* bad number"),
        ("-0.75", "0.75", ":9: .* above 0"),
        ("a b", "a", ":14: .* is not a log probability, a 2-gram"),
        ("a b", "a b -1 -1", ":14: .* is not a log probability, a 2-gram"),
        ("a b", "a c", ":14: 'c' is in a 2-gram but not"),
        ("b </s>", "<s> a", ":15: this n-gram is listed twice"),
        ("-1.5\tb", "-1.5\ta", ":10: this n-gram is listed twice"),
        ("-1.5\tb", "-1.5\té", ":10: this word is not UTF-8"),
        ("</s>", "c", ": the 1-grams lack </s>"),
        ("\\end\\\n", "\\end\\\n" + ARPA, ":18: there is more after"),
        ("\\data\\", "", ": not an n-gram model"),
    ],
    ids=range(20),
)
@pytest.mark.parametrize("block", [30, 1 << 20])
def test_bad_arpa_is_refused_with_its_line(write, monkeypatch, old, new, message, block):
    monkeypatch.setattr(read_arpa, "BLOCK", block)
    with pytest.raises(RepassError, match="x.arpa" + message):
        load_ngram(write("x.arpa", ARPA.replace(old, new).encode("latin-1")))


def test_arpa_cut_off_anywhere_is_refused(write):
    for whole in (ARPA.rstrip().encode(), gzip.compress(ARPA.encode())):
        for length in range(len(whole)):
            with pytest.raises(RepassError):
                load_ngram(write("x.arpa", whole[:length]))


def test_a_missing_unk_costs_100(write, caplog):
    model = load_ngram(write("x.arpa", ARPA.replace("-2\t<unk>\n", "").replace("1=5", "1=4")))
    assert model.score(["x"]).log_probs / LN10 == pytest.approx([-0.5 - 100 - 1])
    assert "no <unk>" in caplog.text


def slow_log10(table, history, word):
    if (*history, word) in table:
        return table[(*history, word)][0]
    return table.get(history, (0, 0))[1] + slow_log10(table, history[1:], word)


VALUES = st.tuples(st.floats(-9, 0, width=32), st.just(0) | st.floats(-2, 1, width=32))
GRAMS = st.lists(st.sampled_from(["<s>", "a", "b", "</s>"]), min_size=1, max_size=4).map(tuple)


@given(st.dictionaries(GRAMS, VALUES, max_size=40))
def test_any_set_of_ngrams_scores_by_the_back_off_rule(table):
    """Contexts and suffixes may be missing, as after SRILM's pruning, and orders may be empty."""
    table = {(word,): (-1, -0.5) for word in ["<unk>", "<s>", "</s>", "a", "b"]} | table
    lines = ["\\data\\", *(f"ngram {n}={sum(len(g) == n for g in table)}" for n in range(1, 5))]
    for n in range(1, 5):
        lines.append(f"\\{n}-grams:")
        lines += [f"{p}\t{' '.join(g)}\t{b}" for g, (p, b) in table.items() if len(g) == n]
    sentences = [("<s>", *words, "</s>") for n in range(5) for words in product("ab", repeat=n)]
    expected = [
        sum(slow_log10(table, s[max(0, i - 3) : i], s[i]) for i in range(1, len(s)))
        for s in sentences
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x").write_text("\n".join([*lines, "\\end\\"]))
        model = load_ngram(Path(folder, "x"))
    scores = model.score([" ".join(words[1:-1]) for words in sentences])
    assert scores.log_probs / LN10 == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.floats(-99, -(2.0**-20), width=32) | st.just(0.0), min_size=3, max_size=8))
def test_numbers_are_read_and_printed_as_python_does(values):
    words = ["<unk>", "<s>", "</s>", *"abcde"]
    lines = [f"{value!r}\t{word}" for value, word in zip(values, words, strict=False)]
    head = ["\\data\\", f"ngram 1={len(values)}", "\\1-grams:"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x").write_text("\n".join([*head, *lines, "\\end\\"]))
        model = load_ngram(Path(folder, "x"))
        write_arpa(Path(folder, "y"), model)
        printed = [line.split("\t") for line in read_lines(Path(folder, "y")) if "\t" in line]
    assert model.trie.log_probs[1:].tolist() == values
    assert [word for _, word in printed] == words[: len(values)]
    assert [np.float32(float(number)) for number, _ in printed] == values


@given(st.lists(st.text("ab猫", max_size=4), unique=True, max_size=20), st.text("ab猫", max_size=4))
def test_the_word_table_that_files_hold_matches_a_slow_twin(words, other):
    vocabulary = Vocabulary.of(words)
    slots = [-1] * len(vocabulary.slots)
    for number, word in enumerate(words):
        code = 2166136261
        for byte in word.encode():
            code = (code ^ byte) * 16777619 % 2**32
        slot = code ^ code >> 15
        while slots[slot % len(slots)] >= 0:
            slot += 1
        slots[slot % len(slots)] = number
    assert vocabulary.slots.tolist() == slots
    place = words.index(other) if other in words else -1
    assert vocabulary.find([*words, other]).tolist() == [*range(len(words)), place]


@pytest.mark.parametrize(
    "name",
    [
        "formats/arpa/test.arpa",
        "formats/arpa/test_nounk.arpa",
        "zhen-smt/samples/first3000.4gram.arpa.gz",
    ],
)
def test_scores_equal_kenlm_through_each_conversion(data, write, tmp_path, name):
    kenlm = pytest.importorskip("kenlm")
    original = write("original.arpa", "\n".join([*read_lines(data / name), ""]))
    train_ngram(data / name, output=tmp_path / "x.lm")
    train_ngram(tmp_path / "x.lm", output=tmp_path / "x.arpa")
    model = load_ngram(tmp_path / "x.lm")
    drawn, rng = model.sample_sentences(300, 12, 1), np.random.default_rng(1)
    texts = [" ".join(model.words[i] for i in s) for s in np.split(drawn.ids, drawn.offsets[1:-1])]
    texts += [" ".join(rng.choice([*model.words[:40], "zzz"], 6)) for _ in range(300)]
    texts += ["", "also would consider higher looking", "to look a", "a\u00a0little\tmore"]
    scores = model.score(texts)
    for path in (original, tmp_path / "x.arpa"):
        theirs = kenlm.Model(str(path))
        assert scores.log_probs / LN10 == pytest.approx([theirs.score(t) for t in texts], abs=1e-4)
        assert scores.unknown.tolist() == [sum(s[2] for s in theirs.full_scores(t)) for t in texts]


def test_conversion_refuses_options_that_it_would_ignore(write, tmp_path):
    for options in ({"order": 3}, {"prune": (0, 1)}):
        with pytest.raises(RepassError, match="2-gram model, which is converted as it is"):
            train_ngram(write("x.arpa", ARPA), output=tmp_path / "x.lm", **options)


@pytest.fixture
def model():
    return estimate_ngram(["a b c", "a b d a", "c a b", "b"], 3)


def test_the_mapped_form_is_not_copied_or_spelt_out(model, tmp_path):
    save_mapped(tmp_path / "x.lm", model)
    opened = load_ngram(tmp_path / "x.lm")
    assert opened.score(TEXTS).log_probs.tolist() == model.score(TEXTS).log_probs.tolist()
    assert opened.form == model.form == Form(case="lower")
    assert not any(array.flags.owndata for array in (*opened.trie, *opened.vocabulary))
    assert "words" not in vars(opened)


def test_a_cut_or_altered_mapped_file_is_refused(model, write, tmp_path):
    save_mapped(tmp_path / "x.lm", model)
    whole = (tmp_path / "x.lm").read_bytes()
    for at in range(8 + int.from_bytes(whole[:8], "little"), len(whole), 11):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            with pytest.raises(RepassError, match="damaged"):
                load_ngram(write("y.lm", content))


@pytest.mark.parametrize("name", ["words", "suffixes", "children", "bounds", "slots"])
def test_damage_that_the_checksum_misses_never_crashes(model, tmp_path, name):
    owner = "trie" if name in model.trie._fields else "vocabulary"
    arrays, refused = getattr(model, owner), 0
    for at, value in product(range(len(getattr(arrays, name))), [-(2**31), -1, 0, 9, 2**31 - 1]):
        array = getattr(arrays, name).copy()
        array[at] = value
        array.flags.writeable = False
        save_mapped(tmp_path / "x.lm", replace(model, **{owner: arrays._replace(**{name: array})}))
        with contextlib.suppress(RepassError):
            load_ngram(tmp_path / "x.lm").score(["a b c d a b x", "c a b"])
        try:
            damaged = load_ngram(tmp_path / "x.lm")
            damaged.sample_sentences(5, 3, 1)
            write_arpa(tmp_path / "x.arpa", damaged)
            damaged.ids(model.words)
        except RepassError:
            refused += 1
    assert refused


WORDS = ["".join(letters) for letters in product("abcdefg", repeat=3)]


@pytest.mark.parametrize(
    ("words", "form"),
    [
        (["<unk>", "<s>", "HELLO", "MY", "FRIEND"], Form("upper")),
        (["Hello", "it", "&apos;s"], Form("mixed", escaped=True)),
        (["hel@@", "lo"], Form("lower", subwords="bpe")),
        (["你好", "。"], Form()),
        ([*WORDS, "mr."], Form("lower", "none")),
        ([*WORDS, "mr.", ".", ","], Form("lower", "split")),
        ([*WORDS, ".", ",", *(word + "," for word in WORDS[:30])], Form("lower", "attached")),
    ],
)
def test_the_form_is_inferred_from_a_vocabulary(words, form):
    assert form_of_words(words) == form

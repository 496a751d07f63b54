import random
from itertools import product

import numpy as np
import pytest

from repass.data.arrays import offsets_of
from repass.data.files import read_lines
from repass.errors import RepassError
from repass.models.jieba_loader import jieba_entries, new_jieba
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.models.punctuation.biases import f1_by_mark, fit_biases
from repass.models.punctuation.crf import gradient, learn, marginals
from repass.models.punctuation.features import Columns
from repass.models.punctuation.hashing import KeyIndex, code
from repass.models.punctuation.lexicon import Lexicon
from repass.models.punctuation.message import Mark, read_message
from repass.models.punctuation.model import PunctuationModel
from repass.models.punctuation.train import train_punctuation
from repass.text.punctuate import Punctuate

TEXT = "well, is it here?\nit is here.\nwell, it left!\nis it gone?\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("punctuation")
    (folder / "text").write_text(TEXT)
    train_punctuation(folder / "text", output=folder / "model")
    return folder / "model"


def test_marginals_equal_crfsuites(tmp_path):
    crfsuite = pytest.importorskip("pycrfsuite")
    rng = np.random.default_rng(0)
    lines = [rng.integers(0, 4, (size, 2)) + np.array([0, 4]) for size in rng.integers(1, 9, 40)]
    trainer = crfsuite.Trainer(verbose=False)
    for line in lines:
        labels = (line[:, 0] + np.roll(line[:, 1], 1)) % 3
        trainer.append(line.astype(str).tolist(), labels.astype(str).tolist())
    trainer.train(str(tmp_path / "crf"))
    tagger = crfsuite.Tagger()
    tagger.open(str(tmp_path / "crf"))
    weights, moves, theirs = np.zeros((8, 3), np.float32), np.zeros((3, 3)), []
    for table, found in (
        (weights, tagger.info().state_features),
        (moves, tagger.info().transitions),
    ):
        for (row, label), weight in found.items():
            table[int(row), int(label)] = weight
    for line in lines:
        tagger.set(line.astype(str).tolist())
        theirs += [[tagger.marginal(label, at) for label in "012"] for at in range(len(line))]
    rows, offsets = np.concatenate(lines).astype(np.int32), offsets_of([len(x) for x in lines])
    ours = marginals(rows, offsets, np.ones((len(rows), 3)), weights, np.eye(3), np.exp(moves))
    assert ours.std() > 0.05
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_gradient_of_uncertain_labels_equals_a_sum_over_all_paths():
    rng = np.random.default_rng(1)
    rows = rng.integers(-1, 5, (4, 2)).astype(np.int32)
    weights, design = rng.normal(size=(5, 2)).astype(np.float32), rng.normal(size=(2, 3))
    moves, possible = rng.random((3, 3)), rng.random((4, 3))
    evidence = possible * [[1, 0, 0], [1, 1, 0], [0.3, 1, 1], [1, 1, 1]]
    scores = (weights[rows] * (rows >= 0)[..., None]).sum(axis=1) @ design

    def expected(allowed):
        states, pairs, total = np.zeros((4, 3)), np.zeros((3, 3)), 0
        for path in product(range(3), repeat=4):
            mass = (np.exp(scores) * allowed)[range(4), path].prod()
            mass *= moves[path[:-1], path[1:]].prod()
            states[range(4), path] += mass
            np.add.at(pairs, (path[:-1], path[1:]), mass)
            total += mass
        return states / total, pairs / total

    ours = gradient(rows, evidence, possible, weights, design, moves)
    for found, seen, unseen in zip(ours, expected(evidence), expected(possible), strict=True):
        np.testing.assert_allclose(found, seen - unseen, atol=1e-6)


def test_an_epoch_equals_plain_adagrad():
    rng = np.random.default_rng(2)
    rows, offsets = rng.integers(-1, 5, (7, 2)).astype(np.int32), np.array([0, 3, 7])
    table, design, order = rng.random((4, 3)), rng.normal(size=(2, 3)), np.array([1, 0, 1])
    seen, unseen = rng.integers(0, 4, (2, 7)).astype(np.int32)
    weights, moves = np.zeros((5, 2), np.float32), np.triu(np.ones((3, 3)))
    weight_squares, move_squares = np.ones(5, np.float32), np.ones((3, 3))
    ours, squares = (weights.copy(), moves.copy()), (weight_squares.copy(), move_squares.copy())
    options = 0.5, 0.3, np.random.default_rng(3)
    learn(rows, offsets, order, seen, unseen, table, design, ours, squares, *options)

    rng = np.random.default_rng(3)
    for line in order:
        units = slice(*offsets[line : line + 2])
        kept = np.where(rng.random(rows[units].shape) < 0.3, np.int32(-1), rows[units])
        labels = table[seen[units]], table[unseen[units]]
        by_state, by_move = gradient(kept, *labels, weights, design, moves)
        for own, step in zip(kept, by_state @ design.T, strict=True):
            for row in own[own >= 0]:
                weight_squares[row] += step @ step
                weights[row] += 0.5 * step / np.sqrt(weight_squares[row])
        move_squares += by_move**2
        moves *= np.exp(0.5 * by_move / np.sqrt(move_squares))
    assert np.abs(weights).max() > 0.05
    np.testing.assert_allclose(ours[0], weights, atol=1e-6)
    np.testing.assert_allclose(ours[1], moves, atol=1e-6)


def test_keys_are_found():
    keys = np.unique(np.random.default_rng(0).integers(0, 2**64, 500, np.uint64))
    assert KeyIndex(keys[::2].copy()).rows(keys).tolist() == [
        -1 if at % 2 else at // 2 for at in range(500)
    ]
    assert KeyIndex(keys[:0]).rows(keys[:2]).tolist() == [-1, -1]


def test_words_are_cut_as_jieba_cuts_them():
    entries, jieba, rng = jieba_entries(), new_jieba(), random.Random(0)
    common = [w for w, (count, _) in entries.items() if count > 2000 and len(w) < 5]
    lines = ["".join(rng.sample(common, rng.randint(1, 6))) for _ in range(300)]
    words = [word for line in lines for word in jieba.cut(line, HMM=False)]
    units = np.array([code(unit) for unit in "".join(lines)], np.uint64)
    after = np.concatenate([np.arange(len(line))[::-1] for line in lines])
    starts, _, tags = Lexicon.of(entries).cut(units, after)
    assert starts.tolist() == offsets_of([len(word) for word in words])[:-1].tolist()
    assert tags.tolist() == [code(entries[word][1]) for word in words]


def test_features_see_no_marks_spaces_width_or_other_lines():
    def keys(*lines):
        columns = Columns(
            [read_message(s) for s in lines], np.zeros(len(lines), int), Lexicon.of({})
        )
        return [columns.keys(t)[-5:].tolist() for t in ("unit-2 echo", "question asked", "word+1")]

    assert keys("你去不去OK") == keys("什么？", "你，去 不去。ｏｋ！") != keys("你去不来OK")


@pytest.mark.parametrize(
    ("line", "marks"),
    [
        ("好，3.5吗?!", "COMMA NONE QUESTION"),
        ("好…行。。。走:)", "PAUSE PAUSE PAUSE"),
        ("下雨了 带伞吧", "NONE NONE SPACE NONE NONE NONE"),
        ("下雨 了 。", "NONE NONE STOP"),
        ("Mr. Li isn't in.", "NONE NONE NONE STOP"),
    ],
)
def test_what_a_line_teaches(line, marks):
    assert read_message(line).marks() == [Mark[name] for name in marks.split()]


def test_biases_lift_a_mark_that_is_never_the_likeliest():
    probabilities = np.repeat([[0.6, 0.4, 0, 0, 0], [0.95, 0.05, 0, 0, 0]], 200, axis=0)
    truth = np.repeat([1, 0, 1, 0], [80, 120, 10, 190])
    chosen = (probabilities * np.exp(fit_biases(probabilities, truth))).argmax(axis=1)
    assert f1_by_mark(np.eye(5)[chosen], truth)[Mark.COMMA] == pytest.approx(160 / 290)


def test_lines_that_lack_marks_teach_too(write, tmp_path):
    """Only casual lines have `hey`, and their missing final marks are not learnt."""
    text = write("text", TEXT + "hey, it is here\nhey, is it gone\n" * 3)
    train_punctuation(text, output=tmp_path / "model")
    assert Punctuate(tmp_path / "model", "raw")(["hey it is here"]) == ["hey, it is here."]


def test_the_command_the_seed_and_extra_text(repass, write, model):
    write("text", TEXT)
    write("more", "sadly, it left.\n" * 5)
    for name, *options in [["same"], ["other", "--seed", 2], ["wider", "--extra", "more"]]:
        repass("train", "punctuation", "--text", "text", *options, "-o", name)
    folder = write("text", TEXT).parent
    assert (folder / "same").read_bytes() == model.read_bytes() != (folder / "other").read_bytes()
    assert Punctuate(folder / "wider", "raw")(["sadly it is here"]) == ["sadly, it is here."]


@pytest.mark.parametrize("text", ["well, go", "go.", "go now. 😀\n\n...\n"])
def test_the_smallest_texts(write, tmp_path, text):
    train_punctuation(write("text", text), output=tmp_path / "model")
    (done,) = Punctuate(tmp_path / "model", "raw")(["well go now"])
    assert not set("?!？！") & set(done)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "text: no commas"),
        ("no marks at 3.5\n", [], "text: no commas"),
        (TEXT, ["--epochs", 0], "Give 1 or more"),
        (TEXT, ["--seed=-1"], "Give 0 or more"),
    ],
)
def test_bad_input(repass, write, text, options, message):
    command = ["train", "punctuation", "--text", write("text", text), *options, "-o", "model"]
    assert message in repass(*command, status=2).err


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("keys", lambda keys: keys[::-1]),
        ("keys", lambda keys: keys.astype(np.float64)),
        ("weights", lambda weights: weights[:-1]),
        ("weights", lambda weights: weights[:, :-1]),
        ("weights", lambda weights: weights * np.nan),
        ("moves", lambda moves: moves * 0),
        ("moves", lambda moves: moves[:3]),
        ("lexicon.counts", lambda counts: np.ones(3, np.uint32)),
        ("biases", lambda biases: biases[1:]),
        ("biases", lambda biases: "none"),
        ("written", lambda written: [["\n", ".", "?", "!"]] * 2),
        ("written", lambda written: None),
        ("scripts", lambda scripts: []),
        ("templates", lambda templates: templates[1:]),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, name, damage):
    stored = load_model(model, "punctuation")
    header, arrays = dict(stored.header), dict(stored.arrays)
    holder = header if name in header else arrays
    holder[name] = damage(holder[name])
    save_model(tmp_path / "bad", ModelFile("punctuation", header, arrays))
    with pytest.raises(RepassError, match="bad: the model is cut off or damaged"):
        PunctuationModel.load(tmp_path / "bad")


def test_it_learns_from_real_messages(data, write, tmp_path):
    text = write("text", "\n".join(read_lines(data / "zh-chat/all/train.txt")[:2500]))
    train_punctuation(text, output=tmp_path / "model", epochs=2)
    lines = read_lines(data / "zh-chat/punctuated/dev.txt")
    truth, chosen = (
        np.array([mark for line in side for mark in read_message(line).marks()])
        for side in (lines, Punctuate(tmp_path / "model", "raw")(lines))
    )
    assert (f1_by_mark(np.eye(5)[chosen], truth)[1:4] > [0.55, 0.5, 0.68]).all()

"""`repass train punctuation`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats, Ids, Ints, take_groups
from repass.data.files import read_lines
from repass.errors import RepassError, log
from repass.models.jieba_loader import jieba_entries
from repass.models.modelfile import check_output
from repass.models.punctuation.biases import f1_by_mark, fit_biases
from repass.models.punctuation.crf import Weights, learn
from repass.models.punctuation.features import CAREFUL, CASUAL, OUTSIDE, TEMPLATES, Columns
from repass.models.punctuation.hashing import KeyIndex, Keys
from repass.models.punctuation.lexicon import Lexicon
from repass.models.punctuation.message import (
    MARKS,
    PREDICTED,
    WRITTEN,
    Mark,
    Message,
    is_chinese,
    read_message,
)
from repass.models.punctuation.model import PunctuationModel, mark_probabilities
from repass.models.punctuation.states import DESIGN, EVIDENCE, MOVES, evidence_codes
from repass.plugins.options import require
from repass.progress import Bar, progress

_RATE = 0.07
_DROPOUT = 0.4
_FOLDS = 5
_ENOUGH_HELD_OUT = 10_000  # lines
_SMALL = 2_000  # lines: a smaller text is gone through more often, and keeps its rare features
_OUTSIDE_SHARE = 0.4  # lines of the extra text in an epoch, for each line of the main text
_STRAY = 0.02  # a script with a smaller share of the lines is not learnt
_NEVER = -40.0  # the bias of a mark that the text does not have


def train_punctuation(
    text: Path, *, output: Path, extra: Path | None = None, epochs: int = 5, seed: int = 1
) -> None:
    """Trains a CRF that predicts commas, full stops, question and exclamation marks.

    `text` has a message or paragraph on each line, as people wrote it. Lines that lack marks help
    too: a missing final mark is an unknown one, and a space or ellipsis is some mark. CRF++ and
    CRFsuite need one label for each position, which is why the trainer is our own.

    Args:
        extra: Text from another domain, which counts for less.
        epochs: Passes over the data.
        seed: The random seed.
    """
    require(epochs >= 1, f"epochs is {epochs}. Give 1 or more.")
    require(seed >= 0, f"seed is {seed}. Give 0 or more.")
    check_output(output)
    messages = _read(text)
    corpus = _Corpus(messages, _read(extra) if extra else [])
    rng = np.random.default_rng(seed)
    # Each fit holds out other lines to set the biases on, and the model is the mean of the fits.
    careful = rng.permutation(np.flatnonzero(corpus.styles == CAREFUL))
    size = min(-(-len(careful) // _FOLDS), _ENOUGH_HELD_OUT)
    starts = range(0, min(len(careful), _ENOUGH_HELD_OUT), size) if len(careful) > 1 else ()
    folds = [careful[start : start + size] for start in starts] or [careful[:0]]
    weights = np.zeros((len(corpus.keys), len(DESIGN)), np.float32)
    moves, predicted, truth = np.ones_like(MOVES), [], []
    with progress("Fitting the CRF", len(folds) * epochs) as bar:
        for fold in folds:
            fitted = corpus.fit(fold, epochs, rng, bar)
            weights += fitted[0] / len(folds)
            moves *= fitted[1] ** (1 / len(folds))
            units, offsets = take_groups(corpus.offsets, fold)
            stripped = np.full(len(units), Mark.UNKNOWN, np.int32)
            predicted.append(mark_probabilities(corpus.rows[units], offsets, stripped, *fitted))
            truth.append(corpus.marks[units])
    biases = _biases(np.concatenate(predicted), np.concatenate(truth))
    biases[1:][np.bincount(corpus.marks, minlength=PREDICTED)[1:PREDICTED] == 0] = _NEVER
    written = _written(messages)
    chinese = sum(message.chinese for message in messages) / len(messages)
    scripts = [chinese < 1 - _STRAY, chinese > _STRAY]
    model = PunctuationModel(corpus.lexicon, corpus.keys, weights, moves, biases, written, scripts)
    model.save(output)


def _read(path: Path) -> list[Message]:
    messages = [message for message in map(read_message, read_lines(path)) if message.units]
    if not any(gap.single for message in messages for gap in message.gaps):
        cause = "no commas, full stops, question or exclamation marks to learn from."
        raise RepassError(f"{cause} Give punctuated text, a message on each line.", path)
    return messages


class _Corpus:
    """The features and typed marks of every unit, with the main text's lines first."""

    def __init__(self, main: Sequence[Message], outside: Sequence[Message]) -> None:
        marks = [message.marks() for message in (*main, *outside)]
        self._main = len(main)
        self.styles = np.array([_style(line) for line in marks])
        self.styles[len(main) :] = OUTSIDE
        self.marks = np.array([mark for line in marks for mark in line], np.int32)
        chinese = any(message.chinese for message in main)
        self.lexicon = Lexicon.of(jieba_entries() if chinese else {})
        columns = Columns([*main, *outside], self.styles, self.lexicon)
        self.offsets = columns.offsets
        self.keys = _frequent(columns, 1 if len(marks) < _SMALL else 2)
        self.rows = columns.rows(KeyIndex(self.keys))

    def fit(
        self, held_out: Ints, epochs: int, rng: np.random.Generator, bar: Bar
    ) -> tuple[Weights, Floats]:
        main = np.setdiff1d(np.arange(self._main), held_out)
        main = np.tile(main, min(-(-_SMALL // len(main)), 20))
        outside = np.arange(self._main, len(self.styles))
        share = min(len(outside), int(_OUTSIDE_SHARE * len(main)))
        weights, moves = np.zeros((len(self.keys), len(DESIGN)), np.float32), MOVES.copy()
        squares = np.ones(len(weights), np.float32), np.ones_like(moves)
        seen = evidence_codes(self.marks, self.offsets)
        unseen = evidence_codes(np.full_like(self.marks, Mark.UNKNOWN), self.offsets)
        for left in reversed(range(epochs)):
            # The last epoch is on the main text alone.
            sample = rng.choice(outside, share if left else 0, replace=False)
            order = rng.permutation(np.concatenate([main, sample]))
            labels = seen, unseen, EVIDENCE, DESIGN
            state = (weights, moves), squares
            learn(self.rows, self.offsets, order, *labels, *state, _RATE, _DROPOUT, rng)
            bar.advance()
        weights *= 1 - _DROPOUT
        return weights, moves


def _style(marks: Sequence[Mark]) -> int:
    """A line that ends as a sentence does, and has no makeshift marks, probably has them all."""
    return CAREFUL if marks[-1] >= Mark.STOP and max(marks) < PREDICTED else CASUAL


def _frequent(columns: Columns, least: int) -> Keys:
    found = (np.unique(columns.keys(template), return_counts=True) for template in TEMPLATES)
    return np.unique(np.concatenate([keys[counts >= least] for keys, counts in found]))


def _biases(probabilities: Floats, truth: Ids) -> Floats:
    if not len(truth):
        return np.zeros(PREDICTED)
    biases = fit_biases(probabilities, truth)
    chosen = np.eye(PREDICTED)[(probabilities * np.exp(biases)).argmax(axis=1)]
    scores = 100 * f1_by_mark(chosen, truth)
    listed = ", ".join(f"{Mark(m).name.lower()} {scores[m]:.1f}" for m in np.unique(truth) if m)
    log.info(f"F1 on the held-out lines that set the biases: {listed}.")
    return biases


def _written(messages: Sequence[Message]) -> list[list[str]]:
    """The commonest form of each mark, with its space if it is a token, after each script."""
    counts = Counter(
        (is_chinese(unit), text[: end - 1].endswith(" "), text[end - 1])
        for message in messages
        for unit, text, gap in zip(message.units, message.between, message.gaps, strict=True)
        if gap.single
        for _, end in gap.runs
    )
    return [_commonest(counts, chinese) for chinese in (False, True)]


def _commonest(counts: Counter[tuple[bool, bool, str]], chinese: bool) -> list[str]:
    spaced = 2 * sum(n for (_, space, _), n in counts.items() if space) > counts.total()
    choices = [
        [forms[chinese], *(form for form in MARKS if MARKS[form] == mark)]
        for mark, forms in WRITTEN.items()
    ]
    return [" " * spaced + max(some, key=lambda f: counts[chinese, spaced, f]) for some in choices]

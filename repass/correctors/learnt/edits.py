"""`correct-edits`: edits in context, learnt in seconds."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from repass.correctors.base import Proposal
from repass.correctors.learnt.calibration import TIE, Calibration, Scored
from repass.correctors.learnt.counts import Counts, spelling
from repass.correctors.learnt.examples import Example, distance, read_training
from repass.correctors.learnt.keys import applied
from repass.correctors.learnt.search import Draft, search
from repass.correctors.sentences import Edit, Keys, Sentence
from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.models.modelfile import (
    ModelFile,
    check_output,
    expect,
    opening,
    pack_strings,
    save_model,
    unpack_strings,
)
from repass.models.ngram.mapped import restore_ngram, store_ngram
from repass.models.trees import Table, Trees, grow_trees
from repass.plugins.options import require

KIND = "correct-edits"

_COUNTERS = ("phrases", "seen", "fixed")
_FOLDS = 5
_WORDS = 12_000  # of a fold, that the trees learn from. The counts are of all the text
_HELD_WORDS = 15_000  # are enough to calibrate on
_BOOSTING = {
    "max_iter": 150,
    "learning_rate": 0.1,
    "max_leaf_nodes": 24,
    "min_samples_leaf": 10,
    "l2_regularization": 3.0,
    "max_features": 0.4,
    "max_bins": 63,
}

Batch = tuple[Table, Floats]  # edits' features, and how many errors each saves


class CorrectEdits:
    """Corrects the errors that an engine made in its training lists, and similar ones.

    Args:
        model: The model's file.
    """

    trainer = KIND

    def __init__(self, model: Path) -> None:
        with opening(model, KIND) as stored:
            counters = []
            for name in _COUNTERS:
                keys, values = unpack_strings(stored.arrays[name]), stored.arrays[f"{name}.counts"]
                expect(values.dtype == np.int32 and (values > 0).all())
                counters.append(Counter(dict(zip(keys, values.tolist(), strict=True))))
            phrases, seen, fixed = counters
            self._counts = Counts(phrases, seen, fixed, restore_ngram(stored, model))
            self._trees = Trees.from_arrays(stored.arrays, "trees")
            self._calibration = Calibration.restore(stored)

    def propose(self, nbest: NBest) -> list[list[Proposal]]:
        return self._calibration.propose(nbest, partial(_edit, self._counts, self._trees))


def train_edits(
    text: Path, *, output: Path, ref: Path | None = None, top: int = 5, seed: int = 1
) -> None:
    """Learns edits in context from an engine's output and its references.

    Args:
        ref: The references, unless the lists hold them.
        top: How many hypotheses of each list are read.
        seed: The random seed.
    """
    require(top >= 1, "top must be at least 1.")
    check_output(output)
    training = read_training(text, ref, top, _FOLDS)
    examples, rng = training.examples, np.random.default_rng(seed)
    # An edit's features come from the other folds, so the trees learn what holds for new text.
    folds = [_sample([e for e in examples if e.fold == fold]) for fold in range(_FOLDS)]
    counts = [Counts.of([e for e in examples if e.fold != fold]) for fold in range(_FOLDS)]
    batches = [_batches(*pair, rng) for pair in zip(counts, folds, strict=True)]
    held: list[Example] = []
    edits: list[Scored] = []
    for at, fold in enumerate(folds):
        if _words(held) < _HELD_WORDS:
            trees = _grow(batches[:at] + batches[at + 1 :], seed)
            held += fold
            edits += _edit(counts[at], trees, [each.hypotheses for each in fold])
    calibration = Calibration.fit(training, top, held, edits)
    whole, arrays = Counts.of(examples), _grow(batches, seed).to_arrays("trees")
    for name in _COUNTERS:
        arrays[name] = pack_strings(counter := getattr(whole, name))
        arrays[f"{name}.counts"] = np.array(list(counter.values()), np.int32)
    model = ModelFile(KIND, {}, arrays).carrying(store_ngram(whole.lm))
    save_model(output, model.carrying(calibration.stored()))


def _edit(counts: Counts, trees: Trees, lists: Sequence[Sequence[Sentence]]) -> list[Scored]:
    drafts = [Draft.of(each) for each in lists]
    search(counts, drafts, lambda _, table: trees.log_odds(table))
    return [draft.result() for draft in drafts]


def _words(examples: Sequence[Example]) -> int:
    return sum(len(each.reference) for each in examples)


def _sample(examples: list[Example]) -> list[Example]:
    return examples[:: max(1, round(_words(examples) / _WORDS))]


def _batches(counts: Counts, examples: Sequence[Example], rng: np.random.Generator) -> list[Batch]:
    """The edits met by a search that makes only right ones, in a random order."""
    drafts, batches = [Draft.of(each.hypotheses) for each in examples], []

    def score(edits: list[tuple[int, Edit]], table: Table) -> Floats:
        saved = np.array([_saved(drafts[at].keys, e, examples[at].reference) for at, e in edits])
        batches.append((table, saved))
        return np.where(saved > 0, 1 + rng.random(len(saved)), -np.inf)

    search(counts, drafts, score)
    return batches


def _saved(keys: Keys, edit: Edit, reference: Keys) -> float:
    """The errors that an edit saves. One that is only partly right counts as a loss."""
    made = applied(keys, [edit])
    saved = distance(keys, reference) - distance(made, reference)
    if saved == distance(keys[edit.start : edit.end], edit.new):
        before, after, wanted = (spelling("".join(each)) for each in (keys, made, reference))
        if distance(after, wanted) <= distance(before, wanted):
            return saved
    return min(saved, -TIE)


def _grow(folds: Sequence[Sequence[Batch]], seed: int) -> Trees:
    batches = [each for fold in folds for each in fold] or [(np.zeros((1, 1), "f"), -np.ones(1))]
    table, saved = (np.concatenate(column) for column in zip(*batches, strict=True))
    return grow_trees(table, saved > 0, np.minimum(np.abs(saved), 2), seed, **_BOOSTING)

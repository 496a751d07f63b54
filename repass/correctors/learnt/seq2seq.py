"""`correct-seq2seq`: a fine-tuned encoder and decoder, whose output is only a source of edits."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from repass.correctors.base import Proposal
from repass.correctors.learnt.calibration import Calibration, Scored, is_in_list
from repass.correctors.learnt.counts import spelling
from repass.correctors.learnt.examples import Example, read_training
from repass.correctors.learnt.keys import applied, differences
from repass.correctors.learnt.numbers import whole_edits
from repass.correctors.sentences import Edit, Keys, Sentence
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.pretrained import require_transformers
from repass.models.modelfile import ModelFile, check_output, opening, save_model
from repass.models.pretrained.hub import at_revision
from repass.plugins.options import require

if TYPE_CHECKING:
    from repass.correctors.learnt.network import Rewriter

KIND = "correct-seq2seq"

_MASK, _NEXT = "#", ";"  # for a word that the model cannot spell; before each alternative
_FOLDS = 10
_HELD = 1000  # examples, at the most
_ALTERNATIVES = 8
_LONGEST = 7  # words on each side of an edit
_UNHEARD = 2  # words that may be added or dropped outright, where no hypothesis does so


class CorrectSeq2Seq:
    """Corrects with a pretrained model that was fine-tuned on an engine's errors.

    Args:
        model: The model's file.
    """

    trainer, piece = KIND, 500

    def __init__(self, model: Path) -> None:
        require_transformers(KIND)
        from repass.correctors.learnt.network import Rewriter

        with opening(model, KIND) as stored:
            self._calibration = Calibration.restore(stored)
            self._rewriter = Rewriter.restore(stored.arrays)

    def propose(self, nbest: NBest) -> list[list[Proposal]]:
        editor = partial(_edit, self._rewriter, self._calibration.domain.known)
        return self._calibration.propose(nbest, editor)


def train_seq2seq(
    text: Path,
    *,
    output: Path,
    ref: Path | None = None,
    pretrained: str = "google-t5/t5-small",
    revision: str | None = None,
    top: int = 5,
    epochs: int = 4,
    learning_rate: float | None = None,
    seed: int = 1,
) -> None:
    """Fine-tunes a sequence-to-sequence model on an engine's output and its references.

    Args:
        ref: The references, unless the lists hold them.
        top: How many hypotheses of each list are read.
        pretrained: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        epochs: Passes over the data.
        learning_rate: By default 0.001 for T5 models, and otherwise 0.0001.
        seed: The random seed.
    """
    require(top >= 1 and epochs >= 1, "top and epochs must be at least 1.")
    require(learning_rate is None or learning_rate > 0, "learning_rate must be above 0.")
    check_output(output)
    training = read_training(text, ref, top, _FOLDS)
    require_transformers(KIND)
    from repass.correctors.learnt.network import Rewriter

    rewriter = Rewriter(at_revision(pretrained, revision))
    held = [each for each in training.examples if each.fold == 0]
    trained_on = [each for each in training.examples if each.fold > 0] + held[_HELD:]
    words = [word for each in trained_on for word in each.reference]
    if 2 * sum(map(rewriter.spells, words)) < len(words):
        cause = f"cannot spell most words of {text.name}."
        raise RepassError(f"{cause} Use a model such as google/byt5-small.", pretrained)
    usual = 1e-3 if "t5" in rewriter.model.network.config.model_type else 1e-4
    pairs = [_pairs(rewriter, trained_on, epoch) for epoch in range(epochs)]
    rewriter.train(pairs, learning_rate or usual, seed)
    arrays, held = rewriter.to_arrays(), held[:_HELD]
    edits = _edit(Rewriter.restore(arrays), frozenset(words), [each.hypotheses for each in held])
    calibration = Calibration.fit(training, top, held, edits)
    save_model(output, ModelFile(KIND, {}, arrays).carrying(calibration.stored()))


def _pairs(rewriter: "Rewriter", examples: Sequence[Example], epoch: int) -> list[tuple[str, str]]:
    """An example with no error teaches less, and comes in every other epoch."""
    return [
        (_prompt(rewriter, hypotheses), " ".join(_masked(rewriter, reference)))
        for at, (hypotheses, reference, _) in enumerate(examples, epoch)
        if at % 2 or hypotheses[0].keys != reference
    ]


def _masked(rewriter: "Rewriter", keys: Keys) -> Keys:
    return tuple(key if rewriter.spells(key) else _MASK for key in keys)


def _prompt(rewriter: "Rewriter", hypotheses: Sequence[Sentence]) -> str:
    """The first hypothesis, then each passage in which another differs, with a word each side."""
    first, *others = (_masked(rewriter, each.keys) for each in hypotheses)
    passages = dict.fromkeys(
        " ".join(first[start - 1 : start] + new + first[end : end + 1])
        for other in others
        for start, end, new in differences(first, other)
    )
    return f" {_NEXT} ".join([" ".join(first), *list(passages)[:_ALTERNATIVES]])


def _edit(
    rewriter: "Rewriter", words: frozenset[str], lists: Sequence[Sequence[Sentence]]
) -> list[Scored]:
    """An edit's score is how much likelier the model finds its output with it than without."""
    prompts = [_prompt(rewriter, each) for each in lists]
    every, inputs, outputs = [], [], []
    for own, prompt, text in zip(lists, prompts, rewriter.rewrite(prompts), strict=True):
        first = _masked(rewriter, own[0].keys)
        made = whole_edits(first, tuple(text.split())) if text else []
        every.append(edits := [edit for edit in made if _is_faithful(edit, first, own, words)])
        for edit in edits:
            inputs += [prompt] * 2
            outputs += [" ".join(applied(first, some)) for some in (made, {*made} - {edit})]
    scores = iter((rewriter.score(inputs, outputs).reshape(-1, 2) @ [1, -1]).tolist())
    return [{edit: next(scores) for edit in edits} for edits in every]


def _is_faithful(
    edit: Edit, first: Keys, hypotheses: Sequence[Sentence], words: frozenset[str]
) -> bool:
    """Whether a hypothesis has the edit, or else it is small and invents no word."""
    old, new = first[edit.start : edit.end], edit.new
    if _MASK in old + new:
        return False
    if is_in_list(hypotheses, edit):
        return True
    heard = {key for each in hypotheses for key in each.keys}
    respaced = spelling("".join(old)) == spelling("".join(new))
    small = max(len(old), len(new)) <= (_LONGEST if old and new else _UNHEARD)
    return small and (respaced or all(word in words or word in heard for word in new))

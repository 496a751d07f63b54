"""Lexicalised (Koehn et al. 2005) and hierarchical (Galley and Manning 2008) reordering."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats, Ints, group_of, offsets_of
from repass.models.aligner.model import Aligner
from repass.models.linked.cepts import Cepts, Keys, find_cepts
from repass.models.linked.orientation import AHEAD, orientations
from repass.models.linked.table import CountTable
from repass.models.linked.training import read_linked
from repass.models.modelfile import ModelFile, check_output, opening, save_model
from repass.models.parallel import ParallelText

KIND = "reordering"
_THREE, _FOUR = ("monotone", "swap", "jump"), ("monotone", "swap", "ahead", "back")
_MODELS = {"previous": _THREE, "next": _THREE, "block_previous": _FOUR, "block_next": _FOUR}
COLUMNS = [f"{model}_{outcome}" for model, outcomes in _MODELS.items() for outcome in outcomes]
_SIZES = [len(outcomes) for outcomes in _MODELS.values()]
_STARTS = offsets_of(_SIZES)[:-1]
_PRIOR = 2.0  # a coarser estimate weighs as much as this many observations


def train_reordering(
    text: Path,
    *,
    source: Path,
    align: Path | None = None,
    output: Path,
    language: str | None = None,
) -> None:
    """Trains lexicalised and hierarchical reordering models, from parallel text.

    Args:
        source: The source side of the text.
        align: The text's word alignments. By default, they are learnt.
        language: The language of the text.
    """
    check_output(output)
    pairs, aligner = read_linked(source, text, align, language)
    _, sources, wholes, outcomes = _events(aligner.numbered(pairs))
    by_source, by_cept = (CountTable.of(keys, outcomes, len(COLUMNS)) for keys in (sources, wholes))
    arrays = by_source.arrays("source") | by_cept.arrays("cept")
    save_model(output, ModelFile(KIND, {}, arrays).carrying(aligner.stored()))


@dataclass(frozen=True)
class ReorderingModel:
    """P(orientation | cept), smoothed towards that of its source words, and that towards all."""

    aligner: Aligner
    by_source: CountTable
    by_cept: CountTable

    @classmethod
    def load(cls, path: Path) -> "ReorderingModel":
        with opening(path, KIND) as stored:
            by_source = CountTable.from_arrays(stored.arrays, "source", len(COLUMNS))
            by_cept = CountTable.from_arrays(stored.arrays, "cept", len(COLUMNS))
            return cls(Aligner.restore(stored), by_source, by_cept)

    def score(self, text: ParallelText) -> dict[str, Floats]:
        """The total, then each model's log probabilities, summed apart for each orientation."""
        cepts, sources, wholes, outcomes = _events(self.aligner.numbered(text))
        distinct, example, kind_of = np.unique(wholes, return_index=True, return_inverse=True)
        probabilities = 1 / np.repeat(_SIZES, _SIZES)
        overall = self.by_source.counts.sum(axis=0, keepdims=True)
        for counts in (overall, self.by_source.find(sources[example]), self.by_cept.find(distinct)):
            seen = counts[:, : _SIZES[0]].sum(axis=1, keepdims=True)  # the same in every model
            probabilities = (counts + _PRIOR * probabilities) / (seen + _PRIOR)
        logs = np.log(probabilities)[kind_of[:, None], outcomes]
        cells = outcomes * len(text) + group_of(cepts.offsets)[:, None]
        sums = np.bincount(cells.ravel(), logs.ravel(), len(COLUMNS) * len(text))
        columns = sums.astype(np.float64).reshape(len(COLUMNS), len(text))
        return {KIND: columns.sum(axis=0), **dict(zip(COLUMNS, columns, strict=True))}


def _events(text: ParallelText) -> tuple[Cepts, Keys, Keys, Ints]:
    """The cepts; the keys of their source words and of all their words; their four columns."""
    cepts = find_cepts(text)
    sources = cepts.source.keys(text.source.ids)
    outcomes = orientations(text, cepts)
    outcomes[:, :2] = np.minimum(outcomes[:, :2], AHEAD)
    return cepts, sources, cepts.target.keys(text.target.ids, sources), outcomes + _STARTS

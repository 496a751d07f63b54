"""Lexical weights (Koehn, Och and Marcu 2003), taken over a whole sentence pair."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats, Ints, group_of
from repass.data.tokens import Tokens
from repass.models.aligner.model import Aligner
from repass.models.aligner.sweep import NULL
from repass.models.linked.cepts import Keys
from repass.models.linked.links import link_places, unlinked
from repass.models.linked.table import CountTable
from repass.models.linked.training import read_linked
from repass.models.modelfile import ModelFile, check_output, expect, opening, save_model
from repass.models.parallel import ParallelText

KIND = "lexical"
FLOOR = 1e-7  # the probability of two words that the training text never links


def train_lexical(
    text: Path,
    *,
    source: Path,
    align: Path | None = None,
    output: Path,
    language: str | None = None,
) -> None:
    """Counts word translation tables, from parallel text.

    Args:
        source: The source side of the text.
        align: The text's word alignments. By default, they are learnt.
        language: The language of the text.
    """
    check_output(output)
    pairs, aligner = read_linked(source, text, align, language)
    *_, sources, targets = _events(aligner.numbered(pairs))
    arrays = CountTable.of(_keys(sources, targets)).arrays("links")
    save_model(output, ModelFile(KIND, {}, arrays).carrying(aligner.stored()))


@dataclass(frozen=True)
class LexicalModel:
    """Relative frequencies of links, in which an unlinked word is linked to NULL."""

    aligner: Aligner
    links: CountTable
    source_totals: Floats
    target_totals: Floats

    @classmethod
    def load(cls, path: Path) -> "LexicalModel":
        with opening(path, KIND) as stored:
            aligner = Aligner.restore(stored)
            links, totals = CountTable.from_arrays(stored.arrays, "links", 1), []
            sides = aligner.source, aligner.target
            for words, side in zip(np.divmod(links.keys, 1 << 32), sides, strict=True):
                size = len(side.vocabulary)
                expect(words.max() < size)
                sums = np.bincount(words.astype(np.int64), links.counts[:, 0], size)
                totals.append(np.maximum(sums, 1.0))
            return cls(aligner, links, *totals)

    def score(self, text: ParallelText) -> dict[str, Floats]:
        """Log lex(target | source), and as `reverse` log lex(source | target)."""
        source_places, target_places, sources, targets = _events(self.aligner.numbered(text))
        counts = self.links.find(_keys(sources, targets))[:, 0]
        return {
            KIND: _lexical_weight(text.target, target_places, counts / self.source_totals[sources]),
            "reverse": _lexical_weight(
                text.source, source_places, counts / self.target_totals[targets]
            ),
        }


def _events(text: ParallelText) -> tuple[Ints, Ints, Ints, Ints]:
    """Both places and both words of each link, with those to NULL, whose place is -1."""
    sources, targets = link_places(text)
    deleted = unlinked(sources, len(text.source.ids))
    inserted = unlinked(targets, len(text.target.ids))
    sources = np.r_[sources, deleted, np.full(len(inserted), -1)]
    targets = np.r_[targets, np.full(len(deleted), -1), inserted]
    source_ids, target_ids = np.append(text.source.ids, NULL), np.append(text.target.ids, NULL)
    return sources, targets, source_ids[sources], target_ids[targets]


def _keys(sources: Ints, targets: Ints) -> Keys:
    return (sources.astype(np.int64) << 32 | targets).astype(np.uint64)


def _lexical_weight(side: Tokens, places: Ints, probabilities: Floats) -> Floats:
    """Each word has the mean probability of its links; each text the sum of their logs."""
    own = places >= 0
    means = np.bincount(places[own], np.maximum(probabilities[own], FLOOR))
    logs = np.log(means / np.bincount(places[own]))
    return np.bincount(group_of(side.offsets), logs, len(side)).astype(np.float64)

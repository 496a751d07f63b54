"""Learned metrics, to tune for and as the utility of minimum Bayes risk."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from repass.data.arrays import Floats, group_of, offsets_of
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.sides import SOURCE, side_form
from repass.learned.options import (
    CometOptions,
    EmbeddingOptions,
    MetricXOptions,
    Options,
    PairOptions,
)
from repass.metrics.base import Metric
from repass.metrics.function import MeanScore
from repass.metrics.inputs import check_consensus_depth, check_references
from repass.models.pretrained.natural import natural

Tables = list[tuple[list[int], Floats]]  # for each segment, its rows' places in a square table

# `select` weighs the same pairs once for each system.
_tables: WeakKeyDictionary[NBest, tuple[Metric, Tables]] = WeakKeyDictionary()


def as_written(nbest: NBest) -> tuple[list[str], list[str] | None]:
    """The hypotheses and the sources. A decoder's tokens are rewritten as people write."""
    nbest = nbest.in_words()
    sides = [(nbest.texts, nbest.form), (nbest.source or (), side_form(nbest, SOURCE))]
    texts, sources = (
        natural(texts, form)
        if form.punctuation == "split" or form.case in ("lower", "upper")
        else list(texts)
        for texts, form in sides
    )
    return texts, sources or None


@dataclass(eq=False, kw_only=True)
class Learned(Options, MeanScore):
    """The mean over segments, and within one over its references.

    A model that reads no reference always scores against the source.

    Args:
        reference: If false, score against the source alone.
    """

    reference: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.name, self.higher_is_better = self.kind, not self.is_error

    def signature(self, references: References) -> str:
        name = self._folder.name if Path(self.model).is_dir() else self.model
        own = {key: vars(self).get(key) for key in ("version", "label", "window")}
        own["reference"] = None if self.reference else "no"
        given = (f"{key}:{value}" for key, value in own.items() if value)
        return "|".join([self.name, f"model:{name}", *given])

    def scorer(self) -> Metric:
        return MeanScore(self.name, self.higher_is_better)

    def counts(self, nbest: NBest, references: References) -> Floats:
        texts, owners = nbest.in_words().texts, nbest.segment_of.tolist()
        against: list[list[str | None]] = [[None]] * len(nbest)
        if self._reads_reference:
            check_references(nbest, references)
            against = [list(map(str, own)) for own in references]
        rows = [
            (nbest.source[at] if nbest.source else None, text, reference)
            for at, text in zip(owners, texts, strict=True)
            for reference in against[at]
        ]
        sizes = [len(against[at]) for at in owners]
        totals = np.bincount(group_of(offsets_of(sizes)), self.scorer_model.score(rows))
        return np.column_stack([totals / sizes, np.ones(len(texts))])

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        if _tables.get(nbest, (None,))[0] is not self:
            _tables[nbest] = self, self._pair_scores(nbest)
        votes = np.split(posterior, nbest.offsets[1:-1])
        return np.concatenate(
            [
                (table @ np.bincount(places, own))[places]
                for (places, table), own in zip(_tables[nbest][1], votes, strict=True)
            ]
        )

    @property
    def _reads_reference(self) -> bool:
        return self.reference and self.scorer_model.reference != "never"

    def _pair_scores(self, nbest: NBest) -> Tables:
        check_consensus_depth(self.name, nbest, slow=True)
        texts, sources = as_written(nbest)
        places, groups = [], []
        for at, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
            distinct: dict[str, int] = {}
            places.append([distinct.setdefault(text, len(distinct)) for text in texts[start:end]])
            groups.append((sources[at] if sources else None, list(distinct)))
        tables = self.scorer_model.score_pairs(groups, self._reads_reference)
        return list(zip(places, tables, strict=True))


class Comet(Learned, CometOptions):
    """COMET (Rei et al. 2020), CometKiwi or xCOMET, times 100."""


@dataclass(eq=False)
class MetricX(Learned, MetricXOptions):
    """MetricX's error score (Juraska et al. 2023, 2024), from 0 to 25."""


@dataclass(eq=False)
class Pair(Learned, PairOptions):
    """A classifier's output for the reference and the hypothesis."""


class Embedding(Learned, EmbeddingOptions):
    """The cosine of sentence embeddings, times 100."""

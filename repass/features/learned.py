"""Quality estimation: a learned metric's score against the source."""

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.base import Needs
from repass.learned.metrics import as_written
from repass.learned.options import (
    CometOptions,
    EmbeddingOptions,
    MetricXOptions,
    Options,
    PairOptions,
)


class Estimate(Options):
    """Errors are negated, so that higher is better."""

    needs = Needs(source=True)

    def score(self, nbest: NBest) -> dict[str, Floats]:
        texts, sources = as_written(nbest)
        rows = zip(nbest.segment_of.tolist(), texts, strict=True)
        scores = self.scorer_model.score(
            [(sources[at] if sources else None, text, None) for at, text in rows]
        )
        return {self.kind: -scores if self.is_error else scores}


class Comet(Estimate, CometOptions):
    """The quality that a reference-free COMET model, such as CometKiwi, estimates."""


class MetricX(Estimate, MetricXOptions):
    """MetricX's estimate of the errors, negated so that higher is better."""


class Pair(Estimate, PairOptions):
    """A classifier's output for the source and the hypothesis."""


class Embedding(Estimate, EmbeddingOptions):
    """The cosine of the source's and the hypothesis's embeddings, times 100."""

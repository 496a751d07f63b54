"""Training the discriminative model, which is tuning with very many sparse features."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from repass.data.reading import read_listing
from repass.data.sparse import Sparse
from repass.errors import RepassError, log
from repass.metrics.resolve import make_metric
from repass.models.discriminative import DiscriminativeModel, extract
from repass.models.modelfile import check_output
from repass.plugins.options import require
from repass.tuning.risk import Risk
from repass.tuning.tune import tune


def train_discriminative(
    text: Path,
    *,
    output: Path,
    ref: Path | None = None,
    source: Path | None = None,
    metric: str = "wer",
    order: int = 2,
    context: tuple[str, ...] = (),
    penalty: float = 3.0,
) -> None:
    """Learns from N-best lists with references which n-grams mark better hypotheses.

    The lists' own scores take part in the training, so that the model learns only what they miss.

    Args:
        ref: The references, unless the lists hold them.
        source: The source, unless the lists hold it.
        metric: The metric to train for.
        order: The longest n-gram.
        context: Keys, or source, whose words are paired with the hypothesis's.
        penalty: The L2 penalty on the weights.
    """
    require(order >= 1, "order must be at least 1.")
    check_output(output)
    optimizer = Risk(penalty=penalty)
    measure = make_metric(metric)
    listing = read_listing(text, references=[ref] if ref else [], source=source)
    if listing.references is None or listing.nbest.sizes.max() < 2:
        cause = "this model learns from N-best lists with references."
        raise RepassError(f"{cause} Give lists as the text, and --ref unless they hold them.", text)
    nbest = listing.nbest.in_words()
    sparse = Sparse.from_rows(extract(nbest, order, context))
    # Numbers as names, so that no word is taken for one of the list's columns.
    numbered = replace(sparse, names=tuple(f"\t{n}" for n in range(len(sparse.names))))
    lists = replace(nbest, sparse=numbered)
    weights = tune(lists, listing.references, measure, optimizer, shrink=False)
    values = np.array([weights.get(name, 0.0) for name in numbered.names])
    kept = np.flatnonzero(np.abs(values) > 1e-4 * np.abs(values).max(initial=0))
    if not len(kept):
        raise RepassError("nothing in these lists could be learnt: none can be bettered.", text)
    learned = {sparse.names[at]: float(values[at]) for at in kept}
    DiscriminativeModel(learned, order, context, nbest.form).save(output)
    scores = weights.record["start_score"], weights.record["dev_score"]
    log.info("%d features; on the training lists, %.2f -> %.2f.", len(kept), *scores)

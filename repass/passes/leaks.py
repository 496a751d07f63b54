"""Finding the columns of a dev list that were computed from its references."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from repass.data.leaks import follows_errors, is_reference_column
from repass.data.nbest import SCORE, NBest
from repass.errors import RepassError, log, some
from repass.metrics.resolve import make_metric
from repass.passes.component import Component
from repass.tuning.dev_set import DevSet

_ROWS = 5_000  # only the first rows are examined


def leaking_columns(nbest: NBest, names: Sequence[str], dev_set: DevSet) -> list[str]:
    """Those of the columns that are named as a result is, or that follow the errors exactly."""
    found = list(filter(is_reference_column, names))
    # A model's count of unknown words can equal the errors of a very regular list.
    others = [name for name in names if name not in (SCORE, *found) and not name.endswith("_oov")]
    if not others:
        return found
    last = min(int(np.searchsorted(nbest.offsets, _ROWS)), len(nbest))
    sample = replace(nbest, features={name: nbest.features[name] for name in others}).part(0, last)
    usual = [make_metric(name, language=nbest.language) for name in ("wer", "bleu")]
    usual = usual if all(dev_set.references) else []  # human scores may stand alone
    for metric in (dev_set.metric.for_set(dev_set.references), *usual):
        scores = metric.sentence_score(metric.counts(sample, dev_set.references[:last]))
        found += follows_errors(sample, scores)
    return list(dict.fromkeys(found))


def warn_of_leaks(names: Sequence[str]) -> None:
    log.warning("%s was computed from the references, so it is not used as a feature.", some(names))


def refuse_leaks(scored: NBest, features: Sequence[Component], dev_set: DevSet) -> None:
    """For the columns that `column` read from a file.

    The user asked for these, so they are not just left out. One of only two values may well be an
    honest check that happens to find every error, so its name alone can give it away.
    """
    labels = tuple(f"{each.label}_" for each in features if each.use == "column")
    names = [name for name in scored.features if f"{name}_".startswith(labels)]
    names = [n for n in names if is_reference_column(n) or len(np.unique(scored.features[n])) > 2]
    if leaks := leaking_columns(scored, names, dev_set):
        cause = f"the column {some(leaks)} was computed from the references, so it is no feature."
        raise RepassError(f"{cause} Leave it out.")

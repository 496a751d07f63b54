"""Columns that were computed from the references, such as a hypothesis's WER.

Tuning on one would reach the oracle and report a gain that no real input can have. Such a column
is found by its name, or because it follows the dev set's errors exactly.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from repass.data.arrays import Floats, group_mean
from repass.data.filters import first_twins
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import is_broken
from repass.data.sparse import Sparse

_METRIC = re.compile(
    r"[wctms]er|cpwer|hter|wil|(?:s|sp|sent|sentence|sacre)?bleu|chrf(?:pp)?|meteor|rougel?|bleurt"
    r"|bertscore|x?comet|oracle|gold|refs?|references?"
)
_OUTCOME = re.compile(r"(?:.* )?(?:err(?:or)?s?(?: rate| count)?|edits|correct|label)")
# With one of these in the name, the metric was estimated, or measured against other hypotheses.
_NO_REFERENCE = re.compile(r"mbr|consensus|pairwise|exp(?:ected)?|pred(?:icted)?|est(?:imated)?"
                           r"|qe|kiwi|free|src|source")  # fmt: skip

_SAMPLE = 20_000  # rows
_COINCIDENCES = 20  # exact agreements, beyond those that any column has, before one is believed
_SHARE = 0.95


def is_reference_column(name: str) -> bool:
    """Whether the name is that of a result, as `wer`, `sentBLEU`, `chrF++` and `n_errors` are."""
    spellings = {name.lower(), re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()}
    for words in (re.findall(r"[^\W\d_]+", spelling[:100]) for spelling in spellings):
        named = any(map(_METRIC.fullmatch, words)) or _OUTCOME.fullmatch(" ".join(words))
        if named and "~" not in name and not any(map(_NO_REFERENCE.fullmatch, words)):
            return True
    return False


def reference_columns(nbest: NBest) -> list[str]:
    """The columns that are named as results are. A sparse feature's name often holds a word of the
    text, as `WI_wer` does, so it counts only if it is exactly a metric's name."""
    sparse = nbest.sparse.names if nbest.sparse else ()
    exact = (name for name in sparse if _METRIC.fullmatch(name.lower()))
    return [*filter(is_reference_column, nbest.features), *exact]


def as_details(nbest: NBest, names: Collection[str]) -> NBest:
    """The list with these columns kept as its rows' details, which nothing weighs."""
    if not (names := [name for name in nbest.column_names if name in names]):
        return nbest
    details = [dict(own) for own in nbest.details or [{}] * len(nbest.texts)]
    features, sparse = dict(nbest.features), nbest.sparse
    rows = [sparse[at] for at in range(len(sparse))] if sparse and {*names} - {*features} else []
    for name in names:
        dense = features.pop(name).tolist() if name in features else None
        for own, value in zip(details, dense or [r.pop(name, 0.0) for r in rows], strict=True):
            own[name] = value
    sparse = Sparse.from_rows(rows) if rows else sparse
    return replace(nbest, features=features, sparse=sparse, details=details)


def follows_errors(nbest: NBest, errors: Floats) -> list[str]:
    """The dense columns that follow the rows' `errors` (or sentence scores) within segments.

    The first pass's `score` is never named: it gives no gain over the first pass.
    """
    last = min(int(np.searchsorted(nbest.offsets, _SAMPLE)), len(nbest))
    nbest = nbest.part(0, last)
    rows = np.flatnonzero(first_twins(nbest) == np.arange(len(nbest.texts)))
    errors = np.asarray(errors, np.float64)
    rows = rows[np.lexsort((errors[rows], nbest.segment_of[rows]))]
    nbest, errors = nbest.take(rows), errors[rows]
    columns = {n: c for n, c in nbest.features.items() if n != SCORE and not is_broken(c).all()}
    return [
        name
        for name, column in columns.items()
        for sound in [np.where(is_broken(column), 0.0, column)]
        if _is_linear(nbest, errors, sound) or _has_same_order(nbest, errors, sound)
    ]


def _is_linear(nbest: NBest, errors: Floats, column: Floats) -> bool:
    """Whether the column lies on a line through each segment's errors, up to its rounding.

    Any two points do, so a segment with two hypotheses must also share the others' intercept.
    """
    offsets, starts = nbest.offsets, nbest.offsets[:-1]
    x, y = errors - group_mean(errors, offsets), column - group_mean(column, offsets)
    spread = np.maximum.reduceat(column, starts) - np.minimum.reduceat(column, starts)
    varies = errors[offsets[1:] - 1] > errors[starts]
    if not varies.any():
        return False
    slopes = np.add.reduceat(x * y, starts) / np.where(varies, np.add.reduceat(x * x, starts), 1)
    residuals = np.maximum.reduceat(np.abs(y - slopes[nbest.segment_of] * x), starts)
    intercepts = column[starts] - slopes * errors[starts]
    off_line = np.where(nbest.sizes > 2, residuals, abs(intercepts - np.median(intercepts[varies])))
    step = next((10.0**-d for d in range(7) if np.allclose(column, column.round(d), 0, 1e-9)), 0)
    fits = off_line <= np.minimum(2 * step, spread / 10) + spread * 1e-5
    fits &= slopes * np.median(slopes[varies]) > 0
    enough = np.maximum(nbest.sizes[fits] - 2, 1).sum() >= _COINCIDENCES
    return bool(enough and fits.sum() >= _SHARE * (varies | (spread > 0)).sum())


def _has_same_order(nbest: NBest, errors: Floats, column: Floats) -> bool:
    """For a metric that was smoothed in another way: the same ties, and much the same order.

    A strong model may well rank correctly, but it does not give different texts equal scores.
    """
    neighbours = nbest.ranks[1:] > 0
    tied, steps = np.isclose(np.diff(errors), 0)[neighbours], np.diff(column)[neighbours]

    ties_kept = np.isclose(steps[tied], 0).sum()
    ordered = max((steps[~tied] > 0).sum(), (steps[~tied] < 0).sum())
    enough = min(ties_kept, ordered) >= _COINCIDENCES
    return bool(enough and ties_kept >= _SHARE * tied.sum() and ordered >= 0.8 * (~tied).sum())

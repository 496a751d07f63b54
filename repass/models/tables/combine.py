"""Several translation tables as one, weighted for a domain.

Sennrich (2012), "Perplexity minimization for translation model domain adaptation".
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import check_writable, write_lines
from repass.errors import RepassError, log
from repass.models.tables.entries import FEATURES, Key, Table, check_alike
from repass.models.tables.lexical import LexicalTables
from repass.models.tables.scoring import Scorer
from repass.models.tables.spool import batches
from repass.models.tables.union import Union, unite
from repass.plugins.options import require
from repass.progress import progress

_BATCH = 5000
_FEW_PAIRS = 100


@dataclass(frozen=True)
class Weighting:
    """One feature's weights, and its dev cross-entropies in bits a pair if there was a dev set."""

    weights: tuple[float, ...]
    cross_entropy: float | None = None
    uniform_cross_entropy: float | None = None


@dataclass(frozen=True)
class Combination:
    features: Mapping[str, Weighting]
    dev_pairs: int = 0  # distinct ones
    dev_pairs_found: int = 0  # in some table; the cross-entropies are of these


def combine_tables(
    tables: tuple[Path, ...],
    *,
    output: Path,
    mode: Literal["interpolate", "counts"] = "interpolate",
    pairs: Path | None = None,
    source: Path | None = None,
    target: Path | None = None,
    align: tuple[Path, ...] = (),
    aligner: Path | None = None,
    max_length: int | None = None,
    lex_f2e: tuple[Path, ...] = (),
    lex_e2f: tuple[Path, ...] = (),
    weights: tuple[float, ...] = (),
    renormalize: bool = False,
) -> Combination:
    """Write one phrase or rule table with every pair of the given ones.

    Each feature gets the weights that minimise its cross-entropy on dev pairs: those of the
    extract file `pairs`, or those of `source` and `target` as `extract_pairs` finds them. Given
    `weights` are used instead, and a dev set then only measures them.
    """
    counted = mode == "counts"
    require(counted or mode == "interpolate", f"mode is 'interpolate' or 'counts', not {mode!r}.")
    require(len(tables) > 1, "give two or more tables to combine.")
    require(not (counted and renormalize), "renormalize is for the mode 'interpolate' alone.")
    require(
        len(lex_f2e) == len(lex_e2f) and len(lex_f2e) in (0, len(tables)),
        f"give an f2e and an e2f lexical table for each of the {len(tables)} tables, or none.",
    )
    require(bool(source) == bool(target), "dev text needs both its source and its target.")
    require(not (pairs and source), "give dev pairs or dev text, not both.")
    require(bool(source) or not (align or aligner or max_length), "give the dev text to align.")
    require(bool(pairs or source or weights), "give dev pairs, dev text, or the tables' weights.")
    given = _given(weights, len(tables)) if weights else None
    check_writable(output)

    opened = [Table(path, need_links=bool(lex_f2e), need_counts=counted) for path in tables]
    check_alike(opened)
    hierarchical = opened[0].hierarchical
    dev: Mapping[Key, float] = {}
    if pairs or source:
        from repass.models.tables.extract import extracted, read_pairs, tally  # loads numba

        if source and target:
            found = extracted(source, target, align, aligner, hierarchical, max_length)
        elif pairs:
            found = read_pairs(pairs, hierarchical)
        dev = tally(found, hierarchical)
    lexicons = {
        feature: LexicalTables(paths, opened, side, counted)
        for feature, side, paths in ((1, 0, lex_e2f), (3, 1, lex_f2e))
        if paths
    }
    scorer = Scorer(counted, renormalize, lexicons)
    with progress("Combining tables"), unite(opened, counted) as union:
        if given is None or pairs or source:
            result = _fit(union, scorer, dev, pairs or source, given)
        else:
            result = Combination(
                {f: Weighting(tuple(given[n].tolist())) for n, f in enumerate(FEATURES)}
            )
        chosen = np.array([feature.weights for feature in result.features.values()])
        write_lines(output, _lines(union, scorer, chosen))
    return result


def _given(weights: Sequence[float], tables: int) -> Floats:
    """Shape [features, tables], with rows that sum to one."""
    require(
        len(weights) in (tables, len(FEATURES) * tables),
        f"give {tables} weights, one for each table, or so many for each of the four features.",
    )
    require(min(weights) > 0 and sum(weights) < math.inf, "weights must be finite and above 0.")
    rows = np.resize(np.array(weights, np.float64), (len(FEATURES), tables))
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _fit(
    union: Union, scorer: Scorer, dev: Mapping[Key, float], path: Path | None, given: Floats | None
) -> Combination:
    sources = {source for source, _, _ in dev}
    found = [pair for pair in union.pairs(sources) if pair[:3] in dev]
    if not found:
        cause = f"none of its {len(dev)} pairs is in a table."
        remedy = "Give dev data of the tables' kind, direction, tokenisation and case."
        raise RepassError(f"{cause} {remedy}", path)
    if len(found) < _FEW_PAIRS and given is None:
        message = "%s: only %d of its %d pairs are in a table, so the weights are rough."
        log.warning(message, path, len(found), len(dev))
    counts = np.array([dev[pair[:3]] for pair in found])
    features = {}
    for number, mixture in enumerate(scorer.mixtures(found)):
        weights = mixture.fit(counts) if given is None else given[number]
        own, uniform = (
            mixture.cross_entropy(w, counts)[0] for w in (weights, np.ones_like(weights))
        )
        features[FEATURES[number]] = Weighting(tuple(weights.tolist()), own, uniform)
    return Combination(features, len(dev), len(found))


def _lines(union: Union, scorer: Scorer, weights: Floats) -> Iterator[str]:
    with progress("Writing", union.entries) as bar:
        for batch in batches(union.pairs(), _BATCH):
            yield from scorer.lines(batch, weights)
            bar.advance(int(np.count_nonzero([pair.found for pair in batch])))

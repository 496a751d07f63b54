"""`repass.tune` and `repass.rerank`: finding weights, and choosing by them."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from repass.api.evaluating import MetricLike, as_metrics
from repass.api.inputs import (
    Hypotheses,
    Texts,
    as_nbest,
    as_number,
    as_references,
    described,
    warning_once,
)
from repass.data.files import PathLike
from repass.data.leaks import as_details
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.data.weights import Weights, match_weights, read_weights, write_weights
from repass.errors import RepassError, some
from repass.metrics.inputs import reference_language
from repass.passes.leaks import leaking_columns, warn_of_leaks
from repass.plugins.spec import resolve_spec
from repass.report.advice import advise_on_tuning
from repass.report.markup import html_table, text_table
from repass.report.table import describe_tuning
from repass.tuning import tune as tuning
from repass.tuning.dev_set import DevSet

_SHOWN = 30


@dataclass(frozen=True, repr=False, eq=False)
class TunedWeights(Weights):
    """A mapping from column names to weights. `record` has the dev scores and the settings."""

    def save(self, path: PathLike) -> None:
        """As `repass tune` writes them, for `repass rerank --weights` and for pipelines."""
        write_weights(self, path)

    def __repr__(self) -> str:
        return "\n".join(text_table(*self._table()))

    def _repr_html_(self) -> str:
        return "\n".join(html_table(*self._table()))

    def _table(self) -> tuple[list[list[str]], list[str]]:
        names = [name for name in self if name not in self.sparse]
        names += sorted(self.sparse, key=lambda name: (-abs(self[name]), name))
        rows = [[name, f"{self[name]:.4g}"] for name in names[:_SHOWN]]
        rows += [[f"and {len(names) - _SHOWN} more", ""]] * (len(names) > _SHOWN)
        return [["column", "weight"], *rows], [describe_tuning(self.record)]


@warning_once()
def tune(
    dev: NBest,
    references: Texts,
    metric: MetricLike,
    *,
    optimizer: str | None = None,
    init: Mapping[str, float] | PathLike | None = None,
    fix: Mapping[str, float] | Iterable[str] = (),
    seed: int = 1,
    runs: int = 1,
    folds: int = 0,
    language: str | None = None,
) -> TunedWeights:
    """Weights for the columns of `dev` that score best against its references.

    They are never worse on `dev` than the start, which is `init` or else the first pass.
    `fix` holds weights at given values, or where they start. The weights of several `runs` are
    averaged, and `folds` also measures them by cross-validation.
    """
    nbest = as_nbest(dev, "dev")
    if not nbest.column_names:
        raise RepassError("dev has no columns to weigh. Give it some with repass.score.")
    truth = as_references(references, len(nbest), "dev")
    chosen, *others = as_metrics(metric, reference_language(truth, language))
    if others:
        raise RepassError("weights are tuned for one metric. Name the one that matters most.")
    if leaks := leaking_columns(nbest, list(nbest.features), DevSet(truth, chosen)):
        warn_of_leaks(leaks)
        nbest = as_details(nbest, leaks)
    fixed: tuning.Fixed = dict.fromkeys([fix] if isinstance(fix, str) else fix)
    weights = tuning.tune(
        nbest,
        truth,
        chosen,
        resolve_spec("optimizer", optimizer).make() if optimizer else None,
        init=None if init is None else _as_weights(init, nbest, "init"),
        fixed=_numbers(fix, "fix") if isinstance(fix, Mapping) else fixed,
        seed=int(seed),
        runs=runs,
        folds=folds,
    )
    advise_on_tuning(nbest, truth, chosen, weights.record)
    record = {**weights.record, **({"optimizer": optimizer} if optimizer else {})}
    return TunedWeights(weights.numbers, weights.sparse, record)


@warning_once()
def rerank(
    hypotheses: Hypotheses, weights: Mapping[str, float] | PathLike | None = None
) -> list[str]:
    """Each segment's best text by the weights, or a file of them; with none, its first."""
    nbest = as_nbest(hypotheses, "hypotheses")
    return best_texts(nbest, None if weights is None else _as_weights(weights, nbest, "weights"))


def _as_weights(given: Any, nbest: NBest, what: str) -> Weights:
    if isinstance(given, str | os.PathLike):
        return read_weights(given, nbest)
    if not isinstance(given, Mapping) or not given:
        cause = f"{what} must be a dict from column names to numbers, or a file"
        raise RepassError(f"{cause}, not {described(given)}.")
    weights = given if isinstance(given, Weights) else Weights(_numbers(given, what))
    known = {*nbest.column_names, *weights.sparse}
    if lacking := [f"'{name}'" for name in weights if name not in known]:
        raise RepassError(
            f"no column for the weight of {some(lacking)}. The list has "
            f"{some(nbest.features, 20) or 'none'}. Give every set the same features and scores "
            "with repass.score."
        )
    return match_weights(weights, nbest, f"`{what}`")


def _numbers(given: Mapping[str, Any], what: str) -> dict[str, float]:
    numbers = {}
    for name, value in given.items():
        if (number := as_number(value)) is None or not math.isfinite(number):
            raise RepassError(f"{what}[{name!r}] must be a finite number, not {described(value)}.")
        numbers[name] = number
    return numbers

"""`repass.combine_systems`. It is not `combine`, since a subpackage has that name."""

import os
from typing import Any

from repass.combine.combination import Combination, usual_methods
from repass.combine.votes import Votes, gather_votes
from repass.data.files import PathLike
from repass.data.nbest import NBest
from repass.data.pooling import as_one
from repass.data.ranking import best_texts
from repass.errors import RepassError, some
from repass.metrics.base import Metric
from repass.notebook.evaluating import Systems, as_metrics, as_systems, by_name
from repass.notebook.inputs import Texts, as_references, described, warning_once
from repass.plugins.find import find
from repass.plugins.options import parameters, require
from repass.plugins.spec import parse_spec, resolve_spec
from repass.report.forms import likely_metric
from repass.tuning.dev_set import DevSet


@warning_once()
def combine_systems(
    systems: Systems | NBest,
    *,
    dev: Systems | NBest | None = None,
    dev_references: Texts | None = None,
    metric: str | Metric | None = None,
    method: str | None = None,
    lm: PathLike | None = None,
    seed: int = 1,
) -> list[str]:
    """One text for each segment, from a dict of several systems' texts or N-best lists.

    With the same systems' output for a `dev` set, and `dev_references`, the combination is tuned,
    and the `method` (select, network or memt) is by default the best there. `lm` is an n-gram
    model for the last two.
    """
    if (dev is None) != (dev_references is None):
        raise RepassError("tuning needs both dev= and dev_references=. Give both, or neither.")
    votes = _votes(systems, "systems")
    judged = as_metrics(likely_metric(votes.nbest) if metric is None else metric)[0]
    speech = judged.name in ("wer", "cer")
    specs = [
        parse_spec("combiner", use)
        for use in ([method] if method else usual_methods(speech, dev is not None))
    ]
    modelled = [spec for spec in specs if "lm" in parameters(find("combiner", spec.use))]
    if lm is not None:
        require(bool(modelled), "lm= is for network and memt. For select, score the lists.")
        for spec in modelled:
            spec.options.setdefault("lm", os.fspath(lm))
    combination = Combination({s.use: resolve_spec("combiner", s).make() for s in specs})
    if dev is None:
        return best_texts(combination.run(votes, None))
    tuned = _votes(dev, "dev")
    if tuned.fixed and not (votes.fixed and set(tuned.systems) == set(votes.systems)):
        cause = f"dev has the systems {some(tuned.systems, 20)}, not {some(votes.systems, 20)}."
        raise RepassError(f"{cause} Tune on the same systems, under the same names.")
    dev_set = DevSet(as_references(dev_references, len(tuned), "dev"), judged, seed=seed)
    return best_texts(combination.run(votes, combination.fit(tuned, dev_set)))


def _votes(given: Any, what: str) -> Votes:
    if (several := by_name(given)) is None and not isinstance(given, NBest):
        cause = f'{what} must be a dict such as {{"a": texts, "b": texts}}, or an NBest'
        raise RepassError(f"{cause}, not {described(given)}.")
    nbest = as_one({what: given} if several is None else as_systems(several, what))
    if nbest.sizes.max() == 1:
        cause = f"{what} has one hypothesis for each segment."
        raise RepassError(f"{cause} To combine, give several systems or N-best lists.")
    return gather_votes(nbest)

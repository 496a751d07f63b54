"""Fitting a combination: from a dev set, from stored or given weights, or from the input alone."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from repass.combine import AGREEMENT, MBR, MEMT, NETWORK, SELECT, SINGLE
from repass.combine.apply import FittedCombination
from repass.combine.base import Fitted, Methods, kind_of
from repass.combine.choose import choose
from repass.combine.votes import Votes, blank_systems, gather_votes, votes_with_trust, with_trust
from repass.data.nbest import NBest
from repass.data.pooling import looks_spoken
from repass.data.weights import Weights
from repass.data.word_details import CONFIDENCES
from repass.errors import RepassError, log, some, suggest
from repass.metrics.base import Metric
from repass.tuning.dev_set import DevSet


def is_speech(sample: NBest, metric: Metric | None, kinds: Collection[str]) -> bool:
    """Punctuated transcripts look like translations. A user tells them apart by the metric, or by
    allowing only `kinds` of method that vote on words."""
    if metric.for_speech if metric else looks_spoken(sample):
        return True
    if not {*kinds} <= {NETWORK, MBR}:
        return False
    from repass.combine.network.networks import looks_translated

    return not looks_translated(sample)


def usual_methods(speech: bool, *, tuned: bool, features: bool, mbr: bool = False) -> list[str]:
    """The methods worth trying on a dev set; or with none, the one that suits the task.

    New sentences raise a translation's BLEU, but too many of them are ungrammatical. `mbr` is
    for lattices, of which the other methods see only the best paths.
    """
    if features or not speech:
        return [SELECT]
    return [SELECT, NETWORK, *[MBR] * mbr] if tuned else [MBR if mbr else NETWORK]


def fit_combination(
    methods: Methods,
    dev: NBest | None,
    dev_set: DevSet | None,
    *,
    weights: Mapping[str, float] | Fitted | None = None,
    features: Sequence[str] = (),
    folds: int = 0,
    alone: bool = False,
    sample: NBest | None = None,
    named: bool = True,
) -> FittedCombination:
    """`dev` and `sample` are pooled lists, of which one at least is given.

    `weights` are those of an earlier fit, or a table that names systems and features. `dev` has
    the columns of the `features`; `sample`, which is some of the input, need not have them.
    Trust is the user's, or that which the weights were tuned with, or else estimated on `sample`.
    Methods that the user has not `named` must beat the best system in cross-validation.
    """
    sample = sample or dev
    assert sample is not None
    if sample.sizes.max() == 1:
        cause = "there is one hypothesis for each segment."
        raise RepassError(f"{cause} To combine, give several systems or N-best lists.")
    kinds = set(map(kind_of, methods.values()))
    if features and SELECT not in kinds and not isinstance(weights, Fitted):
        cause = f"only `select` weighs features, so {some(features)} would be ignored."
        raise RepassError(f"{cause} Use that method, or add a `rescore` pass after this one.")
    votes = gather_votes(sample)
    if votes.fixed and (blank := blank_systems(sample)):
        log.warning("Every line is empty in %s. Did an earlier step fail?", some(blank))
    if isinstance(weights, Fitted):
        fitted: Fitted | None = _checked(weights, methods, features)
    elif dev and dev_set:
        dev_votes = votes if dev is sample else gather_votes(dev)
        how = partial(choose, methods, dev, folds=folds, alone=alone, named=named)
        fitted = _tune(methods, dev, dev_votes, dev_set, weights or {}, features, how)
    else:
        votes, fitted = _untuned(methods, votes, weights or {}, features)

    record = fitted.weights.record if fitted else {}
    method = record.get("method") or _default_method(methods, None, features)
    if (tuned := record.get("systems")) and set(tuned) != set(votes.systems):
        cause = f"the weights are for the systems {some(sorted(tuned), 20)}, but the input has"
        advice = "Tune on the same systems, under the same names."
        raise RepassError(f"{cause} {some(sorted(votes.systems), 20)}. {advice}")
    if not dev_set and method != SINGLE:
        untuned = "" if isinstance(weights, Fitted) else ", untuned: there is no dev set"
        log.info("Combining by %s%s.", method, untuned)
        if untuned and not looks_spoken(sample):
            log.info("Agreement among systems is not quality: the best may be outvoted.")
            if not named and not any(sample.source or ()):
                log.info("If these are transcripts, not translations, add --method network.")
    return FittedCombination(
        method=method,
        fitted=fitted,
        trust=_stored_trust(record) or votes.trust_by_name,
        fixed=bool(tuned) or votes.fixed,
        form=sample.with_language(sample.language).form,
        alone=alone,
        spoken=record.get("spoken", looks_spoken(sample)),
    )


def _default_method(methods: Methods, metric: Metric | None, features: Sequence[str]) -> str:
    """The one that runs untuned: of several, that which would be used with no dev set."""
    speech = metric is not None and metric.for_speech
    preferred = [SELECT] if features else [NETWORK] if speech else [MEMT, NETWORK]
    suited = (name for kind in preferred for name in methods if kind_of(methods[name]) == kind)
    return next(suited, next(iter(methods)))


def _tune(
    methods: Methods,
    dev: NBest,
    votes: Votes,
    dev_set: DevSet,
    table: Mapping[str, float],
    features: Sequence[str],
    chosen: Callable[[Votes, DevSet, str, Weights | None], Fitted],
) -> Fitted:
    """The weights that the table gives to features are held fixed."""
    name = _default_method(methods, dev_set.metric, features)
    votes, trusted, given = _read_table(table, methods, name, votes, features)
    if dev_set.metric.looks_up and votes.fixed and not trusted:
        # Where the best system fails a check, the next best by people's scores stands in.
        trust, order = votes.trust_by_name, dev_set.metric.ranked_systems(dev_set.references)
        trust = {system: trust[system] for system in order if system in trust} | trust
        votes, trusted = votes_with_trust(votes.nbest, trust, True), True
    votes = replace(votes, spoken=looks_spoken(dev), features=features)
    dev_set = replace(dev_set, fixed={**given, **dev_set.fixed})
    must_tune = bool(features or dev_set.fixed)
    default = None if must_tune else methods[name].defaults(votes, {})
    # The references know better than a few failed checks which of two systems to believe.
    equals = votes if trusted else replace(votes, trust=np.ones(len(votes.systems)))
    if default is not None and _cannot_tell_apart(equals, kind_of(methods[name])):
        name, default = SINGLE, None
    fitted = chosen(votes, dev_set, name, default)
    record = {**fitted.weights.record, "systems": list(votes.systems) if votes.fixed else None}
    if features:
        record["features"] = list(features)
    if trusted or (votes.fixed and record["tuned"]):
        record |= {"trust": votes.trust_by_name, "spoken": votes.spoken}
    return replace(fitted, weights=replace(fitted.weights, record=record))


def _untuned(
    methods: Methods, votes: Votes, table: Mapping[str, float], features: Sequence[str]
) -> tuple[Votes, Fitted | None]:
    name = _default_method(methods, None, features)
    votes, _, given = _read_table(table, methods, name, votes, features)
    if unweighed := _unweighed(features, given):
        raise RepassError(
            f"with no dev set, the feature {some(unweighed)} has no weight and would be ignored. "
            f"Give --dev and --dev-ref, or a weight, as in --weights {_column(unweighed[0])}=1."
        )
    if not any(given.values()) and _cannot_tell_apart(votes, kind_of(methods[name])):
        one, other = sorted(votes.systems)
        raise RepassError(
            f"nothing tells which of '{one}' and '{other}' to believe where they differ. Give "
            f"--dev and --dev-ref, or a third system, or more weight to the better one, as in "
            f"--weights {one}=2,{other}=1."
        )
    if not given or (weights := methods[name].defaults(votes, given)) is None:
        return votes, None
    return votes, Fitted(replace(weights, record={"method": name, "features": list(features)}))


def _read_table(
    table: Mapping[str, float], methods: Methods, method: str, votes: Votes, features: Sequence[str]
) -> tuple[Votes, bool, dict[str, float]]:
    """The votes with the table's trust, whether it gave any, and the weights of its columns."""
    if not table:
        return votes, False, {}
    columns = methods[method].defaults(votes, {}) or Weights({})
    given = {
        name: weight
        for name, weight in table.items()
        if name not in votes.systems and (name in columns or _is_column_of(name, features))
    }
    trust = {name: weight for name, weight in table.items() if name not in given}
    for name, weight in trust.items():
        if votes.fixed and name not in votes.systems:
            advice = suggest(name, [*votes.systems, *map(_column, features)])
            raise RepassError(f"`weights` names no system: '{name}'. {advice}")
        if not weight > 0:
            raise RepassError(f"the weight of '{name}' must be above 0. `only` leaves systems out.")
    return with_trust(votes, trust) if trust else votes, bool(trust), given


def _column(feature: str) -> str:
    """A function's column has its name, without the file's."""
    return feature.rpartition(":")[2]


def _is_column_of(column: str, features: Collection[str]) -> bool:
    names = [*features, *map(_column, features)]
    return any(column == name or column.startswith(f"{name}_") for name in names)


def _unweighed(features: Sequence[str], weights: Collection[str]) -> list[str]:
    return [name for name in features if not any(_is_column_of(key, [name]) for key in weights)]


def _cannot_tell_apart(votes: Votes, kind: str) -> bool:
    """Whether two equally trusted systems differ, and not both have confidences.

    One system's confidences are not enough, since the other may be far worse or far better.
    """
    if len(votes.systems) != 2 or votes.trust[0] != votes.trust[1]:
        return False
    nbest, confidences = votes.nbest, [set[float](), set[float]()]
    for system, row in zip(votes.system.tolist(), nbest.details or (), strict=False):
        if kind == NETWORK and isinstance(stated := row.get(CONFIDENCES), list | tuple):
            confidences[system].update(each for each in stated if isinstance(each, int | float))
    with_alternatives = set(votes.system[votes.ranks > 0].tolist())
    if all(system in with_alternatives or len(confidences[system]) > 1 for system in (0, 1)):
        return False
    firsts = nbest.take(votes.ballots[:-1])
    return any(len(set(firsts.texts[a:b])) > 1 for a, b in pairwise(firsts.offsets.tolist()))


def _checked(fitted: Fitted, methods: Methods, features: Sequence[str]) -> Fitted:
    method = fitted.weights.record["method"]
    if method != SINGLE and method not in methods:
        raise RepassError(f"the weights are for the method '{method}'. Use that.")
    tuned_with = fitted.weights.record.get("features", ())
    unweighed = [name for name in _unweighed(features, fitted.weights) if name not in tuned_with]
    if AGREEMENT in fitted.weights and unweighed:
        cause = f"the weights were tuned without {some(unweighed)}, which would be ignored."
        raise RepassError(f"{cause} Tune again with the same features.")
    return fitted


def _stored_trust(record: Mapping[str, object]) -> dict[str, float] | None:
    if (trust := record.get("trust")) is None:
        return None
    if not isinstance(trust, dict) or not all(
        isinstance(value, int | float) and 0 < value < 1e9 for value in trust.values()
    ):
        raise RepassError("the stored trust in the systems is damaged. Tune again.")
    return trust

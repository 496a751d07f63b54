"""From a pipeline file to passes with checked options. Nothing is read or trained yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from repass.errors import RepassError, suggest
from repass.features.apply import text_argument
from repass.metrics.resolve import resolve_metric
from repass.passes.chain import Kind
from repass.pipeline.loading import Pipeline
from repass.pipeline.parts import Part, as_spec, plan_feature, plan_part
from repass.pipeline.schema import PassTable, TuneTable, Use
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import Factory, find, installed, is_installed
from repass.plugins.options import Plugin, parameters
from repass.plugins.spec import Spec, parse_spec, resolve_spec

CHOOSE = "combine"  # the pass that chooses its method of combination
CUTS = ("split", "merge")
KEPT = 10  # of a combination's list, which is new and so is written unasked
_PLUGGED: tuple[Kind, ...] = ("pass", "combiner", "step", "decoder")


@dataclass(frozen=True)
class TunePlan:
    table: TuneTable
    metric: Plugin
    optimizer: Plugin | None


@dataclass(frozen=True)
class PassPlan:
    use: str
    kind: Kind
    parts: Sequence[Part]  # the pass's plug-in; for `combine`, the methods that it may choose
    only: Sequence[str]
    features: Sequence[Part]
    weights: Path | Mapping[str, float] | None
    tune: TunePlan | None
    on_source: bool = False  # a text step that rewrites the source
    alone: bool = False  # a combination that takes each segment by itself
    choice: bool = False  # `parts` is every method, and the metric says which are worth trying


def plan_passes(pipeline: Pipeline) -> list[PassPlan]:
    named = {}
    for name, use in pipeline.file.features.items():
        with pipeline.at("features", name):
            spec = as_spec("feature", use)
            named[name] = plan_feature(
                Spec(name, spec.use, spec.options), pipeline.locate, pipeline.file.seed
            )
    passes = []
    for index, table in enumerate(pipeline.file.passes):
        with pipeline.at("passes", index):
            passes.append(_plan_pass(table, named, pipeline))
    return _listing_no_more(passes, KEPT if pipeline.file.keep is None else pipeline.file.keep)


def _listing_no_more(passes: list[PassPlan], keep: int) -> list[PassPlan]:
    """A search lists hundreds of hypotheses, of which only `keep` are read if no pass chooses."""
    choosing = [at for at, each in enumerate(passes) if each.kind not in ("step", "cut")]
    if not choosing or (last := passes[choosing[-1]]).kind != "combiner":
        return passes

    def shortened(part: Part) -> Part:
        options = {"top": max(keep, 1), **part.plugin.options}
        shorter = replace(part, plugin=replace(part.plugin, options=options))
        return shorter if part.use == "memt" else part

    passes[choosing[-1]] = replace(last, parts=list(map(shortened, last.parts)))
    return passes


def plan_metrics(pipeline: Pipeline, passes: Sequence[PassPlan]) -> list[Plugin]:
    """What results are reported in: the file's metrics, or else the last one tuned for."""
    with pipeline.at("metric"):
        given = [_metric(use, pipeline) for use in _file_metrics(pipeline)]
    return given or [step.tune.metric for step in passes if step.tune][-1:]


def _file_metrics(pipeline: Pipeline) -> list[Use]:
    metric = pipeline.file.metric
    return metric if isinstance(metric, list) else [metric] if metric else []


def _metric(use: Use, pipeline: Pipeline, tokenize: str | None = None) -> Plugin:
    return _tried(resolve_metric(as_spec("metric", use), pipeline.locate, tokenize))


def _tried(plugin: Plugin) -> Plugin:
    """For plug-ins that are cheap to build, and refuse values that are out of range."""
    plugin.make()
    return plugin


def _plan_pass(table: PassTable, named: Mapping[str, Part], pipeline: Pipeline) -> PassPlan:
    naming = "decoder" if table.use.partition(":")[0] in BUILT_IN["decoder"] else "pass"
    spec = as_spec(naming, {"use": table.use, **(table.model_extra or {})})
    kind = _kind_of(spec.use, pipeline)
    options, side = spec.options, "text"
    if kind in ("step", "cut") and (table.features or table.weights is not None or table.tune):
        raise RepassError(f"'{spec.use}' only rewrites text: it has no features, weights or tune.")
    prunes = options and not table.features
    if kind == "pass" and table.tune is None and table.weights is None and not prunes:
        raise RepassError('a pass needs `weights`, or `tune = { on = "dev", metric = "..." }`.')
    if kind == "combiner" and table.tune and isinstance(table.weights, str):
        raise RepassError("a combination takes either a file of `weights` or `tune`, not both.")
    if kind == "decoder" and (table.features or (table.tune and table.tune.folds)):
        raise RepassError("a decoder has no features or folds. Give them to a `rescore` pass.")
    if kind != "decoder" and table.tune and table.tune.rounds is not None:
        raise RepassError("key 'rounds' is for tuning a decoder.")
    if kind == "step" and (side := options.pop("side", side)) not in ("text", "source"):
        raise RepassError(f'key \'side\' must be "text" or "source", not {side!r}.')
    if not isinstance(alone := kind == "combiner" and options.pop("alone", False), bool):
        raise RepassError(f"key 'alone' must be true or false, not {alone!r}.")
    choice = spec.use == CHOOSE and "methods" not in options
    if spec.use == CHOOSE:
        parts = _plan_methods(options, named, pipeline)
    elif kind == "cut":
        _refuse_unknown_keys(options, [])
        parts = []
    else:
        parts = [_plan_part(kind, spec, named, pipeline)]
    if table.features and {part.use for part in parts} <= {"network", "memt"} and kind != "pass":
        raise RepassError(
            "only `select` weighs features. Give them to a `rescore` pass after this."
        )
    return PassPlan(
        use=spec.use,
        kind=kind,
        parts=parts,
        only=table.only,
        features=[_feature_named(name, named, pipeline) for name in table.features],
        weights=pipeline.locate(table.weights) if isinstance(table.weights, str) else table.weights,
        tune=_plan_tuning(table.tune, pipeline) if table.tune else None,
        on_source=side == "source",
        alone=alone,
        choice=choice,
    )


def _kind_of(use: str, pipeline: Pipeline) -> Kind:
    if use in (CHOOSE, *CUTS):
        return "combiner" if use == CHOOSE else "cut"
    if ":" in use or use.endswith(".py"):
        factory = find("pass", use, pipeline.locate)
        if hasattr(factory, "candidates"):
            return "pass"
        if hasattr(factory, "decode"):
            return "decoder"
        return "combiner" if hasattr(factory, "prepare") else "step"
    for known in (BUILT_IN.__getitem__, installed):  # the second reads every package's metadata
        for kind in _PLUGGED:
            if use in known(kind):
                return kind
    names = [CHOOSE, *CUTS, *(name for kind in _PLUGGED for name in installed(kind))]
    raise RepassError(f"unknown pass '{use}'. {suggest(use, names)}")


def _plan_part(kind: Kind, spec: Spec, named: Mapping[str, Part], pipeline: Pipeline) -> Part:
    factory: Factory = find(kind, spec.use, pipeline.locate)
    trainer = getattr(factory, "trainer", None)
    if not trainer:
        _refuse_unknown_keys(spec.options, [*parameters(factory), "model"])
    label, seed, given = f"pass '{spec.use}'", pipeline.file.seed, text_argument(factory)
    if kind == "decoder" and "seed" in parameters(factory):
        spec.options.setdefault("seed", seed)
    part = plan_part(spec, factory, label, pipeline.locate, seed, trainer, given, named)
    if kind == "pass":
        _tried(part.plugin)
    return part


def _plan_methods(
    options: Mapping[str, Any], named: Mapping[str, Part], pipeline: Pipeline
) -> list[Part]:
    """An `lm` goes to every method that takes one."""
    _refuse_unknown_keys(options, ["methods", "lm"])
    methods = options.get("methods", ["select", "network", "memt"])
    if not (
        isinstance(methods, list) and methods and all(isinstance(m, str | dict) for m in methods)
    ):
        raise RepassError('key \'methods\' must be a list such as ["select", "memt,beam=50"].')
    parts = []
    for method in methods:
        spec = as_spec("combiner", method)
        if "lm" in options and "lm" in parameters(find("combiner", spec.use, pipeline.locate)):
            spec.options.setdefault("lm", options["lm"])
        parts.append(_plan_part("combiner", spec, named, pipeline))
    if "lm" in options and not any("lm" in parameters(part.plugin.factory) for part in parts):
        raise RepassError("key 'lm' is for network and memt. Give `select` the feature ngram.")
    if len({part.label for part in parts}) < len(parts):
        raise RepassError("key 'methods' has one twice. Name each, as in wide=memt,beam=500.")
    return parts


def _refuse_unknown_keys(options: Mapping[str, Any], own: list[str]) -> None:
    known = [*PassTable.model_fields, *own]
    for key in options:
        if key.replace("-", "_") not in known:
            raise RepassError(f"unknown key '{key}'. {suggest(key, known)}")


def _feature_named(name: str, named: Mapping[str, Part], pipeline: Pipeline) -> Part:
    """A name from [features], or a feature written out in place."""
    if name in named:
        return named[name]
    spec = parse_spec("feature", name)
    in_file = ":" in name or name.endswith(".py")
    if name == spec.use and not in_file and not is_installed("feature", name):
        choices = [*named, *installed("feature")]
        raise RepassError(f"unknown feature '{name}'. {suggest(name, choices)}")
    return plan_feature(spec, pipeline.locate, pipeline.file.seed)


def _plan_tuning(table: TuneTable, pipeline: Pipeline) -> TunePlan:
    if table.on not in pipeline.file.sets:
        raise RepassError(
            f"no set '{table.on}' to tune on. {suggest(table.on, pipeline.file.sets)}"
        )
    if table.on.lower().startswith("test"):
        raise RepassError(f"'{table.on}' is a test set, and must not be tuned on. Use a dev set.")
    if not (metric := table.metric or next(iter(_file_metrics(pipeline)), None)):
        raise RepassError('tuning needs a metric, such as metric = "bleu" or "wer".')
    optimizer = None
    if table.optimizer is not None:
        spec = as_spec("optimizer", table.optimizer)
        optimizer = _tried(resolve_spec("optimizer", spec, pipeline.locate))
    return TunePlan(table, _metric(metric, pipeline, table.tokenize), optimizer)

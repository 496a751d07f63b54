"""From a pipeline's tables to passes with checked options. Nothing is read or trained yet."""

from collections.abc import Sequence
from dataclasses import replace

from repass.data.language import Language
from repass.errors import RepassError, suggest
from repass.metrics.resolve import resolve_metric
from repass.passes.base import Pass, Tuning
from repass.passes.combining import Combining
from repass.passes.component import Component, Resolver, Use, as_spec
from repass.passes.decoding import Decoding
from repass.passes.kinds import kind_of
from repass.passes.ranking import ROUNDS_MISPLACED, Ranking
from repass.pipeline.loading import Pipeline
from repass.pipeline.schema import PassTable, TuneTable
from repass.plugins.builtin import BUILT_IN
from repass.plugins.spec import Spec, resolve_spec

_KEPT = 10  # hypotheses of a combination's list, which is new and so is written unasked


def plan_passes(pipeline: Pipeline, language: Language | None = None) -> list[Pass]:
    """`language` is that of the references, for the metrics."""
    resolver = Resolver(pipeline.locate, pipeline.root, pipeline.file.seed)
    named = dict(pipeline.objects)
    for name, use in pipeline.file.features.items():
        with pipeline.at("features", name):
            spec = as_spec("feature", use)
            named[name] = resolver.feature(Spec(name, spec.use, spec.options))
    passes = []
    for index, table in enumerate(pipeline.file.passes):
        with pipeline.at("passes", index):
            passes.append(_plan_pass(table, replace(resolver, features=named), pipeline, language))
    return _with_memt_depth(passes, depth_to_write(pipeline, passes))


def depth_to_write(pipeline: Pipeline, passes: Sequence[Pass]) -> int:
    """How many hypotheses a segment go to output/SET.jsonl."""
    usual = _KEPT if any(isinstance(each, Combining) for each in passes) else 1
    return usual if pipeline.file.keep is None else max(pipeline.file.keep, 1)


def plan_metrics(
    pipeline: Pipeline, passes: Sequence[Pass], language: Language | None = None
) -> list[Component]:
    """What results are reported in: the file's metrics, or else the last one tuned for."""
    with pipeline.at("metric"):
        given = [_metric(use, pipeline, None, language) for use in _file_metrics(pipeline)]
    return given or [each.tune.metric for each in passes if each.tune][-1:]


def _plan_pass(
    table: PassTable, resolver: Resolver, pipeline: Pipeline, language: Language | None
) -> Pass:
    name = table.use.partition(":")[0]  # these take a model after a colon
    naming = next((kind for kind in ("decoder", "corrector") if name in BUILT_IN[kind]), "pass")
    spec = as_spec(naming, {"use": table.use, **(table.model_extra or {})})
    kind = kind_of(spec.use, pipeline.locate)
    if not kind.fitted.chooses and (table.features or table.weights is not None or table.tune):
        raise RepassError(f"'{spec.use}' only rewrites text: it has no features, weights or tune.")
    if table.tune and table.tune.rounds is not None and kind not in (Decoding, Ranking):
        raise RepassError(ROUNDS_MISPLACED)
    return kind(
        use=spec.use,
        only=table.only,
        features=[resolver.feature(name) for name in table.features],
        weights=pipeline.locate(table.weights) if isinstance(table.weights, str) else table.weights,
        tune=_plan_tuning(table.tune, pipeline, language) if table.tune else None,
    ).with_options(spec.options, resolver)


def _plan_tuning(table: TuneTable, pipeline: Pipeline, language: Language | None) -> Tuning:
    if table.on not in (sets := pipeline.file.sets):
        raise RepassError(f"no set '{table.on}' to tune on. {suggest(table.on, sets)}")
    if table.on.lower().startswith("test"):
        raise RepassError(f"'{table.on}' is a test set, and must not be tuned on. Use a dev set.")
    if not (metric := table.metric or next(iter(_file_metrics(pipeline)), None)):
        raise RepassError('tuning needs a metric, such as metric = "bleu" or "wer".')
    optimizer = None
    if table.optimizer is not None:
        spec = as_spec("optimizer", table.optimizer)
        optimizer = Component(None, spec.use, resolve_spec("optimizer", spec, pipeline.locate))
        optimizer.make()  # refuses values that are out of range
    settings = table.model_dump(exclude={"metric", "tokenize", "optimizer"})
    scoring = _metric(metric, pipeline, table.tokenize, language)
    return Tuning(metric=scoring, optimizer=optimizer, seed=pipeline.file.seed, **settings)


def _file_metrics(pipeline: Pipeline) -> list[Use]:
    metric = pipeline.file.metric
    return [*metric] if isinstance(metric, list) else [metric] if metric else []


def _metric(
    use: Use, pipeline: Pipeline, tokenize: str | None, language: Language | None
) -> Component:
    if isinstance(use, str) and use in pipeline.objects:
        return pipeline.objects[use]
    spec = as_spec("metric", use)
    depends = Resolver(pipeline.locate).listed_files(spec.options.pop("depends", None))
    plugin = resolve_metric(spec, pipeline.locate, tokenize, language)
    return Component(None, spec.use, plugin, pipeline.root, depends=depends)


def _with_memt_depth(passes: list[Pass], depth: int) -> list[Pass]:
    """The passes with a final MEMT's list cut to `depth`, as no more is read."""
    at = max((at for at, each in enumerate(passes) if each.fitted.chooses), default=0)
    if isinstance(last := passes[at], Combining):
        methods = [
            each.with_options({"top": depth, **each.plugin.options}) if each.use == "memt" else each
            for each in last.components
        ]
        passes[at] = replace(last, components=methods)
    return passes

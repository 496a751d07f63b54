"""From a metric as a user names it to one that can be built."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from repass.data.language import Language
from repass.errors import RepassError, log, suggest
from repass.metrics.base import Metric
from repass.metrics.function import FunctionMetric, segment_parameters
from repass.metrics.normalized import Normalized, basic, straight_quotes, whisper
from repass.plugins.find import Factory, find
from repass.plugins.options import MODEL, Plugin, check_options, parameters
from repass.plugins.spec import Spec, parse_spec

NORMALIZERS = {"basic": basic, "whisper": whisper, "quotes": straight_quotes}


def resolve_metric(
    spec: Spec | Factory,
    locate: Callable[[str], Path] = Path,
    tokenize: str | None = None,
    language: Language | str | None = None,
) -> Plugin:
    """A named metric, or a function of (source, hypothesis, references).

    Every named metric takes the option `normalize`. `language` goes to a metric that has an
    option of that name, unless the spec sets it.
    """
    if not isinstance(spec, Spec):
        if not segment_parameters(spec):
            raise RepassError("a function that is a metric takes (source, hypothesis, references).")
        return _of_function(spec, {}, "the metric", locate)
    options, factory = dict(spec.options), find("metric", spec.use, locate)
    normalize = options.pop("normalize", "none")
    if _takes_tokenizer(spec, tokenize, locate):
        options["tokenize"] = tokenize
    if language and _asks_for_language(factory):
        options.setdefault("language", Language.of(language).code)
    label = f"metric '{spec.use}'"
    if (own := segment_parameters(factory)) and not options.keys() & {MODEL, *own}:
        metric = _of_function(factory, options, label, locate)
    else:
        metric = Plugin(factory, check_options(factory, options, label, locate))
    if normalize == "none":
        return metric
    if not isinstance(normalize, str) or normalize not in NORMALIZERS:
        advice = suggest(str(normalize), ["none", *NORMALIZERS])
        raise RepassError(f"option 'normalize' cannot be {normalize!r}. {advice}")
    return Plugin(_normalized, {"metric": metric, "name": normalize})


def make_metric(
    given: str | Factory, tokenize: str | None = None, language: Language | str | None = None
) -> Metric:
    spec = parse_spec("metric", given) if isinstance(given, str) else given
    metric: Metric = resolve_metric(spec, Path, tokenize, language).make()
    return metric


def make_metrics(
    given: Sequence[str | Factory],
    tokenize: str | None = None,
    language: Language | str | None = None,
) -> list[Metric]:
    """The tokeniser goes to the metrics that have one. It is warned of only if none has."""
    takers = [
        text for text in given if isinstance(text, str)
        and "tokenize" in parameters(find("metric", parse_spec("metric", text).use))
    ] or given  # fmt: skip
    return [make_metric(each, tokenize if each in takers else None, language) for each in given]


def _asks_for_language(factory: Factory) -> bool:
    """A plug-in's own default for an option called `language` is left alone."""
    option = parameters(factory).get("language")
    return option is not None and option.default is None


def _of_function(
    function: Factory, options: dict[str, Any], label: str, locate: Callable[[str], Path]
) -> Plugin:
    """`higher_is_better` is an option, or else an attribute of the function."""
    higher = options.pop("higher_is_better", getattr(function, "higher_is_better", True))
    direction = check_options(
        FunctionMetric, {"higher_is_better": higher}, label, supplied=["function"]
    )
    checked = check_options(function, options, label, locate, segment_parameters(function))
    return Plugin(FunctionMetric, {"function": Plugin(function, checked), **direction})


def with_tokenizer(text: str, tokenize: str | None) -> str:
    """The metric and `--tokenize` in one string."""
    spec = parse_spec("metric", text)
    if not _takes_tokenizer(spec, tokenize):
        return text
    options = spec.options | {"tokenize": tokenize}
    return ",".join([spec.use, *(f"{key}={value}" for key, value in options.items())])


def _takes_tokenizer(
    spec: Spec, tokenize: str | None, locate: Callable[[str], Path] = Path
) -> bool:
    """As in sacrebleu, only some metrics have a tokeniser."""
    if tokenize and "tokenize" in parameters(find("metric", spec.use, locate)):
        return True
    if tokenize and tokenize != "none":
        log.warning("'%s' has no tokeniser to choose, so '%s' is ignored.", spec.use, tokenize)
    return False


def _normalized(metric: Plugin, name: str) -> Metric:
    return Normalized(metric.make(), name, NORMALIZERS[name])

"""From a metric as a user names it to one that can be built."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from repass.data.language import Language
from repass.errors import RepassError, log, suggest
from repass.metrics.base import LanguageMetric, Metric
from repass.metrics.function import FunctionMetric, segment_parameters
from repass.metrics.normalized import NORMALIZERS, Normalized
from repass.metrics.tokenized import TokenizedMetric
from repass.metrics.tokenizers import default_tokenizer
from repass.plugins.find import Factory, find, is_ours
from repass.plugins.options import MODEL, Plugin, check_options, parameters
from repass.plugins.spec import Spec, parse_spec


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
    if language and _asks_for_language(factory) and "language" not in options:
        options["language"] = Language.of(language).code
        _pin_mecab(factory, options, Language.of(language))
    label = f"metric '{spec.use}'"
    if is_ours(factory) and MODEL in options and (folder := locate(str(options[MODEL]))).is_dir():
        options[MODEL] = str(folder)  # otherwise it is a hub's name
    if (own := segment_parameters(factory)) and not options.keys() & {MODEL, *own}:
        metric = _of_function(factory, options, label, locate)
    else:
        metric = Plugin(factory, check_options(factory, options, label, locate))
    if normalize == "none":
        return metric
    names = str(normalize).split("+")
    for name in names:
        if name not in NORMALIZERS:
            advice = suggest(name, ["none", *NORMALIZERS])
            raise RepassError(f"option 'normalize' cannot be {normalize!r}. {advice}")
    code = Language.of(language).code if language else None
    return Plugin(_normalized, {"metric": metric, "names": names, "language": code})


def make_metric(
    given: str | Factory,
    tokenize: str | None = None,
    language: Language | str | None = None,
    locate: Callable[[str], Path] = Path,
) -> Metric:
    spec = parse_spec("metric", given) if isinstance(given, str) else given
    metric: Metric = resolve_metric(spec, locate, tokenize, language).make()
    return metric


def make_utility(metric: str | None, model: str | None, tokenize: str | None = None) -> Metric:
    """The metric of MBR. Its model comes apart, so that it is cached and bundled as any other."""
    return make_metric(",model=".join(filter(None, (metric, model))), tokenize)


def make_metrics(
    given: Sequence[str | Factory],
    tokenize: str | None = None,
    language: Language | str | None = None,
    locate: Callable[[str], Path] = Path,
) -> list[Metric]:
    """The tokeniser goes to the metrics that need one, such as BLEU; if there is none, to all.

    WER and TER then stay as their reference tools count them. `none` goes to any that has one.
    """
    factories = [
        find("metric", parse_spec("metric", each).use, locate) if isinstance(each, str) else each
        for each in given
    ]
    takes = [
        "tokenize" in parameters(factory)
        and (tokenize == "none" or not getattr(factory, "splits_at_spaces", False))
        for factory in factories
    ]
    return [
        make_metric(each, tokenize if own or not any(takes) else None, language, locate)
        for each, own in zip(given, takes, strict=True)
    ]


def _pin_mecab(factory: Factory, options: dict[str, Any], language: Language) -> None:
    """Options key the cache, so they must change when MeCab is installed or removed."""
    ours = isinstance(factory, type) and issubclass(factory, TokenizedMetric)
    mecab = language.bleu_tokenizer.endswith("-mecab")
    if ours and mecab and "tokenize" in parameters(factory) and "tokenize" not in options:
        options["tokenize"] = default_tokenizer(language)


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


def _normalized(metric: Plugin, names: Sequence[str], language: str | None) -> Metric:
    made = metric.make()
    own = made.language if isinstance(made, LanguageMetric) else None
    return Normalized(made, names, own.code if own else language)

"""From a metric as a user names it to one that can be built."""

from collections.abc import Callable
from pathlib import Path

from repass.data.language import Language
from repass.errors import RepassError, log, suggest
from repass.metrics.base import Metric
from repass.metrics.normalized import Normalized, basic, straight_quotes, whisper
from repass.plugins.find import find
from repass.plugins.options import Plugin, parameters, resolve
from repass.plugins.spec import Spec, parse_spec

NORMALIZERS = {"basic": basic, "whisper": whisper, "quotes": straight_quotes}


def resolve_metric(
    spec: Spec,
    locate: Callable[[str], Path] = Path,
    tokenize: str | None = None,
    language: Language | str | None = None,
) -> Plugin:
    """Every metric takes the option `normalize`.

    `language` goes to a metric that has an option of that name, unless the spec sets it.
    """
    options = dict(spec.options)
    normalize = options.pop("normalize", "none")
    if _heeds(spec, tokenize, locate):
        options["tokenize"] = tokenize
    if language and "language" in parameters(find("metric", spec.use, locate)):
        options.setdefault("language", Language.of(language).code)
    metric = resolve("metric", spec.use, options, locate)
    if normalize == "none":
        return metric
    if not isinstance(normalize, str) or normalize not in NORMALIZERS:
        advice = suggest(str(normalize), ["none", *NORMALIZERS])
        raise RepassError(f"option 'normalize' cannot be {normalize!r}. {advice}")
    return Plugin(_normalized, {"metric": metric, "name": normalize})


def make_metric(
    text: str, tokenize: str | None = None, language: Language | str | None = None
) -> Metric:
    metric: Metric = resolve_metric(parse_spec("metric", text), Path, tokenize, language).make()
    return metric


def with_tokenizer(text: str, tokenize: str | None) -> str:
    """The metric and `--tokenize` in one string."""
    spec = parse_spec("metric", text)
    if not _heeds(spec, tokenize):
        return text
    options = spec.options | {"tokenize": tokenize}
    return ",".join([spec.use, *(f"{key}={value}" for key, value in options.items())])


def _heeds(spec: Spec, tokenize: str | None, locate: Callable[[str], Path] = Path) -> bool:
    """As in sacrebleu, only some metrics have a tokeniser."""
    if tokenize and "tokenize" in parameters(find("metric", spec.use, locate)):
        return True
    if tokenize and tokenize != "none":
        log.warning("'%s' has no tokeniser to choose, so '%s' is ignored.", spec.use, tokenize)
    return False


def _normalized(metric: Plugin, name: str) -> Metric:
    return Normalized(metric.make(), name, NORMALIZERS[name])

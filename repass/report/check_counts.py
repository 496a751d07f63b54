"""How many lines of each system fail each check, and how many of the terms they have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from repass.checks import GRAVITY
from repass.checks.failures import Segment
from repass.checks.identify import language_of
from repass.data.judged import texts_of
from repass.data.nbest import NBest
from repass.metrics.base import Metric
from repass.report.markup import text_table
from repass.report.score_table import Output
from repass.terms import FOUND, MISSING, has_terms, split_terms
from repass.terms.files import checked_terms, read_terms, with_terms
from repass.terms.matching import TermCheck
from repass.terms.metrics import with_term_metrics


def with_listed_terms(
    outputs: Mapping[str, Output], metrics: Sequence[Metric], terms: object
) -> tuple[dict[str, Output], list[Metric]]:
    """The outputs with each segment's own terms, and the metrics followed by those of terms."""
    shared, own = split_terms(terms)
    lists = {name: with_terms(o.segments, own) for name, o in outputs.items() if o.segments}
    first = next(iter(lists.values()))
    if isinstance(shared, Path):
        shared = read_terms(shared, language_of(first.source or ()), first.form.language)
    outputs = {name: output._replace(segments=lists[name]) for name, output in outputs.items()}
    return outputs, with_term_metrics(metrics, checked_terms(shared, "terms"))


def count_checks(outputs: Mapping[str, Output], terms: Path | None) -> dict[str, dict[str, int]]:
    """By system. The references stand in for the other systems, so each count is its own."""
    first = next(iter(outputs.values()))
    references, segments = list(map(texts_of, first.references)), first.segments
    assert segments is not None
    language = language_of([own[0] for own in references], segments.language)
    counts = {name: Counter({"any": 0}) for name in outputs}
    for at, source in enumerate(segments.source or ()):
        segment = Segment(source, list(references[at]), language)
        for name, output in outputs.items():
            if failed := segment.failures(output.texts[at]):
                counts[name].update(["any", *failed])
    if terms or has_terms(segments):
        source_language = language_of(segments.source or ())
        file, by_segment = split_terms(terms)
        shared = read_terms(file, source_language, language) if isinstance(file, Path) else ()
        check = TermCheck(shared, source_language, language)
        context = with_terms(segments, by_segment).context
        for name, output in outputs.items():
            nbest = NBest.from_lists([[text] for text in output.texts], ids=segments.ids)
            for usage in check.usage(replace(nbest, source=segments.source, context=context)):
                counts[name].update({key: len(usage[key]) for key in (FOUND, MISSING)})
    return {name: dict(own) for name, own in counts.items()}


def checks_table(counts: Mapping[str, Mapping[str, int]]) -> str:
    keys = ["any", *GRAVITY, FOUND, MISSING]
    keys = [key for key in keys if any(key in own for own in counts.values())]
    rows = [[name, *(str(own.get(key, 0)) for key in keys)] for name, own in counts.items()]
    return "\n".join(text_table([["failed checks", *keys], *rows]))

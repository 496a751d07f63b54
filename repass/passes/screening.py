"""The checks and terms of a combining pass: which apply, and the marks that they leave."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from repass.checks import named_checks
from repass.data.nbest import NBest
from repass.errors import RepassError, log, some
from repass.passes.component import Resolver
from repass.passes.runtime import Runtime
from repass.terms import Terms, has_terms, is_by_segment
from repass.terms.phrases import listed

if TYPE_CHECKING:  # slow to import, and most runs combine nothing
    from repass.combine.screening import Screen


def given_terms(given: object, resolver: Resolver) -> Path | Terms:
    from repass.terms.files import checked_terms

    if not isinstance(given, str | Path):
        return checked_terms(given, "key 'terms'")
    if not (path := resolver.locate(str(given))).exists():
        raise RepassError("no such file of terms. Check the path.", path)
    if is_by_segment(path):
        raise RepassError("these terms are for one set's segments. Give them as its `terms`.", path)
    return path


def screen_for(
    sample: NBest, checks: Sequence[str] | None, terms: Path | Terms, weights: object, speech: bool
) -> "Screen":
    """By default, translations get all checks and speech none. Stored weights name their own."""
    from repass.checks.identify import language_of
    from repass.combine import base
    from repass.combine.screening import Screen

    if checks is None:
        stored = weights.weights.record if isinstance(weights, base.Fitted) else None
        checks = named_checks(not speech if stored is None else stored.get("checks", []))
    if speech:  # its terms are matched by sound, after the vote
        return Screen(checks, None, language_of(sample.texts, sample.language) if checks else None)
    if not (checks or terms or has_terms(sample)):
        return Screen()
    language = language_of(sample.texts, sample.language)
    source = language_of(sample.source or ()) if terms else None
    if isinstance(terms, Path):
        from repass.terms.files import read_terms

        terms = read_terms(
            terms, source, sample.language.code if sample.language.base else language
        )
    if isinstance(terms, Mapping) and sample.source is None:
        log.warning("With no source, any of the glossary's translations counts as a term.")
        terms = listed(terms)
    return Screen(checks, terms, language, source)


def spoken_terms(sample: NBest, terms: Path | Terms) -> list[str]:
    if isinstance(terms, Path):
        from repass.correctors.terms.corrector import terms_for

        terms = terms_for(sample, terms)
    return listed(terms)


def marked(pooled: NBest, screen: "Screen", runtime: Runtime) -> NBest:
    from repass.combine.screening import with_marks
    from repass.combine.votes import system_names

    if not (screen.checks or screen.uses_terms(pooled)):
        return with_marks(pooled, [{}] * len(pooled.texts))
    read = pooled.texts, pooled.offsets, system_names(pooled), pooled.source, pooled.context
    marks = runtime.once("checks", (read, asdict(screen)), partial(screen.marks, pooled))
    return with_marks(pooled, marks)


def checks_record(sample: NBest, screen: "Screen", name: str) -> dict[str, Any]:
    """Log how often each system failed a check, and return that for results.json."""
    from repass.combine.votes import failure_counts

    if failures := dict(failure_counts(sample).most_common()):
        counts = some(f"{system} {count}" for system, count in failures.items())
        log.info("Lines of %s that fail a check: %s.", name, counts)
    used = {"names": list(screen.checks), "language": screen.language, "failures": failures}
    return {"checks": used} if screen.checks else {}

"""From what a user has at hand, such as lists, arrays, columns or generators, to our types."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import best_rows, broken_counts, totals
from repass.data.references import Marked, References
from repass.errors import RepassError, log, printable, some
from repass.messages import each_once, filtered

Hypotheses = NBest | Iterable[Iterable[str]]  # for each segment, best first
Texts = Iterable[str] | Iterable[Iterable[str]]  # for each segment, one or several
Scores = Iterable[Iterable[float]]


@contextmanager
def warning_once() -> Iterator[None]:
    """As on the command line, each warning of a call shows once, and as plain text."""

    def as_text(record: logging.LogRecord) -> bool:
        record.msg, record.args = printable(record.getMessage()), None
        return True

    with filtered(as_text), each_once():
        yield


def listed(given: Any, what: str, wanted: str) -> list[Any]:
    """`what` is the argument's name, and `wanted` says what it should hold."""
    if getattr(given, "ndim", None) == 2 and hasattr(given, "to_numpy"):
        given = given.to_numpy()  # a data frame would go through its columns' names
    unfit = isinstance(given, str | bytes | Mapping | set | frozenset)
    if unfit or not isinstance(given, Iterable) or getattr(given, "ndim", None) == 0:
        advice = " Give its .values()." * isinstance(given, Mapping)
        advice += " A set has no order." * isinstance(given, Set)
        raise RepassError(f"{what} must be {wanted}, not {described(given)}.{advice}")
    items = list(given)
    if not items:
        used = " A generator can be read only once: make it a list." * (
            not isinstance(given, Sized)
        )
        raise RepassError(f"{what} is empty, and must be {wanted}.{used}")
    return items


def described(value: object) -> str:
    text = " ".join(repr(value).split())
    text = text if len(text) <= 40 else text[:40] + "..."
    return text if value is None else f"the {type(value).__name__} {text}"


def strings(given: Any, what: str, wanted: str = "a list of strings") -> list[str]:
    texts = listed(given, what, wanted)
    for at, text in enumerate(texts):
        if not isinstance(text, str):
            advice = ""
            if text is None or (isinstance(text, float) and np.isnan(text)):
                advice = ' Drop it, or give "" for an empty text.'
            elif isinstance(text, tuple | Mapping):
                advice = " Give the texts alone, and any scores as scores=."
            elif isinstance(text, list):
                advice = " If these are words, join them with spaces."
            raise RepassError(f"{what}[{at}] must be a string, not {described(text)}.{advice}")
    return [str(text) for text in texts]


def as_nbest(given: Any, what: str, flat: bool = False) -> NBest:
    """With `flat`, a segment may be one string, as in a system's output."""
    if isinstance(given, NBest):
        return given
    if isinstance(given, tuple) and given and isinstance(given[0], NBest):
        raise RepassError(f"{what} is a pair. Unpack it: nbest, references = repass.read(...).")
    wanted = "a list with a list of strings for each segment"
    segments = listed(given, what, "a list with a string for each segment" if flat else wanted)
    if not flat and all(isinstance(each, str) for each in segments):
        advice = "If these are one segment's hypotheses, put them in another list."
        raise RepassError(f"{what} must be {wanted}, not a flat list of strings. {advice}")
    return NBest.from_lists(_each_as_strings(segments, what, flat))


def _each_as_strings(segments: list[Any], what: str, flat: bool) -> list[list[str]]:
    if flat and not any(isinstance(s, Iterable) and not isinstance(s, str) for s in segments):
        return [[text] for text in strings(segments, what)]
    return [
        [str(each)] if flat and isinstance(each, str) else strings(each, f"{what}[{at}]")
        for at, each in enumerate(segments)
    ]


def as_references(given: Any, segments: int, of: str) -> References:
    each = listed(given, "references", "a list with a string, or several, for each segment")
    if len(each) != segments:
        advice = "Give one entry for each segment."
        if all(
            isinstance(e, Sized) and not isinstance(e, str) and len(e) == segments for e in each
        ):
            advice = "They go segment by segment, unlike sacrebleu's: give zip(*references)."
        raise RepassError(f"{len(each)} references for the {segments} segments of {of}. {advice}")
    if all(isinstance(own, Marked) for own in each):  # which may be human scores alone
        return each
    texts = _each_as_strings(each, "references", flat=True)
    _warn_of_word_lists(texts)
    return [
        old if isinstance(old, Marked) else tuple(new) for old, new in zip(each, texts, strict=True)
    ]


def _warn_of_word_lists(references: list[list[str]]) -> None:
    """nltk takes a reference as a list of words, which here would be many references."""
    sizes = {len(own) for own in references}
    if len(sizes) > 2 and not any(
        " " in text or not text.isascii() for o in references for text in o
    ):
        log.warning(
            "Each segment has several references of one word. If these are the words of one "
            "reference, join them with spaces."
        )


def with_inputs(nbest: NBest, scores: Any, source: Any) -> NBest:
    """`scores` are the first pass's totals, or several columns by name."""
    if source is not None:
        if len(lines := strings(source, "source")) != len(nbest):
            raise RepassError(
                f"{len(lines)} source texts for {len(nbest)} segments. Give one each."
            )
        nbest = replace(nbest, source=lines)
    if scores is None:
        return nbest
    named = isinstance(scores, Mapping)
    columns = {
        str(name): _column(values, f"scores[{name!r}]" if named else "scores", nbest)
        for name, values in (scores if named else {SCORE: scores}).items()
    }
    _warn_of_odd_scores(replace(nbest, features=columns))
    return nbest.with_features(columns)


def _column(given: Any, what: str, nbest: NBest) -> Floats:
    segments = listed(given, what, "a list with a list of numbers for each segment")
    if len(segments) != len(nbest):
        cause = f"{what} has {len(segments)} entries for {len(nbest)} segments."
        raise RepassError(f"{cause} Give a list of numbers for each, as with the hypotheses.")
    column = []
    for at, (each, size) in enumerate(zip(segments, nbest.sizes.tolist(), strict=True)):
        values = listed(each, f"{what}[{at}]", "a list of numbers")
        if len(values) != size:
            raise RepassError(f"{what}[{at}] has {len(values)} numbers for {size} hypotheses.")
        for value in values:
            if (number := as_number(value)) is None:
                raise RepassError(f"{what}[{at}] must hold numbers, not {described(value)}.")
            column.append(number)
    return np.array(column)


def as_number(value: Any) -> float | None:
    """Also from numpy's and torch's scalars, but never from a text."""
    if isinstance(value, str | bytes) or getattr(value, "ndim", 0) > 0:
        return None
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _warn_of_odd_scores(nbest: NBest) -> None:
    if broken := broken_counts(nbest):
        message = "Some scores are NaN or infinite, in %s. Those hypotheses rank last."
        log.warning(message, some(broken))
    by_score = totals(nbest, {SCORE: 1.0})
    if count := int((by_score[best_rows(nbest)] < by_score[best_rows(nbest, {SCORE: 1.0})]).sum()):
        log.warning(
            "In %d of %d segments the first hypothesis does not have the highest score, and it is "
            "the order that counts as the first pass. Sort them best first, and negate costs.",
            *(count, len(nbest)),
        )

"""Several systems' lists for the same segments as one list, each row naming its system."""

import re
from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from repass.data.arrays import Floats, offsets_of
from repass.data.form import FORM_SAMPLE, Form, detect_form
from repass.data.language import SENTENCE_MARKS, pattern
from repass.data.lattice.graph import Lattice
from repass.data.lattice.union import unions
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import is_broken
from repass.data.word_columns import carry_details
from repass.data.word_details import STARTS

T = TypeVar("T")

SYSTEM = "system"  # the key of a row's details that names its system
ABSENT = "absent"  # true in the details of an empty row whose system lacks the segment
_PLAIN = re.compile(r"[a-z0-9' -]*|[A-Z0-9' -]*")
# The end of a sentence, a comma or quote, a closing tag, or a printf placeholder.
_WRITTEN = rf"[{SENTENCE_MARKS}][\W_]*$|, |[，、،\"“”«»「」]|</\w|%[sd]"
_TOTAL = re.compile(rf"{SCORE}|pass[0-9]+")


def pool(lists: Mapping[str, NBest]) -> NBest:
    """Within a segment the rows go system by system, by name, each in its own order.

    Totals become distances from their system's best in the segment, since each system has an
    offset of its own. Other columns stay if every system has them. Links and sparse features go.
    If a system has lattices, each segment gets the union of all systems' lattices and lists.
    """
    lists = dict(sorted(lists.items()))  # the order in which they were given must not matter
    form = common_form([nbest.form for nbest in lists.values()])
    parts = [_in_form(nbest, form) for nbest in lists.values()]
    order = np.argsort(np.concatenate([part.segment_of for part in parts]), kind="stable").tolist()
    texts = [text for part in parts for text in part.texts]
    details = [row for name, part in zip(lists, parts, strict=True) for row in _named(part, name)]
    names = dict.fromkeys(name for part in parts for name in part.features)
    kept = [name for name in names if name == SCORE or all(name in p.features for p in parts)]
    languages = (part.form.language for part in parts)
    pooled = NBest(
        ids=parts[0].ids,
        offsets=offsets_of(sum(part.sizes for part in parts)),
        texts=[texts[row] for row in order],
        features={name: np.concatenate([_column(p, name) for p in parts])[order] for name in kept},
        form=replace(detect_form(texts), language=next(filter(None, languages), None)),
        details=[details[row] for row in order],
        source=_first_given([part.source for part in parts if part.source]),
        context=_first_given([part.context for part in parts if part.context]),
        side_forms=dict(ChainMap(*(dict(part.side_forms) for part in parts))),
    )
    if not (
        given := {n: own.lattices for n, own in zip(lists, parts, strict=True) if own.lattices}
    ):
        return pooled
    systems = [str(row[SYSTEM]) for row in pooled.details or ()]
    return replace(pooled, lattices=unions(pooled, systems, given))


def _in_form(nbest: NBest, form: Form) -> NBest:
    """Only a tokenised list has Moses' escapes. In any other, an entity is what was written."""
    own = nbest.form
    new = nbest.in_form(form if own.punctuation == "split" else replace(form, escaped=own.escaped))
    if new is nbest:
        return nbest
    lattices = None  # which stay if only capitals were made small
    if nbest.lattices and new.texts == tuple(map(lower := nbest.language.lower, nbest.texts)):
        lattices = [
            own.respelt(lower) if isinstance(own, Lattice) else None for own in nbest.lattices
        ]
    return replace(new, details=carry_details(nbest, new.texts), lattices=lattices)


def _first_given(each: Sequence[Sequence[T]]) -> list[T] | None:
    """For each segment, from the first system that does not lack it."""
    return [next(filter(None, given), given[0]) for given in zip(*each, strict=True)] or None


def common_form(forms: Sequence[Form]) -> Form:
    """Whole words, and punctuation attached unless every system that has any splits it off.

    Case is left for the combination to vote on, but all capitals count as no case at all.
    """
    marks = Counter(form.punctuation for form in forms)
    shouting = {form.case for form in forms} <= {"upper", None}
    attach = marks["attached"] and marks["split"]
    return Form(
        case=None if shouting else "mixed",
        punctuation="attached" if attach else None,
        escaped=all(form.escaped for form in forms),
    )


def _named(nbest: NBest, name: str) -> list[Mapping[str, object]]:
    """One file may itself hold several systems, which then stay apart."""
    own = {SYSTEM: name}
    if nbest.details is None:
        return [own] * len(nbest.texts)
    several = len({str(row.get(SYSTEM)) for row in nbest.details if ABSENT not in row}) > 1
    return [
        {**row, SYSTEM: f"{name}/{row[SYSTEM]}" if several and SYSTEM in row else name}
        for row in nbest.details
    ]


def _column(nbest: NBest, name: str) -> Floats:
    column = nbest.features.get(name, np.zeros(len(nbest.texts)))
    if not _TOTAL.fullmatch(name):
        return column
    sound = np.where(is_broken(column), -np.inf, column)
    best = np.maximum.reduceat(sound, nbest.offsets[:-1])
    return np.asarray(column - np.where(np.isinf(best), 0.0, best)[nbest.segment_of])


def as_one(lists: Mapping[str, NBest]) -> NBest:
    """A lone list keeps its own columns, and any systems that its rows name."""
    if len(lists) > 1:
        return pool(lists)
    (nbest,) = lists.values()
    return replace(nbest.in_words(), links=None, sparse=None)


def is_recorded(nbest: NBest) -> bool:
    """Whether the list names recordings, or has times."""
    named = any("recording" in own or "audio" in own for own in nbest.context or ())
    return named or any(STARTS in row for row in nbest.details or ())


def looks_spoken(nbest: NBest) -> bool:
    """Transcripts have recordings or times; or no source, and next to no signs of written text.

    Thai and Lao are written with no such signs, so only times show that they are spoken.
    """
    if is_recorded(nbest):
        return True
    if any(nbest.source or ()):
        return False
    texts = [text for text in nbest.texts[:: max(1, len(nbest.texts) // FORM_SAMPLE)] if text]
    if all(_PLAIN.fullmatch(text) for text in texts):  # spares loading `regex`
        return True
    written = sum(pattern(_WRITTEN).search(text) is not None for text in texts)
    capitalised = sum(text[0].isupper() and text[1:2].islower() for text in texts)
    unmarked = 10 * written <= len(texts) and 2 * capitalised <= len(texts)
    return unmarked and bool(nbest.language.full_stop)

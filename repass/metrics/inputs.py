"""What every metric does with its references before it counts, and how it signs its scores."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.judged import has_only_scores, texts_of
from repass.data.language import Language, detect_language
from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import RepassError, segment_name

T = TypeVar("T")


def check_references(nbest: NBest, references: References) -> None:
    """Each segment must have one or more."""
    if len(references) != len(nbest):
        raise RepassError(
            f"there are references for {len(references)} segments, but hypotheses for "
            f"{len(nbest)}. Do they belong to the same set?"
        )
    if has_only_scores(references):
        raise RepassError("this set has scores but no references. Add those, or use metric human.")
    for segment, group in zip(nbest.ids, references, strict=True):
        if isinstance(group, str):
            raise RepassError("give a list of references for each segment, not one string.")
        if len(group) == 0:
            cause = f"{segment_name(segment)} has no reference."
            raise RepassError(f"{cause} Give it one, even if empty.")


def flatten_references(nbest: NBest, references: References) -> tuple[list[str], Ints]:
    """All references in one list, once checked, and each segment's offsets in it."""
    check_references(nbest, references)
    flat = [text for group in references for text in group]
    return flat, offsets_of([len(group) for group in references])


def against_best_reference(
    nbest: NBest,
    references: References,
    prepare: Callable[[str], T],
    count: Callable[[int, T], Sequence[float]],
    gain: Callable[[Floats], Floats],
) -> Floats:
    """`count(row, prepare(reference))` for each row, with the reference that it scores best on."""
    check_references(nbest, references)
    counts = []
    for own, (start, end) in zip(references, pairwise(nbest.offsets.tolist()), strict=True):
        prepared = list(map(prepare, own))
        for row in range(start, end):
            each = np.array([count(row, reference) for reference in prepared], np.float64)
            counts.append(each[gain(each).argmax()])
    return np.array(counts)


def check_consensus_depth(name: str, nbest: NBest, slow: bool = False) -> None:
    """Consensus scores every pair in a list. A `slow` metric aligns each pair on its own."""
    limit = 2_000 if slow else 20_000
    if (most := nbest.sizes.max(initial=0)) > limit:
        cause = f"a segment has {most:,} hypotheses, but consensus by {name.upper()} takes"
        raise RepassError(f"{cause} at most {limit:,}. Keep only the first, with `top`.")


def reference_language(references: References, named: Language | str | None = None) -> Language:
    """The named language, or else that of the script of the references. Pass the whole set."""
    if named:
        return Language.of(named)
    return detect_language([text for group in references for text in texts_of(group)])


def may_be_english(language: Language) -> bool:
    """Latin script names no language, so it passes for English unless another is named."""
    return language.base == "en" or language == Language()


def sign(name: str, references: References, lowercase: bool, **settings: str | float | bool) -> str:
    """A signature in sacrebleu's style, such as `nist|nrefs:1|case:mixed|tok:13a|order:5`."""
    sizes = {len(group) for group in references}
    fields = [name, f"nrefs:{sizes.pop() if len(sizes) == 1 else 'var'}"]
    for key, value in {"case": "lc" if lowercase else "mixed", **settings}.items():
        shown = ("yes" if value else "no") if isinstance(value, bool) else value
        fields.append(f"{key}:{shown}")
    return "|".join(fields)

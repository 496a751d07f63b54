"""Building a list from hypotheses that a reader has collected one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from repass.data.alignment import parse_links, word_counts
from repass.data.arrays import offsets_of
from repass.data.files import PathLike
from repass.data.formats.shared.numbers import Scale, natural_logs, scale_note
from repass.data.formats.shared.part import OUT_OF_ORDER, OnlyWhole
from repass.data.limits import ABSENT_IDS
from repass.data.listing import Listing
from repass.data.nbest import NBest, Origin
from repass.errors import RepassError, log, some

# Our JSON lines give these a meaning, so another format's extras cannot keep them.
SEGMENT_KEYS = (
    *("id", "hyps", "ref", "ref_choices", "ref_ignored", "source"),
    *("repass_version", "repass_lattice"),
)


@dataclass
class Hypothesis:
    text: str
    scores: dict[str, float] = field(default_factory=dict)
    line: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    links: str | None = None


@dataclass
class Segment:
    hypotheses: list[Hypothesis] = field(default_factory=list)
    references: Sequence[str] = ()
    source: str | None = None
    context: dict[str, Any] = field(default_factory=dict)


def build(segments: Mapping[str, Segment], path: PathLike, *notes: str) -> Listing:
    """A segment with no hypothesis is absent, and gets an empty one."""
    if not any(segment.hypotheses for segment in segments.values()):
        raise RepassError("no hypotheses in this file. Did the step that writes it fail?", path)
    every, blank = list(segments.values()), Hypothesis("")
    rows = [row for segment in every for row in segment.hypotheses or [blank]]
    added = [at for at, row in enumerate(rows) if row is blank]
    names = dict.fromkeys(name for row in rows for name in row.scores)
    for name, segment in segments.items():
        for row in segment.hypotheses:
            if len(row.scores) < len(names):
                lacking = some(f"'{column}'" for column in names if column not in row.scores)
                cause = f"a hypothesis of '{name}' lacks {lacking}, which others have."
                raise RepassError(f"{cause} Is the file cut off, or two joined?", path, row.line)
    texts = [row.text for row in rows]
    contexts = [{k: v for k, v in s.context.items() if k not in SEGMENT_KEYS} for s in every]
    links = None
    if any(row.links for row in rows):
        numbers = [row.line or 0 for row in rows]
        links = parse_links([(row.links or "").replace("\n", " ") for row in rows], path, numbers)
    sourced = any(segment.source is not None for segment in every)
    nbest = NBest(
        ids=list(segments),
        offsets=offsets_of([len(segment.hypotheses) or 1 for segment in every]),
        texts=texts,
        features={name: np.array([row.scores.get(name, 0.0) for row in rows]) for name in names},
        links=links,
        details=[row.details for row in rows] if any(row.details for row in rows) else None,
        source=[segment.source or "" for segment in every] if sourced else None,
        context=contexts if any(contexts) else None,
        moved=Origin.skipping(len(rows), added) if added else None,
    )
    absent = [name for name, segment in segments.items() if not segment.hypotheses]
    return Listing(nbest, _references(segments, path), absent, notes=notes)


def _references(segments: Mapping[str, Segment], path: PathLike) -> list[Sequence[str]] | None:
    if not any(segment.references for segment in segments.values()):
        return None
    if lacking := [name for name, s in segments.items() if s.hypotheses and not s.references]:
        log.warning("%s: no reference for %s, so none of the file's is used.", path, some(lacking))
        return None
    return [segment.references or ("",) for segment in segments.values()]


def in_number_order(
    segments: Mapping[int, Segment], path: PathLike, start: int = 0
) -> dict[str, Segment]:
    """Positions from `start`, with those that were skipped put back."""
    last, skipped = max(segments, default=-1), Segment()
    if min(segments, default=start) < start:
        raise OnlyWhole(OUT_OF_ORDER)
    if last - start - len(segments) > ABSENT_IDS:
        cause = f"the id {last} skips over {ABSENT_IDS:,} segments. Number them from 0."
        raise RepassError(cause, path)
    return {str(number): segments.get(number, skipped) for number in range(start, last + 1)}


def add_segment(
    segments: dict[Any, Segment], name: object, segment: Segment, path: PathLike, line: int | None
) -> None:
    if segments.setdefault(name, segment) is not segment:
        raise repeated_id(name, path, line)


def repeated_id(name: object, path: PathLike, line: int | None = None) -> RepassError:
    return RepassError(f"the id '{name}' occurs again. Were two runs joined?", path, line)


def rescaled(listing: Listing, scale: Scale, path: PathLike, *names: str) -> Listing:
    """With these columns, or all, as natural logs."""
    features = listing.nbest.features
    if not (chosen := [name for name in names or features if name in features]):
        return listing
    nbest = listing.nbest.with_features({n: natural_logs(features[n], scale, path) for n in chosen})
    return replace(listing, nbest=nbest, notes=[scale_note(scale, some(chosen)), *listing.notes])


def with_fitting_links(listing: Listing) -> Listing:
    """For neural decoders, which link the end of sentence too, and may index subwords."""
    nbest = listing.nbest
    if nbest.links is None:
        return listing
    lengths = word_counts(nbest.texts)
    if nbest.links.first_out_of_range(1, lengths + 1) is not None:
        links, note = None, "alignments: dropped, as they index other tokens than the text's"
    else:
        links = nbest.links.within(1, lengths)
        note = "alignments: any links to the end of sentence dropped"
    return replace(listing, nbest=replace(nbest, links=links), notes=[*listing.notes, note])

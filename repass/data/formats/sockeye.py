"""Sockeye's JSON lines: `sentence_id` from 1, `translations`, and `scores` that are costs."""

import math
from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.documents import Node, is_json_with, records
from repass.data.formats.shared.numbers import Scale
from repass.data.formats.shared.segments import (
    Hypothesis,
    Segment,
    add_segment,
    build,
    in_number_order,
    rescaled,
)
from repass.data.listing import Listing
from repass.data.nbest import SCORE

_OWN = ("sentence_id", "translation", "score", "text", "ref", "reference", "target")


class Sockeye:
    """Sockeye's JSON lines.

    Args:
        scores: What the numbers are.
    """

    has_moses_escapes = True

    def __init__(self, *, scores: Scale = "cost") -> None:
        self._scale = scores

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "translations?", "scores?")

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments: dict[int, Segment] = {}
        for position, record in enumerate(records(lines, path), 1):
            number = record["sentence_id"].name() if "sentence_id" in record else str(position)
            if not (number.isascii() and number.isdigit() and len(number) < 12):
                raise record["sentence_id"].fault("is not a segment's number")
            add_segment(segments, int(number), _segment(record), path, record.line)
        first = 0 if 0 in segments else 1
        ordered = in_number_order({n - first: segment for n, segment in segments.items()}, path)
        # Only a whole list has the factors' scores, and a blank input's list is of one.
        rows = [row for segment in segments.values() for row in segment.hypotheses]
        names = dict.fromkeys(name for row in rows for name in row.scores)
        for row in rows:
            if len(row.scores) == 1:
                row.scores = dict.fromkeys(names, 0.0) | row.scores
        listing = build(ordered, path, f"ids: sentence_id {first} is segment 0")
        return rescaled(listing, self._scale, path)


def _segment(record: Node) -> Segment:
    """With fewer than two hypotheses, the plural keys are left out."""
    if "translations" in record:
        texts, scores = record["translations"].items(), record["scores"].items()
        if len(texts) != len(scores):
            raise record.fault(f"has {len(texts)} translations, but {len(scores)} scores")
    else:
        texts, scores = [record["translation"]], [record["score"]]
    rows = zip(texts, scores, strict=True)
    reference = record.first("ref", "reference", "target")
    return Segment(
        [Hypothesis(text.text(), _costs(score), record.line) for text, score in rows],
        references=[reference.text()] if reference else [],
        source=record["text"].text() if "text" in record else None,
        context=record.scalars(*_OWN),
    )


def _costs(score: Node) -> dict[str, float]:
    """One for each target factor. A blank input costs minus infinity, which is no real cost."""
    each = [node.number() for node in (score.items() if type(score.value) is list else [score])]
    each = [math.nan if math.isinf(cost) else cost for cost in each or [math.nan]]
    return {f"factor{at}" if at else SCORE: cost for at, cost in enumerate(each)}

"""Lists with no ids, where each segment is the same number of consecutive lines."""

import math
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from repass.data.files import PathLike
from repass.data.formats.shared.lookalikes import TABLE, other_structure
from repass.data.formats.shared.numbers import Scale, is_number, natural_logs
from repass.data.formats.shared.part import Cuts, Part, with_numbers
from repass.data.formats.shared.segments import Hypothesis, Segment, build, rescaled
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.data.ranking import is_broken
from repass.errors import RepassError, log

_FALLS_NEEDED = 4  # fewer could well be the scores of unrelated segments


def block_cuts(nbest: int | None, scale: Scale, score_of: Callable[[str], str]) -> Cuts | None:
    """After every `nbest` lines; or where the score rises, which is what `in_blocks` goes by."""
    if nbest is not None:
        return Cuts(lambda _one, _other, before: before % nbest == 0) if nbest > 0 else None

    def rises(one: str, other: str, _: int) -> bool:
        fields = [score_of(line).replace("−", "-").replace(",", ".") for line in (one, other)]
        if not all(map(is_number, fields)):
            return False
        scores = natural_logs([*map(float, fields)], "cost" if scale == "cost" else "log", "")
        return bool(scores[1] > scores[0] and not is_broken(scores).any())

    return None if scale == "probability" else Cuts(rises)


def in_blocks(
    part: Part,
    rows: Sequence[Hypothesis],
    nbest: int | None,
    path: PathLike,
    format: str,
    scale: Scale,
) -> Listing:
    """Without `nbest`, the scores show it: they fall within a segment and rise only between."""
    scores = natural_logs([row.scores.get(SCORE, math.nan) for row in rows], scale, path)
    steps = np.diff(np.where(is_broken(scores), math.nan, scores))
    rises = (np.flatnonzero(steps > 0) + 1).tolist()
    if nbest is None:
        nbest = math.gcd(len(rows), *rises)
        falls = np.count_nonzero(np.delete(steps, np.s_[nbest - 1 :: max(nbest, 1)]) < 0)
        if len(rows) != 1 and (not rises or falls < _FALLS_NEEDED):
            raise RepassError(
                f"these {len(rows)} lines have no ids, and no scores that show how many belong to "
                f"each segment. Give that number, as in --from '{format},nbest=5'.",
                path,
            )
        message = (
            "%s: taking %d lines for each segment, as the scores suggest. '%s,nbest=N' sets it."
        )
        log.warning(message, path, nbest, format)
    if nbest < 1:
        raise RepassError(f"format '{format}': 'nbest' must be 1 or more.")
    if len(rows) % nbest:
        raise RepassError(
            f"{len(rows)} lines do not divide into segments of {nbest}. Is the file cut off, or "
            "did a segment get fewer hypotheses? Such a list needs ids, as in a table.",
            path,
        )
    if inside := [at for at in rises if at % nbest]:
        part.require_whole("its scores rise within a segment")
        message = (
            "%s:%s: the score rises within a segment, here and at %d more lines. Is nbest=%d right?"
        )
        log.warning(message, path, rows[inside[0]].line, len(inside) - 1, nbest)
    blocks = (Segment(list(rows[at : at + nbest])) for at in range(0, len(rows), nbest))
    segments = dict(zip(part.positions(len(rows) // nbest), blocks, strict=True))
    listing = build(segments, path, f"segments: no ids, so every {nbest} lines are one")
    return rescaled(listing, scale, path, SCORE)


def unscored(lines: Sequence[str], nbest: int | None, path: PathLike) -> list[Hypothesis]:
    """Here a blank line is an empty hypothesis, except for any past the last whole segment."""
    sample = list(islice(filter(str.strip, lines), 200))
    if sample and Part.of(lines).start == 0 and other_structure(sample) == TABLE:
        cause = "the scores are not set off as this format has them, and would be read as words."
        raise RepassError(f"{cause} Use the file as the decoder wrote it.", path)
    surplus = len(lines) % nbest if nbest and nbest > 0 else 0
    kept = len(lines)
    if surplus and Part.of(lines).last and not any(line.strip() for line in lines[-surplus:]):
        log.warning("%s: ignored %d blank lines at the end.", path, surplus)
        kept -= surplus
    return [Hypothesis(line, line=number) for number, line in with_numbers(lines)][:kept]

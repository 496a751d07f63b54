"""Lists with no ids, where each segment is the same number of consecutive lines."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from repass.data.files import PathLike
from repass.data.formats.shared.lines import with_numbers
from repass.data.formats.shared.numbers import Scale, is_number, natural_logs
from repass.data.formats.shared.part import Cuts, choice, positions, this_part, whole_only
from repass.data.formats.shared.segments import Hypothesis, Segment, build, rescaled
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.data.ranking import is_broken
from repass.errors import RepassError, log

_FALLS_NEEDED = 4  # fewer could well be the scores of unrelated segments


def block_cuts(n: int | None, scale: Scale, score_of: Callable[[str], str]) -> Cuts | None:
    """After every `n` lines; or where the score rises, which is what `in_blocks` goes by."""
    if n is not None:
        return Cuts(lambda _one, _other, before: before % n == 0) if n > 0 else None

    def rises(one: str, other: str, _: int) -> bool:
        fields = [score_of(line).replace("−", "-").replace(",", ".") for line in (one, other)]
        if not all(map(is_number, fields)):
            return False
        scores = natural_logs([*map(float, fields)], "cost" if scale == "cost" else "log", "")
        return bool(scores[1] > scores[0] and not is_broken(scores).any())

    return None if scale == "probability" else Cuts(rises)


def in_blocks(
    rows: Sequence[Hypothesis], n: int | None, path: PathLike, format: str, scale: Scale
) -> Listing:
    """Without `n`, the scores must show it: they fall within a segment and rise only between."""
    scores = natural_logs([row.scores.get(SCORE, math.nan) for row in rows], scale, path)
    steps = np.diff(np.where(is_broken(scores), math.nan, scores))
    rises = (np.flatnonzero(steps > 0) + 1).tolist()
    if n is None:
        n = choice("the lines of a segment", math.gcd(len(rows), *rises))
        falls = np.count_nonzero(np.delete(steps, np.s_[n - 1 :: max(n, 1)]) < 0)
        if len(rows) != 1 and (not rises or falls < _FALLS_NEEDED):
            raise RepassError(
                f"these {len(rows)} lines have no ids, and no scores that show how many belong to "
                f"each segment. Give that number, as in --from '{format},n=5'.",
                path,
            )
        message = "%s: taking %d lines for each segment, as the scores suggest. '%s,n=N' sets it."
        log.warning(message, path, n, format)
    if n < 1:
        raise RepassError(f"format '{format}': 'n' must be 1 or more.")
    if len(rows) % n:
        raise RepassError(
            f"{len(rows)} lines do not divide into segments of {n}. Is the file cut off, or did a "
            "segment get fewer hypotheses? Such a list needs ids, as in a table.",
            path,
        )
    if inside := [at for at in rises if at % n]:
        whole_only("its scores rise within a segment")
        message = (
            "%s:%s: the score rises within a segment, here and at %d more lines. Is n=%d right?"
        )
        log.warning(message, path, rows[inside[0]].line, len(inside) - 1, n)
    blocks = (Segment(list(rows[at : at + n])) for at in range(0, len(rows), n))
    segments = dict(zip(positions(len(rows) // n), blocks, strict=True))
    listing = build(segments, path, f"segments: no ids, so every {n} lines are one")
    return rescaled(listing, scale, path, SCORE)


def unscored(lines: Sequence[str], n: int | None, path: PathLike) -> list[Hypothesis]:
    """Here a blank line is an empty hypothesis, except for any past the last whole segment."""
    surplus = len(lines) % n if n and n > 0 else 0
    kept = len(lines)
    if surplus and this_part().last and not any(line.strip() for line in lines[-surplus:]):
        log.warning("%s: ignored %d blank lines at the end.", path, surplus)
        kept -= surplus
    return [Hypothesis(line, line=number) for number, line in with_numbers(lines)][:kept]

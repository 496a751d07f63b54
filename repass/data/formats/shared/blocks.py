"""Lists with no ids, where each segment is the same number of consecutive lines."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from repass.data.files import PathLike
from repass.data.formats.shared.lookalikes import TABLE, other_structure
from repass.data.formats.shared.numbers import Scale, is_number, natural_logs, parse_column
from repass.data.formats.shared.part import Cuts, Part, most, numbered, with_numbers
from repass.data.formats.shared.segments import Hypothesis, Segment, build, rescaled
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.data.ranking import is_broken
from repass.errors import RepassError, log

_COLUMNS = (SCORE, "estimate")
_FALLS_NEEDED = 4  # fewer could well be the scores of unrelated segments


class Blocks:
    """A list without ids.

    Without `nbest`, the scores must show that number: they fall within a segment, and rise only
    between two.

    Args:
        nbest: Lines for each segment; by default, guessed.
        scores: What the numbers are.
    """

    name: str

    def __init__(self, *, nbest: int | None = None, scores: Scale = "log") -> None:
        if nbest is not None and nbest < 1:
            raise RepassError(f"format '{self.name}': 'nbest' must be 1 or more.")
        self._nbest, self._scale = nbest, scores

    def depth(self, path: PathLike) -> int | None:
        return self._nbest

    def score_field(self, line: str) -> str:
        return line.partition("\t")[2].partition("\t")[0]

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        if nbest := self.depth(path):
            return Cuts(lambda _one, _other, before: before % nbest == 0)
        return None if self._scale == "probability" else Cuts(self._rises)

    def _rises(self, one: str, other: str, _: int) -> bool:
        fields = [self.score_field(x).replace("−", "-").replace(",", ".") for x in (one, other)]
        if not all(map(is_number, fields)):
            return False
        scores = natural_logs([*map(float, fields)], self._scale, "")
        return bool(scores[1] > scores[0] and not is_broken(scores).any())

    def listing(self, lines: Sequence[str], rows: Sequence[Hypothesis], path: PathLike) -> Listing:
        part, name = Part.of(lines), self.name
        scores = natural_logs([row.scores.get(SCORE, math.nan) for row in rows], self._scale, path)
        steps = np.diff(np.where(is_broken(scores), math.nan, scores))
        rises = (np.flatnonzero(steps > 0) + 1).tolist()
        if not (nbest := self.depth(path)):
            nbest = max(math.gcd(len(rows), *rises), 1)
            falls = np.count_nonzero(np.delete(steps, np.s_[nbest - 1 :: nbest]) < 0)
            if len(rows) != 1 and (not rises or falls < _FALLS_NEEDED):
                cause = f"these {len(rows)} lines have no ids, and no scores that show how many"
                advice = f"Give that number, as in --from '{name},nbest=5'."
                raise RepassError(f"{cause} belong to each segment. {advice}", path)
            message = "%s: taking %d lines for each segment, as the scores suggest."
            log.warning(f"{message} '%s,nbest=N' sets it.", path, nbest, name)
        if len(rows) % nbest:
            raise RepassError(
                f"{len(rows)} lines do not divide into segments of {nbest}. Is the file cut off, "
                "or did a segment get fewer hypotheses? Such a list needs ids, as in a table.",
                path,
            )
        if inside := [rows[at].line for at in rises if at % nbest]:
            part.require_whole("its scores rise within a segment")
            message = "%s:%s: the score rises within a segment, here and at %d more lines."
            log.warning(f"{message} Is nbest=%d right?", path, inside[0], len(inside) - 1, nbest)
        blocks = (Segment(list(rows[at : at + nbest])) for at in range(0, len(rows), nbest))
        segments = dict(zip(part.positions(len(rows) // nbest), blocks, strict=True))
        listing = build(segments, path, f"segments: no ids, so every {nbest} lines are one")
        return rescaled(listing, self._scale, path, SCORE)


def ends_in_scores(line: str) -> bool:
    """Text, then one or two numbers after tabs, the first of them not a whole one."""
    text, *scores = line.rstrip("\t ").split("\t")
    numbers = len(scores) in (1, 2) and all(map(is_number, scores))
    return numbers and not scores[0].strip().isdigit() and not is_number(text)


def scored_lines(lines: Sequence[str], path: PathLike) -> list[Hypothesis]:
    """No CSV parser is used, as quotes and the word `null` are text."""
    numbers, filled = numbered(lines, path)
    fields = [line.rstrip("\t ").split("\t") for line in filled]
    width = 3 if most(fields, lambda row: len(row) == 3) else 2
    for row, number in zip(fields, numbers, strict=True):
        if len(row) != width:
            cause = f"{len(row)} fields between tabs, where a text and its scores make {width}."
            raise RepassError(f"{cause} Is the file cut off?", path, number)
    columns = [
        parse_column([row[at] for row in fields], path, numbers, "the score").tolist()
        for at in range(1, width)
    ]
    return [
        Hypothesis(row[0].strip(" "), dict(zip(_COLUMNS, scores, strict=False)), number)
        for row, number, *scores in zip(fields, numbers, *columns, strict=True)
    ]


def unscored(lines: Sequence[str], nbest: int | None, path: PathLike) -> list[Hypothesis]:
    """Here a blank line is an empty hypothesis, except for any past the last whole segment."""
    sample = list(islice(filter(str.strip, lines), 200))
    if sample and Part.of(lines).start == 0 and other_structure(sample) == TABLE:
        cause = "the scores are not set off as this format has them, and would be read as words."
        raise RepassError(f"{cause} Use the file as the decoder wrote it.", path)
    surplus = len(lines) % nbest if nbest else 0
    kept = len(lines)
    if surplus and Part.of(lines).last and not any(line.strip() for line in lines[-surplus:]):
        log.warning("%s: ignored %d blank lines at the end.", path, surplus)
        kept -= surplus
    return [Hypothesis(line, line=number) for number, line in with_numbers(lines)][:kept]

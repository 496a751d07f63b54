"""Nematus: `id ||| text ||| cost`. Its rescorer appends a cost for each further model."""

from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.formats.shared import pipes
from repass.data.formats.shared.numbers import Scale, is_number, parse_column
from repass.data.formats.shared.part import most
from repass.data.formats.shared.pipes import BAR, Fields
from repass.data.formats.shared.segments import rescaled
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError


class Nematus(pipes.Piped):
    """Nematus' N-best list.

    Other tools print logs in this layout, so scores that are all negative are not costs.

    Args:
        scores: What the file's scores are; by default, guessed.
    """

    def __init__(self, *, scores: Scale | None = None) -> None:
        self._scale = scores

    def recognizes(self, lines: Sequence[str]) -> bool:
        def fits(line: str) -> object:
            costs = line.rpartition(BAR)[2].split()
            three = line.count(BAR) == 2 and pipes.STARTS_WITH_ID.match(line)
            return three and costs and all(map(is_number, costs[:20]))

        return most(lines, fits)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        fields = Fields(lines, path)
        fields.require("id ||| text ||| cost")
        ids, costs = fields.ids(), [field.split() or [""] for field in fields.column(-1)]
        for at, own in enumerate(costs):
            if len(own) != len(costs[0]):
                cause = f"{len(own)} costs, but {len(costs[0])} on line {fields.numbers[0]}."
                raise fields.fault(f"{cause} Were two runs joined?", at)
        columns = {
            f"model{at}" if at else SCORE: parse_column(column, path, fields.numbers, "the cost")
            for at, column in enumerate(zip(*costs, strict=True))
        }
        texts = [BAR.join(row[1:-1]).strip(" \t") for row in fields.rows]
        listing = fields.by_segment(ids, fields.flat(texts, columns))
        return rescaled(listing, self._scale or _likely(columns[SCORE], path), path)


def _likely(scores: Floats, path: PathLike) -> Scale:
    finite = scores[np.isfinite(scores)]
    if (finite > 1e-3).any() and (finite < -1e-3).any():
        cause = "scores of both signs may be costs or not. Say which:"
        raise RepassError(f"{cause} --from 'nematus,scores=cost' or 'nematus,scores=log'.", path)
    return "log" if (finite < -1e-3).any() else "cost"

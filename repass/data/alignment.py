"""Word alignments: zero-based source-target links, a group for each sentence pair."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Ids, Ints, frozen, group_of, offsets_of, span_of, take_groups
from repass.data.files import PathLike
from repass.errors import RepassError, excerpt

_PAIRS = r"[ \t]*+(?:[0-9]{1,6}+-[0-9]{1,6}+(?![0-9])[ \t]*+)*+"
PHARAOH = re.compile(_PAIRS)
_PHARAOH_LINES = re.compile(rf"{_PAIRS}(?:\n{_PAIRS})*+")


@dataclass(frozen=True, eq=False)
class Links:
    """Row i has the links `pairs[offsets[i]:offsets[i + 1]]`, each (source, target)."""

    offsets: Ints
    pairs: Ids

    def __post_init__(self) -> None:
        object.__setattr__(self, "offsets", frozen(self.offsets, np.int64))
        object.__setattr__(self, "pairs", frozen(self.pairs, np.int32).reshape(-1, 2))

    @classmethod
    def none(cls, rows: int) -> "Links":
        return cls(np.zeros(rows + 1, np.int64), np.empty(0, np.int32))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Ids:
        return self.pairs[self.offsets[row] : self.offsets[row + 1]]

    def take(self, rows: Ints) -> "Links":
        positions, offsets = take_groups(self.offsets, rows)
        return Links(offsets, self.pairs[positions])

    def part(self, rows: slice) -> "Links":
        offsets, cells = span_of(self.offsets, rows)
        return Links(offsets, self.pairs[cells])

    def lines(self) -> list[str]:
        """Each row in Pharaoh format: `0-0 1-2`."""
        height, width = (int(side.max(initial=0)) + 1 for side in self.pairs.T)
        if height * width < len(self.pairs):  # then it pays to spell each link once
            spelt = np.array([f"{s}-{t}" for s in range(height) for t in range(width)], object)
            links = spelt[self.pairs[:, 0] * width + self.pairs[:, 1]].tolist()
        else:
            links = [f"{source}-{target}" for source, target in self.pairs.tolist()]
        bounds = self.offsets.tolist()
        return [" ".join(links[bounds[row] : bounds[row + 1]]) for row in range(len(self))]

    def first_out_of_range(self, side: int, lengths: Ints) -> int | None:
        """The first row that links past its length on a side (0 source, 1 target), if any."""
        rows = np.flatnonzero(np.diff(self.offsets))
        furthest = np.maximum.reduceat(self.pairs[:, side], self.offsets[rows])
        bad = rows[furthest >= lengths[rows]]
        return int(bad[0]) if len(bad) else None

    def within(self, side: int, lengths: Ints) -> "Links":
        """Without those that point past their row's length on a side."""
        rows = group_of(self.offsets)
        kept = self.pairs[:, side] < lengths[rows]
        return Links(offsets_of(np.bincount(rows[kept], minlength=len(self))), self.pairs[kept])


def word_counts(texts: Sequence[str]) -> Ints:
    """As links count words: between ASCII white space alone."""
    return np.array([len(text.encode().split()) for text in texts], np.int64)


def parse_links(
    lines: Sequence[str], path: PathLike, line_numbers: Sequence[int] | None = None
) -> Links:
    """Read Pharaoh lines; a blank one has no links."""
    joined = "\n".join(lines)
    if not _PHARAOH_LINES.fullmatch(joined):
        row = next(row for row, line in enumerate(lines) if not PHARAOH.fullmatch(line))
        cause = f"{excerpt(lines[row].strip())} is not a word alignment such as '0-0 1-2'."
        raise RepassError(cause, path, line_numbers[row] if line_numbers else row + 1)
    offsets = offsets_of([line.count("-") for line in lines])
    numbers = np.fromstring(joined.replace("-", " "), np.int32, 2 * int(offsets[-1]), sep=" ")
    return Links(offsets, numbers)

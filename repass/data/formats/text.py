"""Plain text: one hypothesis a line, a blank line being an empty one."""

from collections.abc import Iterable, Sequence

import numpy as np

from repass.data.files import PathLike
from repass.data.formats.shared.lookalikes import other_structure
from repass.data.formats.shared.part import Cuts, Part
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts


def one_each(ids: Sequence[str], texts: Sequence[str]) -> Listing:
    return Listing(NBest(ids, np.arange(len(ids) + 1), texts))


class PlainText:
    """Plain text, with a segment on each line."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return other_structure(lines) is None

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts()

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return one_each(Part.of(lines).positions(len(lines)), lines)

    def write(self, listing: Listing) -> Iterable[str]:
        return best_texts(listing.nbest)

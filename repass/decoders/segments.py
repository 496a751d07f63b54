"""Putting a decoder's segments back in the order of its input."""

from collections.abc import Sequence

import numpy as np

from repass.data.arrays import take_groups
from repass.data.concatenation import concatenated
from repass.data.form import detect_form
from repass.data.nbest import NBest

BLANK = -1


def arrange(parts: Sequence[NBest], places: Sequence[int]) -> NBest:
    """The segments at these places among all the parts'. `BLANK` is one empty hypothesis."""
    names = list(parts[0].features) if parts else []
    blank = NBest.from_lists([[""]]).with_features(dict.fromkeys(names, (0.0,)))
    every = concatenated([*parts, blank])
    rows, offsets = take_groups(every.offsets, np.array(places, np.int64) % len(every))
    texts = [every.texts[row] for row in rows.tolist()]
    return NBest(
        ids=list(map(str, range(len(places)))),
        offsets=offsets,
        texts=texts,
        features={name: column[rows] for name, column in every.features.items()},
        form=detect_form(texts),
        sparse=every.sparse and every.sparse.take(rows),
        links=every.links and every.links.take(rows),
        details=every.details and [every.details[row] for row in rows.tolist()],
        lattices=every.lattices and [every.lattices[at % len(every)] for at in places],
    )

"""From a list's named columns to an optimiser's plain vectors, and back.

This is where scale, fixed weights and useless columns are dealt with, once for all optimisers.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import totals
from repass.data.sparse import Sparse
from repass.tuning.pool import Pool, centered, typical_spread

_LEAST_ANCHOR = 1e-6


@dataclass(frozen=True)
class Space:
    """The weights that are free to move.

    Those that are not are summed into one more column, the anchor. Only the direction of a
    weight vector matters, so the anchor is tuned like any feature, and the vector is then
    scaled to give it weight one.
    """

    pool: Pool
    start: Floats
    names: list[str]  # of the free weights, in the vector's order, which skips the anchor
    scales: Floats  # what each entry's feature was divided by
    held: Mapping[str, float]
    anchored: bool  # the vector's first entry is the anchor
    spread: float  # of the starting scores, which a result without an anchor keeps

    def without_anchor(self) -> Pool:
        return replace(self.pool, dense=self.pool.dense[1:])

    def weights(self, vector: Floats) -> dict[str, float]:
        values = self.pool.normalized(vector) / self.scales
        if self.anchored:
            values = values[1:] / max(values[0], _LEAST_ANCHOR / self.scales[0])
        else:
            values = values * self.spread
        return dict(zip(self.names, values.tolist(), strict=True)) | dict(self.held)


def make_space(
    nbest: NBest, counts: Floats, start: Mapping[str, float], fixed: Collection[str]
) -> Space:
    """The list must have no broken values."""
    offsets = nbest.offsets
    spreads = {name: typical_spread(column, offsets) for name, column in nbest.features.items()}
    free = [name for name in nbest.features if spreads[name] and name not in fixed]
    sparse, sparse_scales = _free_sparse(nbest, fixed)
    names = [*free, *sparse.names]
    moving = set(names)
    held = {name: weight for name, weight in start.items() if name not in moving}
    columns = [nbest.features[name] for name in free]
    scales = [spreads[name] for name in free]
    values = [start.get(name, 0.0) for name in names]

    anchor = totals(nbest, held)
    if anchor_scale := typical_spread(anchor, offsets):
        columns, scales, values = [anchor, *columns], [anchor_scale, *scales], [1.0, *values]
    dense = np.empty((len(columns), len(nbest.texts)))
    for row, column, scale in zip(dense, columns, scales, strict=True):
        row[:] = centered(column, offsets) / scale
    all_scales = np.r_[scales, sparse_scales]
    start_spread = typical_spread(totals(nbest, start), offsets) or 1.0
    return Space(
        pool=Pool(offsets, dense, sparse, counts),
        start=np.array(values) * all_scales / start_spread,
        names=names,
        scales=all_scales,
        held=held,
        anchored=bool(anchor_scale),
        spread=start_spread,
    )


def _free_sparse(nbest: NBest, fixed: Collection[str]) -> tuple[Sparse, Floats]:
    """The sparse features that may move, each divided by its typical size."""
    old = nbest.sparse or Sparse.none(len(nbest.texts))
    sizes = np.bincount(old.columns, np.abs(old.values), len(old.names))
    free = (sizes > 0) & np.array([name not in fixed for name in old.names], bool)
    scales = sizes[free] / np.bincount(old.columns, old.values != 0, len(old.names))[free]
    kept = free[old.columns]
    columns = (np.cumsum(free) - 1)[old.columns[kept]]
    names = tuple(name for name, moves in zip(old.names, free, strict=True) if moves)
    offsets = np.r_[0, np.cumsum(kept)][old.offsets]
    return Sparse(names, offsets, columns, old.values[kept] / scales[columns]), scales


def explain_total(nbest: NBest) -> dict[str, float] | None:
    """The weights by which the list's total follows from its other columns, if it does.

    These are the decoder's own weights. Tuning from them, with the total left out, gives
    weights that the decoder can use.
    """
    offsets = nbest.offsets
    spreads = {name: typical_spread(column, offsets) for name, column in nbest.features.items()}
    names = [name for name in nbest.features if spreads[name] and name != SCORE]
    if not spreads.get(SCORE) or not 0 < 5 * len(names) < len(nbest.texts) - len(nbest):
        return None
    parts = np.array([centered(nbest.features[name], offsets) / spreads[name] for name in names])
    total = centered(nbest.features[SCORE], offsets)
    fit = np.linalg.lstsq(parts @ parts.T, parts @ total, rcond=1e-10)[0]
    if np.std(total - fit @ parts) > 0.01 * spreads[SCORE]:
        return None
    return {name: float(weight) / spreads[name] for name, weight in zip(names, fit, strict=True)}

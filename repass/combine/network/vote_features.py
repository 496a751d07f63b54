"""The learned voter's features of an arc's votes: who cast them, and how nearby slots voted."""

from collections.abc import Sequence

import numpy as np

from repass.combine.network.cells import Cells, Columns, around, rivals
from repass.combine.network.networks import Networks
from repass.combine.network.shares import confidence_votes, reliability, row_weights
from repass.data.arrays import Bools, Floats

_SILENCE = 4  # a row that misses so many of the vote's words at a stretch counts as absent


def voter_features(nets: Networks, shares: Floats, scale: float, systems: Sequence[str]) -> Columns:
    """`systems` are told apart by name. With none, voters are described by their reliability."""
    votes, cells = nets.votes, Cells(nets)
    winner = nets.best_arcs(shares)[cells.slot]
    parts, weights = votes.shares(scale)[cells.row], row_weights(nets, scale)[cells.row]
    agrees, speaks, wanted = cells.arc == winner, nets.is_word[cells.arc], nets.is_word[winner]
    silence = _silences(cells, speaks, wanted)
    present = silence < _SILENCE
    yield "count", cells.total(parts)
    yield "count_share", cells.share(parts)
    yield "present_share", cells.share(weights * np.where(present, 1, 1e-3))
    yield "absent", nets.sum_slots(cells.total(weights * ~present))
    yield "silence", cells.mean(np.minimum(silence, 2 * _SILENCE), weights)
    yield "flat_share", nets.tally(row_weights(nets, 0.0))
    yield "firsts_share", cells.share((votes.ranks == 0)[cells.row] * 1.0)
    yield "confidence", confidence_votes(nets, row_weights(nets, scale))
    for reach in (2, 8, 40):
        agreed = around(agrees, cells.offsets, reach, reach)
        seen = around(np.ones(len(agrees)), cells.offsets, reach, reach)
        nearby = (agreed + 0.8) / (seen + 1)
        yield f"agree{reach}", cells.mean(nearby, weights)
        yield f"agree{reach}_most", cells.most(nearby)
        yield f"agree{reach}_share", cells.share(weights * np.exp(4 * nearby))
    # A word split in two, or two joined, shows as an extra or a lacking word next door.
    beside = {"agree": agrees, "gap": ~speaks, "extra": speaks & ~wanted, "lacks": wanted & ~speaks}
    for name, values in beside.items():
        yield f"{name}_left", cells.mean(around(values, cells.offsets, 1, 0), weights)
        yield f"{name}_right", cells.mean(around(values, cells.offsets, 0, 1), weights)
    for name in systems:
        own = parts * np.array([name == each for each in votes.systems])[votes.system][cells.row]
        there = nets.sum_slots(cells.total(own * present)) > 0
        yield f"system {name}", np.where(there, cells.total(own), np.nan)
    if not systems:
        trust = reliability(nets)[votes.system][cells.row]
        most = cells.most(trust)
        yield "trust", cells.mean(trust, parts)
        yield "trust_most", most
        yield "trust_behind", most - most[nets.best_arcs(most)][nets.arcs.slot]
        yield "trust_share", cells.share(parts * np.exp(15 * trust + 4 * nearby))
        yield "default_trust_share", cells.share(parts * votes.trust[votes.system][cells.row] ** 2)


def slot_features(nets: Networks, shares: Floats) -> Columns:
    arcs = nets.arcs
    best, rival = nets.best_arcs(shares), rivals(nets, shares)
    gaps = np.bincount(arcs.slot, shares * ~nets.is_word)
    yield "share", shares
    yield "lead", shares - np.where(rival != np.arange(len(rival)), shares[rival], 0)
    yield "is_word", nets.is_word
    yield "rival_is_word", nets.is_word[rival]
    yield "arcs", np.diff(arcs.slots)[arcs.slot]
    yield "gap", gaps[arcs.slot]
    for name, values in (("top", shares[best]), ("gaps", gaps)):
        yield f"{name}_left", around(values, arcs.segments, 1, 0)[arcs.slot]
        yield f"{name}_right", around(values, arcs.segments, 0, 1)[arcs.slot]
    for reach in (3, 20):
        doubt = around(1 - shares[best], arcs.segments, reach, reach)
        seen = around(np.ones(len(best)), arcs.segments, reach, reach)
        yield f"doubt{reach}", (doubt / (seen + 1))[arcs.slot]
    yield "from_start", around(nets.is_word[best], arcs.segments, 6, 0)[arcs.slot]
    yield "to_end", around(nets.is_word[best], arcs.segments, 0, 6)[arcs.slot]


def _silences(cells: Cells, speaks: Bools, wanted: Bools) -> Floats:
    """For each gap of a row, the number of winning words in the row's whole run of gaps."""
    breaks = speaks.copy()
    breaks[cells.offsets[:-1][np.diff(cells.offsets) > 0]] = True
    run = np.cumsum(breaks)
    return np.asarray(np.bincount(run, wanted & ~speaks)[run] * ~speaks, np.float64)

"""The plain vote: each arc's share of its slot, as in ROVER (Fiscus 1997)."""

import numpy as np

from repass.combine.network.networks import Networks
from repass.data.arrays import Floats, group_of, offsets_of

_PRIOR_BALLOTS = 3  # as if every worker had also been average this often
_STRICTNESS = 10.0  # agreeing in a tenth more of the slots multiplies a weight by e
# A very weak system has at most this trust, and this many times the median of disagreements.
_WEAK_TRUST, _WEAK_ERRORS = 0.4, 3.0
_UNCASED = 0.7  # of two equal systems, the weight of one that writes no case
_SILENT = 0.7  # the weight of a gap that is part of a whole missing phrase
_TIE = 1e-6


def vote_shares(nets: Networks, scale: float, break_ties: bool = True) -> Floats:
    """A word's confidence adds its distance from its system's mean confidence to its vote of 1.

    In a tie a word beats a gap, and otherwise the arc of the more typical rows wins. But of only
    two ballots the first wins every tie, or the output would have the insertions of both.
    """
    weights = row_weights(nets, scale)
    if break_ties:
        votes, segment = nets.votes, nets.votes.nbest.segment_of
        two = np.bincount(segment[votes.ballots[:-1]]) == 2
        first = votes.system == votes.system[votes.nbest.offsets[segment]]
        mass = nets.tally(weights * (1 + _TIE * np.where(two[segment], first, agreement(nets))))
        mass *= 1 + 10 * _TIE * (nets.is_word & ~two[nets.segment_of])
    else:
        mass = nets.tally(weights)
    mass = np.maximum(mass + confidence_votes(nets, weights), 1e-9)
    return mass / nets.sum_slots(mass)


def discount_silences(nets: Networks, shares: Floats, scale: float) -> Floats:
    """The shares, with less weight on the gaps of a system that lacks a whole phrase.

    If two other systems have the phrase, its deletion is one error and not several.
    """
    tokens, arcs, weights = nets.tokens, nets.arcs, row_weights(nets, scale)
    seconded = nets.sum_tokens(nets.votes.shares(scale)[nets.row_of]) > 1.5
    seen, segment = offsets_of(np.bincount(arcs.slot, seconded) > 0), nets.votes.nbest.segment_of
    starts = np.insert(tokens.slots + 1, tokens.offsets[:-1], arcs.segments[segment])
    ends = np.insert(tokens.slots, tokens.offsets[1:], arcs.segments[segment + 1])
    row = group_of(tokens.offsets + np.arange(len(tokens.offsets)))
    lacking = weights[row] * (seen[ends] - seen[starts] > 1)
    silent = np.cumsum(
        np.bincount(starts, lacking, len(seen)) - np.bincount(ends, lacking, len(seen))
    )
    silent -= np.bincount(nets.absent[1], weights[nets.absent[0]], len(seen))
    lost = (1 - _SILENT) * silent.round(9).clip(0)[arcs.slot] / nets.sum_slots(nets.tally(weights))
    mass = np.maximum(shares - lost * ~nets.is_word, _SILENT * shares)
    return np.asarray(mass / nets.sum_slots(mass))


def row_weights(nets: Networks, scale: float) -> Floats:
    """Each row's weight; a segment's sum to one. `scale` multiplies the lists' scores."""
    votes = nets.votes
    trust = _trust(nets.whole or nets) if votes.fixed else np.exp(_STRICTNESS * reliability(nets))
    weights = np.maximum(trust[votes.system], 1e-9) * votes.shares(scale)
    return weights / np.add.reduceat(weights, votes.nbest.offsets[:-1])[votes.nbest.segment_of]


def _trust(nets: Networks) -> Floats:
    """The systems' trust, but 0 for a very weak one, which would only decide the others' ties.

    Of two that are equal otherwise, one that formats its text counts for more.
    """
    votes = nets.votes
    if len(votes.systems) == 2 and votes.trust[0] == votes.trust[1]:
        uncased = np.bincount(
            votes.system[nets.written.text_of], nets.unformatted.caseless - 0.5, 2
        )
        return np.where(uncased > 0, _UNCASED, 1.0)
    if len(votes.systems) < 4 or votes.trust.min() > _WEAK_TRUST:
        return votes.trust
    parts = votes.shares() * np.diff(nets.arcs.segments)[votes.nbest.segment_of]
    errors = np.bincount(votes.system, parts * (1 - agreement(nets)), len(votes.systems))
    weak = (errors > _WEAK_ERRORS * np.median(errors)) & (votes.trust <= _WEAK_TRUST)
    return np.where(weak, 0.0, votes.trust) if (~weak).sum() >= 3 else votes.trust


def confidence_votes(nets: Networks, weights: Floats) -> Floats:
    """What the stated confidences add to each arc's share of the weights."""
    given = nets.confidences
    if np.isnan(given).all():
        return np.zeros(len(nets.is_word))
    owner = nets.votes.system[nets.row_of] * nets.votes.fixed  # a crowd has one mean
    means = np.bincount(owner, np.nan_to_num(given)) / np.bincount(owner, ~np.isnan(given)).clip(1)
    return nets.sum_tokens(np.nan_to_num(given - means[owner]) * weights[nets.row_of])


def agreement(nets: Networks) -> Floats:
    """For each row, the share of its segment's slots where it agrees with an unweighted vote."""
    nbest, arcs = nets.votes.nbest, nets.arcs
    best = nets.best_arcs(nets.tally(nets.votes.shares()) + _TIE * nets.is_word)
    wins = np.zeros(len(nets.is_word))
    wins[best] = 1
    gaps = np.bincount(nets.segment_of[best], ~nets.is_word[best], len(nbest))
    gained = wins - ~nets.is_word[best][arcs.slot]  # by a word, over a gap in its place
    agreed = np.bincount(nets.row_of, gained[arcs.of_token], len(nbest.texts)) * 1.0
    rows, missed = nets.absent
    agreed -= np.bincount(rows, ~nets.is_word[best][missed], len(agreed))
    slots = np.diff(arcs.segments)[nbest.segment_of] - np.bincount(rows, None, len(agreed))
    return np.asarray((agreed + gaps[nbest.segment_of]) / np.maximum(slots, 1))


def reliability(nets: Networks) -> Floats:
    """For each system, its agreement with the vote, less the mean in the same segments.

    This needs no references, and is near 0 for a system that is seldom seen.
    """
    nets = nets.whole or nets
    votes, segment = nets.votes, nets.votes.nbest.segment_of
    shares, own = votes.shares(), agreement(nets)
    usual = np.bincount(segment, shares * own) / np.bincount(segment, shares)
    count = len(votes.systems)
    leads = np.bincount(votes.system, shares * (own - usual[segment]), count)
    return np.asarray(leads / (np.bincount(votes.system, shares, count) + _PRIOR_BALLOTS))

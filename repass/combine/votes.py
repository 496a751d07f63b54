"""What every method of combination starts from: who said what, and how much that counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from repass.combine.trust import default_trust
from repass.data.arrays import Floats, Ints, group_softmax, take_groups
from repass.data.nbest import SCORE, NBest
from repass.data.pooling import SYSTEM
from repass.data.ranking import is_broken

UNNAMED = "list"  # the system of rows that name none


@dataclass(frozen=True)
class Votes:
    """All hypotheses, in whole words. A *ballot* is one system's rows for one segment.

    The rows of a ballot are adjacent and best first. A system that has no output for a segment
    has an empty hypothesis there if the systems are `fixed`, and otherwise no ballot.
    """

    nbest: NBest
    systems: tuple[str, ...]
    system: Ints  # for each row, an index into `systems`
    ballots: Ints  # offsets into the rows
    trust: Floats  # for each system, the weight that it gets when none is tuned; the mean is 1
    fixed: bool  # every segment has the same systems, unlike a crowd's

    def __len__(self) -> int:
        return len(self.nbest)

    @property
    def ranks(self) -> Ints:
        """Each row's place in its ballot, from 0."""
        starts = np.repeat(self.ballots[:-1], np.diff(self.ballots))
        return np.arange(len(self.system)) - starts

    def shares(self, scale: float = 1.0) -> Floats:
        """Each row's part of its ballot: a softmax of the scaled scores, or equal parts."""
        scores = self.nbest.features.get(SCORE, np.zeros(len(self.system)))
        broken = is_broken(scores)
        scaled = scale * np.where(broken, 0.0, scores)
        return group_softmax(np.where(broken, -1e300, scaled), self.ballots)

    def take(self, segments: Ints) -> "Votes":
        """Some segments, in order. The systems and their trust stay as they are."""
        return self.of_rows(take_groups(self.nbest.offsets, segments)[0])

    def top(self, depth: int) -> "Votes":
        """Each ballot's first rows."""
        return self.of_rows(np.flatnonzero(self.ranks < depth))

    def of_rows(self, rows: Ints) -> "Votes":
        nbest, system = self.nbest.take(rows), self.system[rows]
        return replace(self, nbest=nbest, system=system, ballots=_ballots(nbest, system))


def gather_votes(nbest: NBest) -> Votes:
    """From a list whose rows name their systems, as `pool` makes; or from one system's."""
    details = nbest.details or [{}] * len(nbest.texts)
    names = [str(row.get(SYSTEM, UNNAMED)) for row in details]
    number = {name: index for index, name in enumerate(dict.fromkeys(names))}
    system = np.array([number[name] for name in names], np.int64)
    # Bring each ballot's rows together, at the place of its first.
    key = nbest.segment_of * len(number) + system
    _, first, ballot = np.unique(key, return_index=True, return_inverse=True)
    order = np.argsort(first[ballot], kind="stable")
    if (np.diff(order) < 0).any():
        nbest, system = nbest.take(order), system[order]
    ballots = _ballots(nbest, system)
    trust = default_trust(nbest.take(ballots[:-1]), system[ballots[:-1]], len(number))
    fixed = len(first) == len(nbest) * len(number)
    return Votes(nbest, tuple(number), system, ballots, trust, fixed)


def with_trust(votes: Votes, given: Mapping[str, float]) -> Votes:
    """A system that is not named gets 1, which is usual."""
    trust = np.array([given.get(name, 1.0) for name in votes.systems])
    return replace(votes, trust=trust / trust.mean())


def _ballots(nbest: NBest, system: Ints) -> Ints:
    starts = (np.diff(system, prepend=-1) != 0) | (nbest.ranks == 0)
    return np.append(np.flatnonzero(starts), len(system))

"""What every method of combination starts from: who said what, and how much that counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from repass.combine.trust import default_trust
from repass.data.arrays import Bools, Floats, Ints, group_softmax, take_groups
from repass.data.nbest import SCORE, NBest
from repass.data.pooling import ABSENT, SYSTEM
from repass.data.ranking import is_broken

UNNAMED = "list"  # the system of rows that name none


@dataclass(frozen=True)
class Votes:
    """All hypotheses, in whole words. A *ballot* is one system's rows for one segment.

    The rows of a ballot are adjacent and best first. A segment's ballots are in the order of
    `systems`, which breaks ties. A system that lacks a segment has no ballot there.
    """

    nbest: NBest
    systems: tuple[str, ...]
    system: Ints  # for each row, an index into `systems`
    ballots: Ints  # offsets into the rows
    trust: Floats  # for each system, the weight that it gets when none is tuned; the mean is 1
    fixed: bool  # the same systems are asked for every segment, unlike a crowd's workers
    spoken: bool | None = None  # whether these are transcripts, if that has been decided
    features: Sequence[str] = ()  # those that the user added for `select` to weigh

    def __len__(self) -> int:
        return len(self.nbest)

    @property
    def ranks(self) -> Ints:
        """Each row's place in its ballot, from 0."""
        starts = np.repeat(self.ballots[:-1], np.diff(self.ballots))
        return np.arange(len(self.system)) - starts

    @property
    def trust_by_name(self) -> dict[str, float]:
        return dict(zip(self.systems, self.trust.tolist(), strict=True))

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

    def of_system(self, name: str) -> NBest:
        """One system's list. Where it has no ballot, the first system that has one stands in."""
        own = self.system == self.systems.index(name)
        segment, starts = self.nbest.segment_of, self.nbest.offsets[:-1]
        lacking = ~np.logical_or.reduceat(own, starts)[segment]
        first = self.system == self.system[starts][segment]
        return self.nbest.take(np.flatnonzero(own | (lacking & first)))


def gather_votes(nbest: NBest) -> Votes:
    """From a list whose rows name their systems, as `pool` makes; or from one system's.

    Trust is estimated from the list. Systems are ordered by it, then by what they wrote, and
    only then by name, so that nothing depends on the order or the names of the files.
    """
    names = system_names(nbest)
    texts: dict[str, list[str]] = {}
    for name, text in zip(names, nbest.texts, strict=True):
        texts.setdefault(name, []).append(text)
    by_content = sorted(texts, key=lambda name: (texts[name], name))
    fixed = len(set(zip(nbest.segment_of.tolist(), names, strict=True))) == len(nbest) * len(texts)
    votes = votes_with_trust(nbest, dict.fromkeys(by_content, 1.0), fixed)
    if len(texts) < 3:
        return votes
    firsts = votes.ballots[:-1]
    trust = default_trust(votes.nbest.take(firsts), votes.system[firsts], len(texts), fixed)
    return with_trust(votes, dict(zip(by_content, trust.tolist(), strict=True)))


def with_trust(votes: Votes, given: Mapping[str, float]) -> Votes:
    """With the most trusted system first. One that is not named gets 1, which is usual."""
    systems = sorted(votes.systems, key=lambda name: -given.get(name, 1.0))
    mean = float(np.mean([given.get(name, 1.0) for name in systems]))
    trust = {name: given.get(name, 1.0) / mean for name in systems}
    return votes_with_trust(votes.nbest, trust, votes.fixed)


def votes_with_trust(nbest: NBest, trust: Mapping[str, float], fixed: bool) -> Votes:
    """With the systems of `trust`, in its order. It names all those of the list."""
    number = {name: index for index, name in enumerate(trust)}
    system = np.array([number[name] for name in system_names(nbest)], np.int64)
    rows = np.lexsort((system, nbest.segment_of))
    rows = rows[~_abstaining(nbest)[rows]]
    if not np.array_equal(rows, np.arange(len(system))):
        nbest, system = nbest.take(rows), system[rows]
    weights = np.array(list(trust.values()), np.float64)
    return Votes(nbest, tuple(trust), system, _ballots(nbest, system), weights, fixed)


def system_names(nbest: NBest) -> Sequence[str]:
    """Each row's system."""
    if nbest.details is None:
        return [UNNAMED] * len(nbest.texts)
    return [str(row.get(SYSTEM, UNNAMED)) for row in nbest.details]


def _abstaining(nbest: NBest) -> Bools:
    """The rows that stand for a missing segment, unless every system lacks it."""
    absent = np.zeros(len(nbest.texts), bool)
    absent[[at for at, row in enumerate(nbest.details or ()) if row.get(ABSENT) is True]] = True
    absent[absent] = [not nbest.texts[row].strip() for row in np.flatnonzero(absent).tolist()]
    unanswered = np.logical_and.reduceat(absent, nbest.offsets[:-1])
    return np.asarray(absent & ~unanswered[nbest.segment_of])


def _ballots(nbest: NBest, system: Ints) -> Ints:
    starts = (np.diff(system, prepend=-1) != 0) | (nbest.ranks == 0)
    return np.append(np.flatnonzero(starts), len(system))

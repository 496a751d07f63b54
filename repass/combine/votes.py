"""The input of every method of combination: each system's hypotheses, and its weight."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from repass.checks import FAILED, gravity
from repass.combine.trust import default_trust
from repass.data.arrays import Bools, Floats, Ints, group_softmax, take_groups
from repass.data.nbest import SCORE, NBest
from repass.data.pooling import ABSENT, SYSTEM
from repass.data.ranking import is_broken

UNNAMED = "list"  # the system of rows that name none

_FEWEST = 3  # segments; in fewer, a system with no words may be right that nobody spoke
_BLANK = 1e-9  # the trust of a system that wrote no word at all
_NO_TRUST = 1e-8  # of the highest trust; below this, a system's empty lines have no vote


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

    Trust is estimated from the list, and falls with failed checks. Systems are ordered by it, then
    by what they wrote, and only then by name, so that nothing depends on the files' order or names.
    """
    names = system_names(nbest)
    texts: dict[str, list[str]] = {}
    for name, text in zip(names, nbest.texts, strict=True):
        texts.setdefault(name, []).append(text)
    by_content = sorted(texts, key=lambda name: (texts[name], name))
    ballots = set(zip(names, nbest.segment_of.tolist(), strict=True))
    fixed = len(ballots) == len(nbest) * len(texts)
    votes = votes_with_trust(nbest, dict.fromkeys(by_content, 1.0), fixed)
    failures, blank = failure_counts(nbest), blank_systems(nbest) if fixed else []
    if blank:
        votes = with_trust(votes, dict.fromkeys(blank, _BLANK))
        by_content = list(votes.systems)
    if len(texts) < 3 and not failures:
        return votes
    firsts, trust = votes.ballots[:-1], np.ones(len(texts))
    if len(texts) > 2:
        trust = default_trust(votes.nbest.take(firsts), votes.system[firsts], len(texts), fixed)
    answered = Counter(name for name, _ in ballots)
    trust *= [(1 - failures[name] / (answered[name] + 1)) ** 2 for name in by_content]
    estimated = dict(zip(by_content, trust.tolist(), strict=True))
    return with_trust(votes, estimated | dict.fromkeys(blank, _BLANK))


def blank_systems(nbest: NBest) -> list[str]:
    """The systems that wrote no word at all, though another has words in most segments.

    Their job has probably failed, so their empty lines must not count as votes for silence.
    """
    if len(nbest) < _FEWEST or all(nbest.texts):
        return []
    rows = list(zip(system_names(nbest), nbest.texts, nbest.details or (), strict=False))
    written = Counter(name for name, text, _ in rows if text.strip())
    answered = {name for name, _, details in rows if ABSENT not in details}
    return sorted(answered - set(written)) if 2 * max([0, *written.values()]) > len(nbest) else []


def failure_counts(nbest: NBest) -> Counter[str]:
    """For each system, the segments in which its first hypothesis fails a check."""
    if not any(FAILED in row for row in nbest.details or ()):
        return Counter()
    rows = zip(system_names(nbest), nbest.segment_of.tolist(), nbest.details or (), strict=True)
    firsts = {(name, segment): row for name, segment, row in reversed(list(rows))}
    return Counter(name for (name, _), row in firsts.items() if FAILED in row and ABSENT not in row)


def with_trust(votes: Votes, given: Mapping[str, float]) -> Votes:
    """The votes with these weights, the most trusted system first. The default weight is 1."""
    systems = sorted(votes.systems, key=lambda name: -given.get(name, 1.0))
    mean = float(np.mean([given.get(name, 1.0) for name in systems]))
    trust = {name: given.get(name, 1.0) / mean for name in systems}
    return votes_with_trust(votes.nbest, trust, votes.fixed)


def votes_with_trust(nbest: NBest, trust: Mapping[str, float], fixed: bool) -> Votes:
    """With the systems of `trust`, in its order. It names all those of the list."""
    number = {name: index for index, name in enumerate(trust)}
    system = np.array([number[name] for name in system_names(nbest)], np.int64)
    rows = np.lexsort((system, nbest.segment_of))
    weights = np.array(list(trust.values()), np.float64)
    rows = rows[~_abstaining(nbest, (weights < _NO_TRUST * weights.max())[system])[rows]]
    if not np.array_equal(rows, np.arange(len(system))):
        nbest, system = nbest.take(rows), system[rows]
    return Votes(nbest, tuple(trust), system, _ballots(nbest, system), weights, fixed)


def system_names(nbest: NBest) -> Sequence[str]:
    """Each row's system."""
    if nbest.details is None:
        return [UNNAMED] * len(nbest.texts)
    return [str(row.get(SYSTEM, UNNAMED)) for row in nbest.details]


def _abstaining(nbest: NBest, untrusted: Bools) -> Bools:
    """The rows with no vote: those that fail graver checks than another row of their segment, and
    empty ones that are `untrusted` or stand for a missing segment. Every segment keeps a row."""
    absent = untrusted.copy()
    absent[[at for at, row in enumerate(nbest.details or ()) if row.get(ABSENT) is True]] = True
    absent[absent] = [not nbest.texts[row].strip() for row in np.flatnonzero(absent).tolist()]
    faults = np.zeros(len(absent))
    if any(FAILED in row for row in nbest.details or ()):
        faults[:] = [gravity(row.get(FAILED, ())) for row in nbest.details or ()]
    faults[absent] = np.inf
    return np.asarray(faults > np.minimum.reduceat(faults, nbest.offsets[:-1])[nbest.segment_of])


def _ballots(nbest: NBest, system: Ints) -> Ints:
    starts = (np.diff(system, prepend=-1) != 0) | (nbest.ranks == 0)
    return np.append(np.flatnonzero(starts), len(system))

"""How far to trust each system when there are no references to tune on.

If systems err independently, the edit distance between two is about the sum of their errors, so
the distances among three or more give each one's. Systems that err alike share one vote.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from repass.data.arrays import Floats, Ints
from repass.data.language import plain_words
from repass.data.nbest import NBest
from repass.data.word_details import GAPS

_SAMPLE = 800  # segments, where every system has every one
_LONG = 1000  # words, as in a whole recording
_COPY = 0.4  # copies are nearer to each other than this part of the way to any other system
_SAME = 0.01  # of the words: so near, systems are copies whatever the others are like
_PEERS = 1.25  # others are not weak if they are at most so much farther from each other
_PRIOR_ERRORS = 10.0  # a system starts out with so many errors, as the usual one makes them
_MOST = 1.25  # of the usual trust, so that two good systems do not outvote three


def default_trust(firsts: NBest, system: Ints, count: int, fixed: bool) -> Floats:
    """From each ballot's first hypothesis, and its system. The mean is 1."""
    trust = (
        _of_fixed_systems(firsts, system, count) if fixed else _of_a_crowd(firsts, system, count)
    )
    return np.asarray(trust / trust.mean())


def _distances(texts: Sequence[str], partial: Sequence[int] = ()) -> tuple[Floats, int]:
    """Word edits between each two texts, case and punctuation aside; and the median length.

    The edits are capped, so that one text that loops counts as no more than wholly wrong.
    The `partial` texts lack stretches of a recording, and are judged by the words that they have.
    """
    words = [plain_words(text) for text in texts]
    usual = sorted(map(len, words))[len(words) // 2]
    if usual < _LONG and not partial:
        edits = cdist(words, words, scorer=Levenshtein.distance, dtype=np.float64)
    else:  # aligning would take quadratic time, and an edit spoils about two word pairs
        pairs = [Counter(pairwise(each)) for each in words]
        lacking = np.array([[(one - other).total() for other in pairs] for one in pairs])
        edits = np.maximum(lacking, lacking.T) / 2
        for at in sorted(partial, key=lambda at: -len(words[at])):
            edits[at] = edits[:, at] = lacking[at] / 2 * usual / max(len(words[at]), 1)
    return np.minimum(edits, usual + _PRIOR_ERRORS), usual


def _errors(distances: Floats) -> Floats:
    """The least-squares solution of distance[a, b] = errors[a] + errors[b]."""
    count, sums = len(distances), distances.sum(axis=1)
    return np.asarray(np.maximum(sums - sums.sum() / (2 * count - 2), 0) / (count - 2))


def _reliability(errors: Floats, usual: Floats | float) -> Floats:
    return np.asarray(np.minimum((usual + _PRIOR_ERRORS) / (errors + _PRIOR_ERRORS), _MOST))


def _of_fixed_systems(firsts: NBest, system: Ints, count: int) -> Floats:
    """Each two systems are compared on the segments that both have."""
    edits, words = np.zeros((2, count, count))
    for start, end in list(pairwise(firsts.offsets.tolist()))[:: max(1, len(firsts) // _SAMPLE)]:
        partial = [at for at, row in enumerate((firsts.details or ())[start:end]) if row.get(GAPS)]
        own, length = _distances(firsts.texts[start:end], partial)
        pairs = np.ix_(system[start:end], system[start:end])
        edits[pairs] += own
        words[pairs] += length
    rates, unmet = edits / np.maximum(words, 1), words == 0
    met = ~unmet & ~np.eye(count, dtype=bool)
    if not met.any():
        return np.ones(count)
    rates[unmet] = rates[met].mean()
    np.fill_diagonal(rates, 0)
    distances = rates * words.max()
    # A few words cannot show a copy. With one rival, copies are just a majority.
    families = _families(rates) if distances.max() >= _PRIOR_ERRORS else []
    if len(families) == 2:
        return np.ones(count)
    families = families or [[system] for system in range(count)]
    between = np.array([[distances[np.ix_(a, b)].mean() for b in families] for a in families])
    np.fill_diagonal(between, 0)
    votes = np.ones(len(families))
    if len(families) > 2:
        errors = _errors(between)
        votes = _reliability(errors, float(np.quantile(errors, 0.5, method="lower")))
    trust = np.empty(count)
    for family, vote in zip(families, votes.tolist(), strict=True):
        trust[family] = vote * (1 + 0.01 * np.log(len(family))) / len(family)  # more win a tie
    return trust


def _families(distances: Floats) -> list[list[int]]:
    """Groups of near-copies, found among the clusters of complete linkage."""
    clusters = [[system] for system in range(len(distances))]
    families = list(clusters)
    while len(clusters) > 1:
        one, other = min(combinations(clusters, 2), key=lambda two: distances[np.ix_(*two)].max())
        joined = sorted(one + other)
        clusters = [*(each for each in clusters if each not in (one, other)), joined]
        if _are_copies(joined, distances):
            families = [*(each for each in families if each[0] not in joined), joined]
    return families


def _are_copies(group: list[int], distances: Floats) -> bool:
    """Whether a group of systems are near-copies. Good systems are near each other too, but then
    the weak systems are farther from each other than from the good ones."""
    width = distances[np.ix_(group, group)].max()
    away = distances[group].mean(axis=0)
    others = [system for system in range(len(distances)) if system not in group]
    peers = [
        min(away[a], away[b])
        for a, b in combinations(others, 2)
        if _COPY < 2 * distances[a, b] / max(away[a] + away[b], 1e-9) < _PEERS
    ]
    return bool(width <= _SAME or (peers and width < _COPY * away[others].min()))


def _of_a_crowd(firsts: NBest, system: Ints, count: int) -> Floats:
    """Each worker's errors, relative to the typical worker's on the same segments."""
    errors, usual = np.zeros(len(system)), np.zeros(len(system))
    for start, end in pairwise(firsts.offsets.tolist()):
        if end - start > 2:
            errors[start:end] = _errors(_distances(firsts.texts[start:end])[0])
            usual[start:end] = np.median(errors[start:end])
    return _reliability(
        *(np.bincount(system, each, count).astype(float) for each in (errors, usual))
    )

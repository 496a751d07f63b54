"""A list with a corrector's proposals as rows, less those that fail a check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from repass.checks.failures import Segment
from repass.checks.markup import markup_failures
from repass.correctors.base import Proposal
from repass.data.arrays import Bools, Ints
from repass.data.nbest import NBest, Origin

GAIN, CHANGED, NEW = "gain", "changed", "new"  # the keys of every corrector's columns


@dataclass(frozen=True)
class Candidates:
    """Each segment has its own hypotheses, and then the new ones."""

    nbest: NBest  # a new row has the details of its parent, which do not fit its words yet
    parents: Ints  # the row of the corrector's input that each is, or was made from
    new: Bools
    proposed: Bools  # the new rows, and the old ones that were given a gain
    columns: Sequence[str]  # those that were added. The first is the gain.


def with_proposals(nbest: NBest, proposals: Sequence[Sequence[Proposal]], name: str) -> Candidates:
    """The columns are `name` for the gain, and NAME_key for the rest."""
    parents, texts, new, given = list[int](), list[str](), list[bool](), dict[int, Proposal]()
    for at, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
        own = nbest.texts[start:end]
        places = {text: len(texts) + rank for rank, text in reversed([*enumerate(own)])}
        parents += range(start, end)
        texts += own
        new += [False] * len(own)
        for proposal in _passing(proposals[at], nbest, at):
            if proposal.text not in places:
                places[proposal.text] = len(texts)
                parents.append(start + proposal.rank)
                texts.append(proposal.text)
                new.append(True)
            given.setdefault(places[proposal.text], proposal)
    rows, is_new = nbest.take(parents), np.array(new)
    firsts = rows.offsets[rows.segment_of].tolist()
    changed = np.array([text != texts[first] for text, first in zip(texts, firsts, strict=True)])
    values = {GAIN: np.zeros(len(texts)), CHANGED: changed * 1.0, NEW: is_new * 1.0}
    for row, proposal in given.items():
        for key, value in {**proposal.scores, GAIN: proposal.gain * changed[row]}.items():
            if key not in values:
                values[key] = np.zeros(len(texts))
            values[key][row] = value
    columns = {name if key == GAIN else f"{name}_{key}": own for key, own in values.items()}
    origin = Origin(np.where(is_new, -1, rows.origin.rows), rows.origin.count)
    if is_new.any():
        rows = replace(rows, texts=texts, links=None, moved=origin)
    proposed = np.isin(np.arange(len(texts)), [*given])
    return Candidates(rows.with_features(columns), np.array(parents), is_new, proposed, [*columns])


def _passing(proposals: Sequence[Proposal], nbest: NBest, at: int) -> list[Proposal]:
    """The best first. None may fail a check that the segment's first hypothesis passes."""
    first = nbest.texts[nbest.offsets[at]]
    if all(each.text == first for each in proposals):
        return list(proposals)
    source = nbest.source[at] if nbest.source else None
    # Twice, since a length is judged only where two others agree on it.
    segment = Segment(source, [first, first], nbest.language.base if source else None)

    def failures(text: str) -> set[str]:
        return {*segment.failures(text), *(() if source else markup_failures(text, first))}

    allowed = failures(first)
    passing = (each for each in proposals if each.text == first or failures(each.text) <= allowed)
    return sorted(passing, key=lambda each: -each.gain)

"""Long transcripts cut into pieces of a few sentences, and joined again after these changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from repass.data.arrays import Floats, Ints, group_of, offsets_of
from repass.data.language import split_unspaced
from repass.data.line_breaks import break_cost
from repass.data.nbest import NBest
from repass.data.recut_references import cut_to_fit
from repass.data.references import References
from repass.data.word_changes import word_spans
from repass.data.word_details import (
    DURATIONS,
    ESTIMATED_TIMES,
    PER_WORD,
    STARTS,
    by_character,
    end_to_end,
    word_array,
)
from repass.data.word_lists import WordLists

PART_OF = "part_of"  # in a piece's context: the id of the segment that it was cut from

_LONG = 120  # words, or characters of an unspaced script
_LONG_LIST = 400  # the same for a segment with alternatives, since cutting drops those
_FEWEST, _MOST = 20, 70  # words in a piece
_PAUSE_COST = 6.0  # what a pause of a second takes off `break_cost`


@dataclass(frozen=True)
class Pieces:
    """A short segment is its own piece. One with a source is never cut."""

    whole: NBest
    nbest: NBest  # with a segment for each piece
    offsets: Ints  # each segment's pieces
    spaces: Sequence[str]  # after each piece

    @classmethod
    def of(cls, whole: NBest) -> "Pieces":
        cut = {at: found for at in range(len(whole)) if (found := _pieces_of(whole, at))}
        if not cut:
            return cls(whole, whole, np.arange(len(whole) + 1), [""] * len(whole))
        ids, contexts, spaces = list[str](), list[Mapping[str, Any]](), list[str]()
        rows, texts, details = list[int](), list[str](), list[Mapping[str, Any]]()
        sizes = list[int]()
        for at, (start, end) in enumerate(pairwise(whole.offsets.tolist())):
            name, context = whole.ids[at], whole.context[at] if whole.context else {}
            if at not in cut:
                ids.append(name)
                contexts.append(context)
                spaces.append("")
                rows += range(start, end)
                texts += whole.texts[start:end]
                details += whole.details[start:end] if whole.details else [{}] * (end - start)
                sizes.append(end - start)
            for number, (text, space, own) in enumerate(cut.get(at, ()), 1):
                ids.append(f"{name}/{number}")
                contexts.append({**context, PART_OF: name})
                spaces.append(space)
                rows.append(start)
                texts.append(text)
                details.append(own)
                sizes.append(1)
        offsets = offsets_of([len(cut.get(at, [at])) for at in range(len(whole))])
        source = whole.source and [whole.source[at] for at in group_of(offsets).tolist()]
        nbest = replace(
            whole.take(rows),
            ids=ids,
            offsets=offsets_of(sizes),
            texts=texts,
            links=None,
            details=details,
            source=source,
            context=contexts,
        )
        return cls(whole, nbest, offsets, spaces)

    @property
    def is_cut(self) -> bool:
        return self.nbest is not self.whole

    def references(self, references: References) -> References:
        """For each piece. A segment that was cut keeps only its first reference."""
        dealt: list[Sequence[str]] = []
        for own, (start, end) in zip(references, pairwise(self.offsets.tolist()), strict=True):
            dealt += [own] if end - start == 1 else cut_to_fit(own, self.nbest.part(start, end))
        return dealt

    def joined(self, changed: NBest, lists: Sequence[str] = ()) -> NBest:
        """A segment that was cut has one row, of its pieces' first ones in `changed`.

        A column that the pieces gained is their sum, and a detail among `lists` is theirs in turn.
        """
        if not self.is_cut:
            return changed
        segment = group_of(self.offsets)[changed.segment_of]
        is_cut = (np.diff(self.offsets) > 1)[segment]
        summed = np.flatnonzero(~is_cut | (changed.ranks == 0))
        heads = np.flatnonzero(~is_cut[summed] | (np.diff(segment[summed], prepend=-1) > 0))
        rows = changed.take(summed[heads])
        texts, details = list(rows.texts), list(rows.details or [{}] * len(heads))
        owners = segment[summed[heads]]
        for row in np.flatnonzero(is_cut[summed[heads]]).tolist():
            texts[row], details[row] = self._joined_row(changed, owners[row], lists)
        sums = {
            name: np.add.reduceat(column[summed], heads)
            for name, column in changed.features.items()
            if name not in self.whole.features
        }
        return replace(
            rows.with_features(sums),
            ids=self.whole.ids,
            offsets=offsets_of(np.bincount(owners)),
            texts=texts,
            details=details,
            source=self.whole.source,
            context=self.whole.context,
        )

    def _joined_row(
        self, changed: NBest, at: int, lists: Sequence[str]
    ) -> tuple[str, Mapping[str, Any]]:
        start, end = self.offsets[at : at + 2]
        first, rows = self.whole.offsets[at], changed.offsets[start:end].tolist()
        details = dict(self.whole.details[first]) if self.whole.details else {}
        texts = [changed.texts[row] for row in rows]
        own: list[Any] = [changed.details[row] if changed.details else {} for row in rows]
        text = "".join(t + space for t, space in zip(texts, self.spaces[start:end], strict=True))
        if text != self.whole.texts[first]:
            details |= end_to_end(texts, own)
        for key in lists:
            if added := [item for each in own for item in each.get(key, ())]:
                details[key] = [*details.get(key, ()), *added]
        return text, details


def _pieces_of(nbest: NBest, at: int) -> list[tuple[str, str, dict[str, Any]]]:
    """Each one's text, the space after it, and its words' details. None for a short segment."""
    first, end = nbest.offsets[at : at + 2]
    text, long = nbest.texts[first], _LONG if end - first == 1 else _LONG_LIST
    if len(text) <= long or (nbest.source and nbest.source[at]):
        return []
    if len(split_unspaced(text)) <= long:
        return []
    details = by_character(text, nbest.details[first] if nbest.details else {})
    spans = word_spans(text)
    starts, lengths = (word_array(details, key, len(spans)) for key in (STARTS, DURATIONS))
    pauses = np.nan_to_num(starts[1:] - (starts + lengths)[:-1]).clip(0, 1)
    pieces = []
    for a, b in pairwise(_cuts(text, spans, pauses, nbest.language.word_lists)):
        own: dict[str, Any] = {
            key: values[a:b]
            for key in PER_WORD
            if isinstance(values := details.get(key), list) and len(values) == len(spans)
        }
        own |= {key: details[key] for key in [ESTIMATED_TIMES] if key in details}
        left, right = spans[a][0] if a else 0, spans[b - 1][1]
        pieces.append((text[left:right], text[right : spans[b][0] if spans[b:] else None], own))
    return pieces


def _cuts(
    text: str, spans: Sequence[tuple[int, int]], pauses: Floats, lists: WordLists
) -> list[int]:
    """The first word of each piece, and then the number of words. Of equal breaks, the last."""

    def cost(word: int) -> float:
        (start, end), following = spans[word - 1], spans[word][1]
        pause = float(pauses[word - 1])
        return break_cost(text[start:end], text[end:following], lists) - _PAUSE_COST * pause

    cuts = [0]
    while len(spans) - cuts[-1] > _MOST:
        last = min(cuts[-1] + _MOST, len(spans) - _FEWEST)
        cuts.append(min(range(last, cuts[-1] + _FEWEST - 1, -1), key=cost))
    return [*cuts, len(spans)]

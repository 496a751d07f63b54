"""Segments that belong together, as a document's do, and so are not independent evidence."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from repass.data.arrays import Ints
from repass.data.nbest import NBest

FEWEST = 8  # with fewer groups, their spread says too little, and segments are resampled

_KEYS = {
    "speaker": ("speaker", "speakerid", "spk", "spkid", "utt2spk"),
    "document": ("doc", "docid", "document", "documentid"),
    "recording": ("recording", "recordingid"),
    "dialogue": ("dialogue", "dialogueid", "dialog", "dialogid", "conversation", "conversationid"),
    "call": ("call", "callid"),
    "session": ("session", "sessionid"),
    "meeting": ("meeting", "meetingid"),
    "talk": ("talk", "talkid"),
    "chapter": ("chapter", "chapterid"),
}
_UNITS = {key: unit for unit, keys in _KEYS.items() for key in keys}
_NUMBERED = re.compile(r"(.+?)(?:[-_]\d{5,}[-_]\d{5,}|[-_]\d+)", re.ASCII)


@dataclass(frozen=True, eq=False)
class Groups:
    name: str  # of one group, such as "speaker"
    labels: Ints  # for each segment, from 0 and with none skipped

    @classmethod
    def from_values(cls, name: str, values: Iterable[object]) -> "Groups":
        """Equal values make a group. A segment whose value is None, NaN or "" stands alone."""
        seen: dict[object, int] = {}
        keys = (_text(value) or at for at, value in enumerate(values))
        return cls(name, np.fromiter((seen.setdefault(key, len(seen)) for key in keys), np.int64))

    @property
    def count(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    @property
    def enough(self) -> bool:
        return self.count >= FEWEST

    def take(self, segments: ArrayLike) -> "Groups":
        """For a part of the set, given by positions or a mask."""
        _, labels = np.unique(self.labels[np.asarray(segments)], return_inverse=True)
        return Groups(self.name, labels)


def groups_of(nbest: NBest) -> Groups | None:
    """The widest unit that the context names and has enough of; else what the ids begin with.

    Groups that are too few are returned all the same, so that `describe_units` can say so.
    """
    context = nbest.context or ()
    found = [
        Groups.from_values(_UNITS[plain], (each.get(key) for each in context))
        for key in sorted({key for each in context for key in each})
        if (plain := re.sub("[-_ ]", "", key.lower())) in _UNITS
    ]
    found = [groups for groups in found if groups.count < len(nbest)]
    if enough := [groups for groups in found if groups.enough]:
        return min(enough, key=lambda groups: groups.count)
    return _by_prefix(nbest.ids) or max(found, key=lambda groups: groups.count, default=None)


def describe_units(groups: Groups | None, segments: int) -> str:
    """What a bootstrap resamples, such as "33 speakers"."""
    if groups and groups.enough:
        return _counted(groups.count, groups.name)
    few = f" (too few groups: {_counted(groups.count, groups.name)})" if groups else ""
    return _counted(segments, "segment") + few


def _by_prefix(ids: Sequence[str]) -> Groups | None:
    """Ids such as `call7-0012`, or Kaldi's `call7-001250-001730`, less their numbers.

    A wrong guess is safe: resampling unrelated segments together leaves a test valid.
    """
    prefixes = []
    for name in ids:
        if not (numbered := _NUMBERED.fullmatch(name)):
            return None
        prefixes.append(numbered[1])
    groups = Groups.from_values("id prefix", prefixes)
    return groups if groups.enough and groups.count < len(ids) else None


def _text(value: object) -> str:
    missing = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if missing else str(value)


def _counted(count: int, name: str) -> str:
    ending = "" if count == 1 else "es" if name.endswith(("s", "x", "ch", "sh")) else "s"
    return f"{count} {name}{ending}"

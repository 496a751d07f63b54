"""NIST's CTM: `recording channel start duration word [confidence]`, a word on each line."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from repass.data.files import PathLike
from repass.data.formats.shared.tracks import Track, track_ids
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import first_choices
from repass.data.speaker_turns import timed_words
from repass.data.word_details import CONFIDENCES, DURATIONS, STARTS
from repass.errors import RepassError, excerpt, log, segment_name

_NUMBER = r"[-+]?(?:[0-9]++[.,]?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]+)?"
_LINE = re.compile(
    rf"\s*\S+\s+\S+\s+(?:(?P<times>{_NUMBER}\s+{_NUMBER})|\*\s+\*)\s+\S+"
    rf"(?:\s+(?:{_NUMBER}|<?NA>?|nan|-?inf)(?:\s+[-a-z]+\s+\S+|\s+[-a-z]+)?)?\s*",
    re.IGNORECASE | re.ASCII,
)
_WITH_POINT = re.compile(r"\s*+(?!;;)(?:\S++\s++){2,3}[0-9]*+\.[0-9]")  # in a time
_FIELD = re.compile(r"[^ \t]+")
_NOTHING = "@"
_ALT_BEGIN, _ALT, _ALT_END = "<ALT_BEGIN>", "<ALT>", "<ALT_END>"
_SLIP = 30.0  # seconds; a recogniser's times may slip back this far, but not its order


class _Word(NamedTuple):
    start: float
    duration: float
    text: str
    confidence: float | None


class Ctm:
    """NIST's CTM, with a timed word on each line."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        """Most lines fit. With whole numbers for times, they must also rise within a recording."""
        lines = [line for line in lines if not line.lstrip().startswith(";;")]
        found = [match for match in map(_LINE.fullmatch, lines) if match]
        fractions = any(re.search("[.,]", match["times"] or "") for match in found)
        pairs = pairwise(match[0].split() for match in found if match["times"])
        rising = sum(a[:2] == b[:2] and _number(a[2]) <= _number(b[2]) for a, b in pairs)
        enough = len(found) * 2 > len(lines)
        return not lines or (enough and (fractions or rising * 2 >= len(found)))

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        tracks = _tracks(lines, path)
        if not tracks:
            raise RepassError("no words, only comments. Did the step that writes it fail?", path)
        _put_in_order(tracks.values(), path)
        texts = [[" ".join(word.text for word in words)] for words in tracks.values()]
        nbest = replace(
            NBest.from_lists(texts),
            ids=track_ids(tracks, path),
            details=[_details(words) for words in tracks.values()],
            context=[{"recording": name, "channel": channel} for name, channel in tracks],
        )
        return Listing(nbest)

    def write(self, listing: Listing) -> Iterable[str]:
        """A segment with no words gets NIST's `@`, so that it is not lost."""
        chosen = first_choices(listing.nbest)
        for row, name in enumerate(chosen.ids):
            context = chosen.context[row] if chosen.context else {}
            track = f"{context.get('recording', name)} {context.get('channel', 1)}"
            if len(track.split()) != 2:
                raise RepassError(f"the id {name!r} is not one word, as CTM needs.")
            details = chosen.details[row] if chosen.details else {}
            words = timed_words(chosen.texts[row], details, context)
            if not all(word.timed for word in words):
                cause = f"{segment_name(name)} lacks a time for each word, as CTM needs."
                raise RepassError(f"{cause} Write another format, such as 'kaldi'.")
            if not words:
                yield f"{track} 0.000 0.000 {_NOTHING}"
            for text, start, end, sure, _ in words:
                confidence = "" if math.isnan(sure) else f" {sure:.4f}"
                yield f"{track} {start:.3f} {end - start:.3f} {text.strip(' ')}{confidence}"


def _tracks(lines: Sequence[str], path: PathLike) -> dict[Track, list[_Word]]:
    """Each recording's and channel's words, in the file's order."""
    tracks: dict[Track, list[_Word]] = {}
    odd, commas = 0, not any(map(_WITH_POINT.match, lines))
    for number, fields, wanted in _entries(lines, path):
        words = tracks.setdefault((fields[0], fields[1]), [])
        if not wanted:
            continue
        if commas:
            fields = [f if at in (0, 1, 4) else f.replace(",", ".") for at, f in enumerate(fields)]
        start, duration = _number(fields[2]), _number(fields[3])
        if not (abs(start) < 1e12 and 0 <= duration < 1e12):
            cause = f"{excerpt(' '.join(fields[2:4]))} is not a start and a duration in seconds."
            raise RepassError(f"{cause} Correct the line.", path, number)
        given = len(fields) > 5 and fields[5].upper() not in ("NA", "<NA>", "NAN")
        confidence = _number(fields[5]) if given else -1.0  # which is rover's "none"
        if math.isnan(confidence):
            cause = f"{excerpt(fields[5])} is not a confidence. Put one word on each line."
            raise RepassError(cause, path, number)
        sound = 0 <= confidence <= 1.01  # Kaldi's can round to just above 1
        odd += not sound and confidence != -1
        words.append(_Word(start, duration, fields[4], min(confidence, 1.0) if sound else None))
    if odd:
        message = "%s: %d confidences are not from 0 to 1, so all of the file's are ignored."
        log.warning(message, path, odd)
        return {key: [w._replace(confidence=None) for w in words] for key, words in tracks.items()}
    return tracks


def _entries(lines: Sequence[str], path: PathLike) -> Iterator[tuple[int, list[str], bool]]:
    """Each line's number and fields, and whether it is a word outside any later alternative."""
    blocks: list[int] = []  # the lines where those still open began
    later: set[int] = set()  # those of them that are past their first alternative
    for number, line in enumerate(lines, 1):
        fields = line.split() if line.isascii() else _FIELD.findall(line)
        if not fields or fields[0].startswith(";;"):
            continue
        if len(fields) < 5:
            cause = f"{len(fields)} fields. CTM needs: recording channel start duration word."
            raise RepassError(f"{cause} Is the file cut off?", path, number)
        tag = fields[4].upper()
        if tag in (_ALT, _ALT_END) and not blocks:
            raise RepassError(f"{tag} with no {_ALT_BEGIN} before it. Add one.", path, number)
        if tag == _ALT_BEGIN:
            blocks.append(number)
        elif tag == _ALT:
            later.add(blocks[-1])
        elif tag == _ALT_END:
            later.discard(blocks.pop())
        yield number, fields, not later and tag not in (_ALT_BEGIN, _ALT, _ALT_END, _NOTHING)
    if blocks:
        raise RepassError(f"{_ALT_BEGIN} has no {_ALT_END}. Is the file cut off?", path, blocks[0])


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _put_in_order(tracks: Iterable[list[_Word]], path: PathLike) -> None:
    """A few small steps back are faulty times, and the words stay. More are an unsorted file."""
    slips = shuffled = 0
    for words in tracks:
        steps = [a.start - b.start for a, b in pairwise(words) if b.start < a.start]
        if len(steps) > max(1, len(words) / 10) or max(steps, default=0) > _SLIP:
            words.sort(key=lambda word: word.start)
            shuffled += 1
        else:
            slips += len(steps)
    if shuffled:
        log.warning("%s: sorted the words of %d segments by their times.", path, shuffled)
    if slips:
        log.warning("%s: %d start times go backwards. The file's order is kept.", path, slips)


def _details(words: Sequence[_Word]) -> dict[str, Any]:
    details: dict[str, Any] = {
        STARTS: [word.start for word in words],
        DURATIONS: [word.duration for word in words],
    }
    if any(word.confidence is not None for word in words):
        details[CONFIDENCES] = [word.confidence for word in words]
    return details

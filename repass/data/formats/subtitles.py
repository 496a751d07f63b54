"""SubRip and WebVTT: cues, each a line of times and then lines of text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from repass.data.cues import Limits, make_cues
from repass.data.files import PathLike
from repass.data.formats.shared.in_place import with_new_words
from repass.data.formats.shared.part import most
from repass.data.formats.shared.recordings import (
    Alternative,
    Piece,
    Recordings,
    Unit,
    in_time_order,
)
from repass.data.formats.shared.timing import Word, interpolated
from repass.data.language import Language, split_unspaced
from repass.data.listing import Listing
from repass.data.speaker_turns import Turn, recordings_in
from repass.data.streaming.regrouping import stacked
from repass.data.word_details import PIECES, spans_in
from repass.errors import RepassError, excerpt, log, some
from repass.messages import filtered
from repass.plugins.options import require

_TIME = r"(?:[0-9]{1,6}+:){1,2}[0-9]{1,2}+(?:[.,][0-9]{1,6}+)?"
_EDGE = rf"{_TIME}|[0-9]{{1,9}}+\.[0-9]++s"
_TIMES = re.compile(rf"\s*+(\[)?({_EDGE})\s*+-++>\s*+({_EDGE})(?(1)\](.*)|(?:\s.*)?)")
_DAMAGED = re.compile(
    r"\s*+[0-9:.,]*:[0-9:.,]*+\s*+-++>|\s*+[0-9]++:[0-9]++:[0-9]++[.,][0-9]*+[\s-]*+$"
)
_NO_CUE = re.compile(r"(?m)^[ \t]*+\n(?:NOTE|STYLE|REGION)\b.*(?:\n.*\S.*)*+")
_STYLE = re.compile(
    r"(?i)<rt>[^<]*+|</?(?:[ibusc]|ruby|rt|font|lang)(?:[.\s][^<>]*+)?>|</v>|\{\\[^{}]*+\}"
)
_VOICE_OR_TIME = re.compile(rf"<v(?:\.[^\s<>]*+)?(?:\s++([^<>]*+))?>|<({_TIME})>")
_NUMBERED = r"(?:speaker|spk)[ _-]?(?:[0-9]++|[A-Z]\b|\?)"
_LABEL = re.compile(rf"(?i)\[([^][]{{1,40}}+)\]:|[\[(]({_NUMBERED})[])]|({_NUMBERED}):")
_NAME = re.compile(r"([^\W\d][^:<>]{0,39}):(?: |$)")
_ENTITY = re.compile(r"&#?\w{1,31};")
_MARKUP = re.compile(r"<(?=[/\w])|\{(?=\\|\w:)|\\(?=[Nnh])|-(?=>)|&(?=#?\w+;)")
_OVERRIDE = re.compile(r"\{(?=\\)")  # SubStation's, which some players take in WebVTT too
_JOINER = "\u2060"  # shows as nothing, and keeps a player from taking text for markup
_HIDDEN = re.compile(f"{_STYLE.pattern}|{_VOICE_OR_TIME.pattern}|{_JOINER}")


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]
    place: int  # of its line of times in the file


class Srt(Recordings):
    """SubRip subtitles.

    Args:
        width: The most characters in a written line.
        seconds: The longest written cue.
        labels: Name the speakers, if there are several.
    """

    suffix = ".srt"

    def __init__(
        self, *, by: Unit = "recording", width: int = 42, seconds: float = 7, labels: bool = True
    ) -> None:
        super().__init__(by=by)
        require(10 <= width <= 200, "a subtitle's width must be from 10 to 200 characters.")
        require(1 <= seconds <= 60, "a subtitle's seconds must be from 1 to 60.")
        self._limits, self._labels = Limits(width, seconds), labels

    def recognizes(self, lines: Sequence[str]) -> bool:
        """Whisper and its ports also print `[start --> end] text`."""
        found = filter(None, map(_TIMES.fullmatch, lines[:4]))
        return any(re.search("[.,]", times[2]) for times in found)

    def recordings(self, lines: Sequence[str], path: PathLike) -> Sequence[list[Piece]]:
        """A label holds until the next, and a voice to the end of its cue."""
        cues = _without_repeats([*_cues(lines, path)], path)
        named = len(cues) > 2 and all(_NAME.match(cue.lines[0]) for cue in cues)  # as by Zoom
        pieces, speaker = [], None
        for cue in cues:
            spans = []
            dialogue = len(cue.lines) > 1 and all(line.startswith("-") for line in cue.lines)
            for at, line in enumerate(cue.lines):
                line = re.sub(r"^(?:>>|&gt;&gt;)\s*", "", line.lstrip("- ") if dialogue else line)
                if label := _LABEL.match(line) or (_NAME.match(line) if named and not at else None):
                    speaker, line = next(filter(None, label.groups())), line[label.end() :]
                spans.append((line.strip(), speaker))
            pieces.append(_piece(cue, spans))
        return [in_time_order(pieces)]

    def rewritten(self, lines: Sequence[str], path: PathLike, text: str) -> list[str]:
        """The file's lines with the words of `text`. Cues, times, styles and labels stay."""
        cues, groups, shown = [*_cues(lines, path)], list[list[int]](), list[list[int]]()
        for cue, again in zip(cues, _repeats(cues), strict=True):
            shown = shown[len(shown) - again :]
            at = cue.place - lines[cue.place].lstrip().startswith("[")  # then its text is there too
            for number, line in enumerate(cue.lines):
                at = next(n for n in range(at + 1, len(lines)) if lines[n].rstrip().endswith(line))
                if number >= again:
                    groups.append([])
                    shown.append(groups[-1])
                shown[number].append(at)
        with filtered(lambda record: False):  # reading it has said all that
            old = self.read(lines, path).nbest.texts
        return with_new_words(lines, groups, Language().join(old), text, _HIDDEN, self._escaped)

    def _escaped(self, text: str) -> str:
        return _MARKUP.sub(rf"\g<0>{_JOINER}", text)

    def write_shards(self, listings: Iterable[Listing]) -> Iterable[str]:
        return self.write(stacked([*listings]))

    def write(self, listing: Listing) -> Iterable[str]:
        turns = _one_recording(listing, self.suffix[1:])
        named = self._labels and len({turn.label for turn in turns}) > 1
        ends = [
            span["end"] for row in listing.nbest.details or () for span in spans_in(row, PIECES)
        ]
        limits = self._limits._replace(piece_ends=ends, language=listing.nbest.language)
        return self._lines(turns, limits, named)

    def _lines(self, turns: Sequence[Turn], limits: Limits, named: bool) -> Iterator[str]:
        """SubRip has neither speakers nor escapes. A name is shown at each change of speaker."""
        turns = [_inert(turn, _MARKUP) for turn in turns]
        cues = make_cues(turns, limits, _prefix if named else None)
        for number, cue in enumerate(cues, 1):
            yield from (str(number), f"{clock(cue.start)} --> {clock(cue.end)}".replace(".", ","))
            yield from (*cue.lines, "")


class Vtt(Srt):
    """WebVTT subtitles."""

    suffix = ".vtt"

    def recognizes(self, lines: Sequence[str]) -> bool:
        return re.match(r"\s*+WEBVTT\b", lines[0]) is not None

    def _escaped(self, text: str) -> str:
        return html.escape(_OVERRIDE.sub(rf"\g<0>{_JOINER}", text), quote=False)

    def _lines(self, turns: Sequence[Turn], limits: Limits, named: bool) -> Iterator[str]:
        yield from ("WEBVTT", "")
        for cue in make_cues([_inert(turn, _OVERRIDE) for turn in turns], limits):
            first, *rest = (html.escape(line, quote=False) for line in cue.lines)
            voice = f"<v {html.escape(cue.label, quote=False)}>" if named and cue.label else ""
            yield from (f"{clock(cue.start)} --> {clock(cue.end)}", voice + first, *rest, "")


def clock(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"


def _inert(turn: Turn, markup: re.Pattern[str]) -> Turn:
    if not markup.search(turn.text):
        return turn
    words = [word._replace(text=markup.sub(rf"\g<0>{_JOINER}", word.text)) for word in turn.words]
    return replace(turn, words=words)


def _prefix(label: str) -> str:
    """With a colon, a name in brackets is not taken for a sound, such as [Music]."""
    return f"[{label}] " if re.fullmatch(_NUMBERED, label, re.IGNORECASE) else f"[{label[:40]}]: "


def _one_recording(listing: Listing, format: str) -> list[Turn]:
    """The only recording's turns. Unnamed segments in order of time count as one."""
    nbest = listing.nbest
    contexts, recordings = nbest.context or [{}] * len(nbest), recordings_in(nbest)
    for name, turns in recordings.items():
        if not all(turn.words[0].timed for turn in turns):
            cause = f"'{name}' has no times, which subtitles need. Combine it with a system that"
            raise RepassError(f"{cause} has them, or write another format, such as 'turns'.")
    if len(recordings) > 1:
        spans = [(own[0].words[0], own[-1].words[-1]) for own in recordings.values() if own]
        follow = all(a[1].start < b[0].start for a, b in pairwise(spans))
        if not follow or any("recording" in own for own in contexts):
            cause = f"a file of subtitles is for one recording, and these are {len(recordings)}"
            advice = f"Write a file for each with -o FOLDER --to {format}."
            raise RepassError(f"{cause}: {some(recordings, 3)}. {advice}")
        one = replace(nbest, context=[{**own, "recording": ""} for own in contexts])
        recordings = recordings_in(one)
    return recordings.popitem()[1]


def _seconds(time: str) -> float:
    parts = reversed(time.rstrip("s").replace(",", ".").split(":"))
    return round(sum(float(part) * 60.0**power for power, part in enumerate(parts)), 3)


def _cues(lines: Sequence[str], path: PathLike) -> Iterator[_Cue]:
    """A cue's text runs to the next line of times, less that cue's number or name."""
    found = {at: times for at, line in enumerate(lines) if (times := _TIMES.fullmatch(line))}
    for at, line in enumerate(lines):
        if at not in found and _DAMAGED.match(line):
            cause = f"{excerpt(line)} is not two times, as in '00:01:02,500 --> 00:01:04,000'."
            raise RepassError(f"{cause} Correct the line.", path, at + 1)
    web = any(line.strip().startswith("WEBVTT") for line in lines[:4])
    if not found and not web:
        raise RepassError("no cue has times. Are these subtitles?", path)
    places = [*found, len(lines)]
    numbered = any(line.strip().isdigit() for line in lines[max(places[0] - 1, 0) : places[0]])
    for (at, times), after in zip(found.items(), places[1:], strict=True):
        start, end = _seconds(times[2]), _seconds(times[3])
        if end < start:
            raise RepassError("the cue ends before it starts. Correct its times.", path, at + 1)
        body = [line.strip() for line in lines[at + 1 : after]]
        if body and after < len(lines):
            apart = len(body) > 1 and not body[-2]
            if (web and apart) or (body[-1].isdigit() and (numbered or apart)):
                body.pop()
        for place in range(2, len(body)):
            if body[place].isdigit() and not body[place - 1] and any(body[:place]):
                cause = "a cue has a number and no times. Is the file cut off?"
                raise RepassError(cause, path, at + place + 2)
        text = "\n".join([times[4] or "", *body] if times[1] else body)
        text = _NO_CUE.sub("", text) if web else text
        if own := [line.strip() for line in text.split("\n") if _plain(line)]:
            yield _Cue(start, end, own, at)


def _plain(line: str) -> str:
    return _VOICE_OR_TIME.sub("", _STYLE.sub("", line)).strip()


def _repeats(cues: Sequence[_Cue]) -> list[int]:
    """How many of each cue's first lines were the last of the cue before.

    Captions that roll, as YouTube's do, or that underline word by word, show a line again.
    """
    plain = [[*map(_plain, cue.lines)] for cue in cues]
    rolling = len(cues) > 2 and most(
        range(1, len(cues)),
        lambda at: plain[at][0] in plain[at - 1] and cues[at].lines != cues[at - 1].lines,
    )
    return [
        max(n for n in range(len(before) + 1) if own[:n] == before[len(before) - n :])
        for before, own in zip([[], *plain] if rolling else [[]] * len(cues), plain, strict=False)
    ]


def _without_repeats(cues: list[_Cue], path: PathLike) -> list[_Cue]:
    if any(repeats := _repeats(cues)):
        log.info("%s: each cue repeats lines of the one before, which are read once.", path)
    kept: list[_Cue] = []
    for cue, again in zip(cues, repeats, strict=True):
        if lines := [_STYLE.sub("", line).strip() for line in cue.lines[again:]]:
            kept.append(cue._replace(lines=lines))
        else:
            kept[-1] = kept[-1]._replace(end=cue.end)
    return kept


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace(_JOINER, "")


def _piece(cue: _Cue, lines: Sequence[tuple[str, str | None]]) -> Piece:
    """A time inside a cue is that of the words after it."""
    spans, voice = [(cue.start, list[Word]())], None
    for line, speaker in lines:
        parts = _VOICE_OR_TIME.split(line)  # text, and after each tag its voice, time and text
        for name, time, text in zip(
            [None, *parts[1::3]], [None, *parts[2::3]], parts[::3], strict=True
        ):
            voice = _unescaped(name).strip() if name else voice
            if time:
                spans.append((_seconds(time), []))
            texts = split_unspaced(_unescaped(text))
            spans[-1][1].extend(Word(each, speaker=voice or speaker) for each in texts)
    words = spans[0][1]
    if len(spans) > 1:
        ends = [start for start, _ in spans[1:]] + [cue.end]
        words = [
            w for (a, own), b in zip(spans, ends, strict=True) for w in interpolated(own, a, b)
        ]
    text = Language().join(_unescaped(_plain(line)).strip() for line, _ in lines)
    speakers = {word.speaker for word in words}
    speaker = speakers.pop() if len(speakers) == 1 else None
    return Piece([Alternative(text, words)], cue.start, cue.end, speaker=speaker)

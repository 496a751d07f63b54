"""A list's first choices as recordings of speakers' turns, from which transcripts are written."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from repass.data.formats.shared.timing import Word, interpolated, realigned
from repass.data.language import split_unspaced
from repass.data.line_breaks import breakable_words, ends_sentence
from repass.data.nbest import NBest
from repass.data.ranking import first_choices
from repass.data.recordings import all_tracks
from repass.data.word_details import CONFIDENCES, DURATIONS, SPEAKERS, STARTS, word_numbers
from repass.errors import excerpt, log

_LONG = 60  # seconds
_PAUSE = 1.0  # seconds of silence that end a phrase


@dataclass
class Turn:
    speaker: str | None
    channel: str | None  # if the recording has several
    words: list[Word]  # each with the space before it, if any

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words).strip()

    @property
    def label(self) -> str | None:
        """The speaker's name for a reader. A bare number or letter would be taken for text."""
        if not (name := re.sub(r"[][<>\s]+", " ", self.speaker or "").strip()):
            return None if self.channel is None else f"Channel {self.channel}"
        return f"Speaker {name}" if re.fullmatch("[0-9]+|[A-Z]", name) else name


def timed_words(text: str, details: Mapping[str, Any], context: Mapping[str, Any]) -> list[Word]:
    """A text's words with their details. Missing times and speakers are the segment's."""
    texts = breakable_words(text)
    lengths = {len(own) for key in (STARTS, SPEAKERS) if isinstance(own := details.get(key), list)}
    splits = [word.strip(" ") for word in texts], text.split(), split_unspaced(text)
    counted = next((own for own in splits[::-1] if len(own) in lengths), splits[0])
    size, labels = len(counted), details.get(SPEAKERS)
    starts, durations, sure = (
        word_numbers(details, k, size) for k in (STARTS, DURATIONS, CONFIDENCES)
    )
    if not isinstance(labels, list) or len(labels) != size:
        labels = [context.get("speaker")] * size
    ends = (starts + np.fmax(durations, 0)).tolist()
    speakers = [None if label in (None, "") else str(label) for label in labels]
    words = [*map(Word, texts if counted == splits[0] else counted, starts, ends, sure, speakers)]
    if counted != splits[0]:
        words = [
            Word(own, *w[1:]) for own, w in zip(texts, realigned(splits[0], words), strict=True)
        ]
    span = [
        t if isinstance(t := context.get(k), int | float) else math.nan for k in ("start", "end")
    ]
    if span[1] - span[0] > _LONG and words and not any(word.timed for word in words):
        message = "%s has no word times. Spread over %.0f seconds, they may be far off."
        log.warning(message, excerpt(text), span[1] - span[0])
    return interpolated(words, *span)


def recordings_in(nbest: NBest) -> dict[str, list[Turn]]:
    """Each recording's turns, channel by channel."""
    chosen = first_choices(nbest).in_words()
    contexts, details = (own or [{}] * len(chosen) for own in (chosen.context, chosen.details))
    recordings: dict[str, list[Turn]] = {}
    for name, tracks in all_tracks(chosen).items():
        channels: dict[str, list[list[Word]]] = {}
        for channel, segments in tracks.items():
            for at in segments:
                if words := timed_words(chosen.texts[at], details[at], contexts[at]):
                    channels.setdefault(channel, []).append(words)
        recordings[name] = [
            Turn(speaker, channel if len(channels) > 1 else None, [*own])
            for channel, pieces in channels.items()
            for speaker, own in groupby(_end_to_end(pieces, chosen), lambda word: word.speaker)
        ]
        owners = {(turn.speaker, turn.channel) for turn in recordings[name]}
        if len({speaker for speaker, _ in owners}) < len(owners):  # each channel numbers its own
            for turn in recordings[name]:
                turn.speaker = turn.speaker and f"{turn.label}, channel {turn.channel}"
    return recordings


def _end_to_end(pieces: list[list[Word]], nbest: NBest) -> list[Word]:
    """The pieces' words in order of time. A word with no speaker gets the previous word's."""
    if all(piece[0].timed for piece in pieces):
        pieces.sort(key=lambda piece: piece[0].start)
    for before, piece in pairwise(pieces):
        space = nbest.language.space_between(before[-1].text, piece[0].text)
        piece[0] = piece[0]._replace(text=space + piece[0].text)
    words = interpolated([word for piece in pieces for word in piece])
    speaker = next((word.speaker for word in words if word.speaker), None)
    return [
        w if w.speaker == (speaker := w.speaker or speaker) else Word(*w[:4], speaker)
        for w in words
    ]


def phrases(turns: Sequence[Turn]) -> list[Turn]:
    """The turns cut at pauses and the ends of sentences. Channels are merged by time."""
    cut = [phrase for turn in turns for phrase in _phrases(turn)]
    if any(turn.channel for turn in turns) and all(own.words[0].timed for own in cut):
        cut.sort(key=lambda phrase: phrase.words[0].start)
    return cut


def _phrases(turn: Turn) -> Iterator[Turn]:
    pairs = enumerate(pairwise(turn.words), 1)
    cuts = [at for at, (a, b) in pairs if b.start - a.end > _PAUSE or ends_sentence(a.text, b.text)]
    for first, end in pairwise([0, *cuts, len(turn.words)]):
        yield replace(turn, words=turn.words[first:end])

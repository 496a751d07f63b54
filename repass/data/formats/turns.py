"""A transcript to be read: a paragraph for each speaker's turn, with its time and their name."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from repass.data.formats.subtitles import clock
from repass.data.language import Language
from repass.data.listing import Listing
from repass.data.speaker_turns import Turn, phrases, recordings_in
from repass.data.streaming.regrouping import stacked

_PARAGRAPH = 120  # words, after which a long turn goes on in a new paragraph
_SILENCE = 5  # seconds, likewise


class Turns:
    """A transcript with a paragraph for each speaker's turn, which is only written.

    Args:
        times: Start each paragraph with its time.
    """

    suffix = ".txt"

    def __init__(self, *, times: bool = True) -> None:
        self._times = times

    def recognizes(self, lines: Sequence[str]) -> bool:
        return False

    def write_shards(self, listings: Iterable[Listing]) -> Iterable[str]:
        return self.write(stacked([*listings]))

    def write(self, listing: Listing) -> Iterable[str]:
        recordings, blocks = recordings_in(listing.nbest), []
        for name, turns in recordings.items():
            blocks += [f"# {' '.join(name.split())}"] * (len(recordings) > 1)
            blocks += self._paragraphs(turns, listing.nbest.language)
        return [line for block in blocks for line in ("", block)][1:]

    def _paragraphs(self, turns: Sequence[Turn], language: Language) -> Iterator[str]:
        named = len({turn.label for turn in turns}) > 1
        for label, group in groupby(phrases(turns), lambda phrase: phrase.label):
            paragraphs, size = list[list[Turn]](), _PARAGRAPH
            for phrase in group:
                if (
                    size >= _PARAGRAPH
                    or phrase.words[0].start - paragraphs[-1][-1].words[-1].end > _SILENCE
                ):
                    paragraphs, size = [*paragraphs, []], 0
                paragraphs[-1].append(phrase)
                size += len(phrase.words)
            for own in paragraphs:
                first = own[0].words[0]
                time = (
                    f"[{clock(int(first.start * 1000))[:-4]}] "
                    if self._times and first.timed
                    else ""
                )
                name = f"{label}: " if named and label else ""
                yield time + name + _text(own, language)


def _text(parts: Sequence[Turn], language: Language) -> str:
    spaced = (" " * part.words[0].text.startswith(" ") + part.text for part in parts)
    return language.join(spaced).strip()

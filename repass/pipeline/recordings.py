"""What a run also writes for recordings: subtitles, turns, SegLST, and what it dropped."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from repass.data import detection
from repass.data.files import read_lines, write_lines
from repass.data.formats.shared.recordings import recording_name
from repass.data.formats.shared.spreadsheet import guarded
from repass.data.language import Language
from repass.data.listing import Listing
from repass.data.nbest import NBest, reordered
from repass.data.reading import write_listing
from repass.data.recordings import tracks_of
from repass.data.word_details import DROPPED, OUTVOTED, SPEAKERS, STARTS, spans_in
from repass.errors import excerpt, log, some

_MOST = 500  # recordings that get files of their own; a larger set is likely one of utterances
_COLUMNS = ("system", "start", "end", "reason", "text")


def write_recordings(firsts: NBest, stem: Path) -> None:
    """`firsts` has a hypothesis a segment. Each format gets the recordings that it suits."""
    details, tracks = firsts.details or [{}] * len(firsts), tracks_of(firsts)
    recordings = [[at for own in each.values() for at in own] for each in tracks.values()]

    def having(*keys: str) -> list[int]:
        chosen = (own for own in recordings if any(k in details[at] for at in own for k in keys))
        return [at for own in chosen for at in own]

    timed, told = having(STARTS), having(STARTS, SPEAKERS)
    if told:
        write_listing(Listing(reordered(firsts, told)), f"{stem}.seglst.json", "seglst")
    if told and len(recordings) > _MOST:
        log.info("For subtitles: repass convert output/%s.jsonl -o DIR --to srt", stem.name)
    elif told:
        stem.mkdir()
        for format, segments in (("srt", timed), ("vtt", timed), ("turns", told)):
            if segments:
                write_listing(Listing(reordered(firsts, segments)), stem, format)
    if rows := [*_dropped(firsts)]:
        write_lines(f"{stem}.dropped.tsv", map(tsv_row, [("id", *_COLUMNS), *rows]))
        file = f"output/{stem.name}.dropped.tsv"
        if invented := dict.fromkeys(excerpt(str(row[-1])) for row in rows if row[-2] != OUTVOTED):
            log.warning("Dropped as hallucinations: %s. See %s.", some(invented, 3), file)
        else:
            log.info("%s lists the words that were outvoted by silence.", file)


def keep_cues(firsts: NBest, stem: Path, given: Path, format: str) -> None:
    """Where the input is subtitles, each recording's file becomes a copy with the new words."""
    reader = detection.named(format).format
    if not (hasattr(reader, "rewritten") and stem.is_dir() and given.exists()):
        return
    tracks = tracks_of(firsts)
    for file in given.glob(f"*{reader.suffix}*") if given.is_dir() else [given]:
        copy = stem / f"{(name := recording_name(file))}{reader.suffix}"
        if file.is_file() and name in tracks and copy.exists():
            text = Language().join(firsts.texts[at] for own in tracks[name].values() for at in own)
            write_lines(copy, reader.rewritten(read_lines(file), file, text))


def _dropped(firsts: NBest) -> Iterator[list[Any]]:
    for name, row in zip(firsts.ids, firsts.details or (), strict=False):
        yield from ([name, *map(each.get, _COLUMNS)] for each in spans_in(row, DROPPED))


def tsv_row(cells: Iterable[object]) -> str:
    """For a spreadsheet, which is to take no text for a formula."""

    def written(cell: object) -> str:
        text = " ".join(str("" if cell is None else cell).split())
        return text if isinstance(cell, int | float) or text.isdecimal() else guarded(text)

    return "\t".join(map(written, cells))

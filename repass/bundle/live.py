"""`apply --live`: each line of a pipe is a request, and a bad one fails alone."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from repass.data import detection
from repass.data.detection import Reader
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.shards import read_shards
from repass.data.streaming.cutting import Block, Head, blocks_of
from repass.data.streaming.disk import copy_of_pipe
from repass.data.streaming.parts import PartParser
from repass.data.streaming.whole_file import WholeFile
from repass.errors import RepassError, log, place_of
from repass.messages import each_kind_once

_ID = re.compile(r'\s*\{\s*"id"\s*:\s*("[^"\\]*"|[0-9]+)\s*,')  # of a line that is cut off


def answer_lines(
    work: Callable[[Listing], Listing], pipe: Path, format: str | None, needs_columns: bool
) -> Iterator[Listing]:
    """An answer for every line; for a bad one, an empty text with `error` in its context.

    A format whose segments take several lines can be read only to its end, and is then answered.
    """
    lines, begun = (line for block in blocks_of(pipe) for line in block.each_line()), []
    given = detection.named(format)
    for line in islice(lines, 1 if given.name == "text" else None):
        begun.append(line)
        if line.data.strip():
            break
    sample = [_text(line) for line in begun if line.data.strip()]
    reader, head = _reader(given, sample, pipe, needs_columns), Head([], sample, sample)
    cuts = reader.cuts(sample, pipe) if begun else None
    if cuts is None or cuts.between:
        copy = copy_of_pipe(pipe, (line.data for line in chain(begun, lines)))
        yield from map(work, read_shards(copy, format))
        return
    count, failed, said = 0, 0, set[object]()
    for line in chain(begun, lines):
        if reader.name != "text" and not line.data.strip():
            continue
        parser = PartParser(pipe, reader, head, cuts)
        parser.segments, count = count, count + 1
        try:
            with each_kind_once(said):
                answer = work(_decided(parser.parse(line, last=False), pipe, reader))
        except RepassError as error:
            cause = str(error if error.line else RepassError(str(error), pipe, line.before + 1))
            log.error("%s", cause)
            failed += 1
            blank = NBest([_id(line, count - 1)], np.arange(2), [""], context=[{"error": cause}])
            answer = Listing(blank, start=count - 1)
        yield answer
    if failed:
        cause = f"{failed} of the {count} lines of {place_of(pipe)} failed"
        raise RepassError(f"{cause}, and got empty answers. Their errors are above.")


def _text(line: Block) -> str:
    return line.data.decode(errors="replace").rstrip("\r\n")


def _reader(given: Reader, sample: list[str], pipe: Path, needs_columns: bool) -> Reader:
    """The pipe's format. If the bundle could not use the detected one, JSONL is assumed."""
    with suppress(RepassError):
        reader = detection.for_file(given, sample, pipe)
        if given.format or not (needs_columns and reader.name in detection.PLAIN):
            return reader
    return detection.for_file(given, ['{"hyps": []}'], pipe)


def _decided(listing: Listing, pipe: Path, reader: Reader) -> Listing:
    alone = WholeFile(pipe, reader)
    alone.add(listing)
    alone.decide()
    return alone.apply(listing)


def _id(line: Block, place: int) -> str:
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        start = _ID.match(text := _text(line))
        if isinstance(name := json.loads(start[1]) if start else json.loads(text)["id"], str | int):
            return str(name)
    return str(place)

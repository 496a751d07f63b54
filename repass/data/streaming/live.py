"""Answering a pipe as its lines arrive, for formats that have a segment on each line."""

from collections.abc import Generator, Iterator
from itertools import chain

from repass.data import detection
from repass.data.files import PathLike, PipeCopy
from repass.data.form import FORM_SAMPLE
from repass.data.formats.shared.part import OnlyWhole
from repass.data.listing import Listing
from repass.data.streaming.cutting import Block, Head, blocks_of
from repass.data.streaming.disk import copy_of_pipe
from repass.data.streaming.parts import PartParser
from repass.data.streaming.regrouping import regrouped
from repass.data.streaming.whole_file import WholeFile
from repass.errors import RepassError
from repass.messages import each_kind_once, each_once


def as_it_arrives(
    path: PathLike, reader: detection.Reader, rows: int
) -> Generator[Listing, None, PipeCopy | None]:
    """Each time that the pipe runs dry, the segments so far. An id may come more than once.

    In other formats a segment may go on anywhere below, so for those this gives nothing, and
    returns a copy of the input.
    """
    plain = reader.name == "text"  # whose first line may be blank
    head = Head.of(blocks := blocks_of(path), path, filled=0 if plain else 1)
    every = chain(head.blocks, blocks)
    try:
        reader = detection.for_file(reader, head.sample, path)
        cuts = reader.cuts(head.lines, path) if plain or head.sample else None
    except RepassError:  # more lines may show what it is
        cuts = None
    if cuts is None or cuts.between:
        return copy_of_pipe(path, (block.data for block in every))
    parser, so_far, said = (
        PartParser(path, reader, head, cuts),
        WholeFile(path, reader),
        set[object](),
    )
    for listing in (own for block in every for own in _parse(block, parser, said)):
        undecided = so_far.sample.count < FORM_SAMPLE
        so_far.add(listing)
        if undecided:
            with each_once(said):
                so_far.decide()
        yield from regrouped([so_far.apply(listing)], rows)
    so_far.warnings.warn(path)
    return None if parser.segments else copy_of_pipe(path, [])  # to be refused as empty


def _parse(block: Block, parser: PartParser, said: set[object]) -> Iterator[Listing]:
    """Lines that do not go together are tried one by one, as if they had come so."""
    if parser.reader.name != "text" and not block.text(parser.path).strip():
        return
    try:
        with each_kind_once(said):
            listing = parser.parse(block, last=False)
    except (RepassError, OnlyWhole) as why:
        if len(lines := [*block.each_line()]) > 1:
            for line in lines:
                yield from _parse(line, parser, said)
            return
        if isinstance(why, RepassError):
            raise
        cause = f"from here on the list does not go with the lines above, as {why}."
        raise RepassError(f"{cause} Were two runs joined?", parser.path, block.before + 1) from None
    yield listing

"""Answering a pipe as its lines arrive, for formats that have a segment on each line."""

import io
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

from repass.data.detection import Reader
from repass.data.files import Kept, PathLike
from repass.data.form import FORM_SAMPLE, Form, detect_form
from repass.data.formats.shared.part import Cuts, OnlyWhole
from repass.data.listing import Listing
from repass.data.oddities import Oddities
from repass.data.reading import detect
from repass.data.streaming import cutting
from repass.data.streaming.cutting import Block
from repass.data.streaming.disk import keep
from repass.data.streaming.parts import Head, PartReader
from repass.data.streaming.regrouping import regrouped
from repass.errors import RepassError
from repass.messages import each_kind_once


def as_it_arrives(
    path: PathLike, reader: Reader | None, rows: int, files: ExitStack
) -> Generator[Listing, None, Kept | None]:
    """Each time that the pipe runs dry, the segments so far.

    In other formats a segment may go on anywhere below, so for those this gives nothing, and
    returns a copy of the input.
    """
    blocks = cutting.blocks_of(path)
    plain = reader is not None and reader.name == "text"  # whose first line may be blank
    head = Head.of(blocks, path, filled=0 if plain else 1)
    every = chain(head.blocks, blocks)
    try:
        reader = reader or detect(head.sample, path)
        cuts = Cuts() if plain else head.cuts(reader, path)
    except RepassError:  # more lines may show what it is
        cuts = None
    if reader is None or cuts is None or cuts.between:
        return keep(path, (block.data for block in every), files)
    parts, oddities = PartReader(path, reader, head, cuts, files), Oddities()
    parts.ids = None  # a request may come twice, and a pipe that never ends cannot keep them all
    sample, form, said = list[str](), Form(), set[object]()
    for listing in (own for block in every for own in _read(block, parts, said)):
        if len(sample) < FORM_SAMPLE:
            sample += listing.nbest.texts[: FORM_SAMPLE - len(sample)]
            form = detect_form(sample)
        oddities.add(listing)
        nbest = replace(parts.with_columns(listing.nbest), form=form)
        yield from regrouped([replace(listing, nbest=nbest)], rows)
    oddities.warn(path)
    return None if parts.sizes else keep(path, [], files)  # to be refused as empty


def _read(block: Block, parts: PartReader, said: set[object]) -> Iterator[Listing]:
    """Lines that do not go together are tried one by one, as if they had come so."""
    if parts.reader.name != "text" and not block.data.decode().strip():
        return
    try:
        with each_kind_once(said):
            listing = parts.read(block, last=False)
    except (RepassError, OnlyWhole) as why:
        if len(lines := io.BytesIO(block.data).readlines()) > 1:
            for before, line in enumerate(lines, block.before):
                yield from _read(Block.of(line, before), parts, said)
            return
        if isinstance(why, RepassError):
            raise
        cause = f"from here on the list does not go with the lines above, as {why}."
        raise RepassError(f"{cause} Were two runs joined?", parts.path, block.before + 1) from None
    yield listing

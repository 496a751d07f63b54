"""Parsing a file into parts of whole segments. A short file is one part, and so is a folder.

Every part is parsed before the first is handed on. Only then is a list known to be sound and in
order, with its form and its sparse features' names, and no work is spent on a file that is cut off.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from repass.data import detection
from repass.data.arrays import Ints, offsets_of
from repass.data.detection import Reader
from repass.data.files import PathLike, as_path
from repass.data.formats.shared.part import Cuts, OnlyWhole, Part
from repass.data.limits import ABSENT_IDS, LINE_BYTES
from repass.data.listing import Listing
from repass.data.streaming.cutting import Block, Head, blocks_of, in_parts, rereadable
from repass.data.streaming.shards import Shards
from repass.data.streaming.whole_file import WholeFile
from repass.errors import RepassError, log, place_of
from repass.messages import each_kind_once, withheld

LARGE = 32 << 20  # bytes; a smaller list is read before compiled code would have loaded

_LONG = 3  # blocks; a shorter file is not cut
_END_IN_A_NUMBER = (
    *("moses", "marian", "joshua", "cdec", "nematus", "fairseq", "nemo", "opennmt"),
    *("kaldi-lattice", "fst", "slf", "cnet", "moses-graph"),
)


def parse(path: PathLike, reader: Reader, *, cut: bool = True) -> Shards:
    """With `cut`, a long file is read in parts that wait on disk, if its format allows."""
    shards = _parse_folder(as_path(path), reader) if _is_folder(path) else _parse(path, reader, cut)
    if reader.speakers is None:
        return shards
    from repass.data.formats.rttm import with_speakers  # formats load only when met

    file = reader.speakers
    turns = parse(file, Reader(guessed=True), cut=False).whole()
    return Shards.holding(with_speakers(shards.whole(), path, turns, file), shards.path)


def _is_folder(path: PathLike) -> bool:
    return str(path) != "-" and Path(path).is_dir()


def _parse_folder(folder: Path, given: Reader) -> Shards:
    from repass.data.streaming.folders import read_folder  # formats load only when met
    from repass.data.streaming.lattice_folders import lattice_files, read_each

    if reader := detection.for_folder(given, folder):
        return WholeFile(folder, reader).shards([reader.format.read_path(folder)])
    if found := lattice_files(folder, given):
        with each_kind_once(set()):
            return WholeFile(folder, found[0]).shards(read_each(found[1], found[0]))
    reader, listing = read_folder(folder, given)
    return WholeFile(folder, reader).shards([listing])


def _parse(path: PathLike, reader: Reader, cut: bool) -> Shards:
    path, records = rereadable(path), []
    if binary := detection.for_binary(reader, path):
        return WholeFile(path, binary).shards([binary.format.read_binary(path)])
    try:
        with withheld() as records:
            return _parse_file(path, reader, cut)
    except OnlyWhole as why:
        records.clear()
        reason = str(why)  # and the parts read so far are freed
    finally:
        for record in records:
            log.handle(record)
    return _parse_whole(path, reader, reason)


def _parse_whole(path: PathLike, reader: Reader, why: str) -> Shards:
    log.info("%s: read into memory all at once, as %s.", place_of(path), why)
    return _parse_file(path, reader, cut=False)


def _parse_file(path: PathLike, reader: Reader, cut: bool) -> Shards:
    head = Head.of(blocks := blocks_of(path), path)
    reader = detection.for_file(reader, head.sample, path)
    if not (head.blocks if reader.name == "text" else head.sample):
        raise RepassError("the file is empty. Did the step that writes it fail?", path)
    first = [*head.blocks, *islice(blocks, _LONG - 1)]
    cuts = None
    if cut and len(first) >= _LONG and (cuts := reader.cuts(head.lines, path)) is None:
        raise OnlyWhole(f"it is of a kind ({reader.name}) that cannot be cut")
    parser, whole = PartParser(path, reader, head, cuts), WholeFile(path, reader)
    if cuts:
        return whole.shards(_checked_parts(parser, chain(first, blocks), cuts))
    if len(first) >= _LONG:  # large reads spare copying
        first = [*blocks_of(path, LINE_BYTES // 2)]
    block, first = Block.joining(first), []
    return whole.shards([parser.parse(block, last=True)])


class PartParser:
    """Gives each part to the format's ordinary reader, and compares the results."""

    def __init__(self, path: PathLike, reader: Reader, head: Head, cuts: Cuts | None) -> None:
        self.path, self.reader, self._whole = path, reader, cuts is None
        self._sample, self._header = head.sample, head.lines[: cuts.header if cuts else 0]
        self.segments = 0
        self._previous_id: str | None = None
        self._choices: dict[str, object] = {}

    def parse(self, block: Block, last: bool) -> Listing:
        """The next part. Raises OnlyWhole if the whole file would be read differently."""
        if last and self.reader.name in _END_IN_A_NUMBER and block.data[-1:] not in (b"\n", b"}"):
            message = "%s: the last line has no line end. Check that the file is whole."
            log.warning(message, self.path)
        part = Part()
        part.start, part.previous_id, part.last = self.segments, self._previous_id, last
        listing = self._parse_compiled(block, part) or self.parse_together([block], part)
        choices, nbest = part.choices, listing.nbest
        choices["what was done to them"] = list(listing.notes)
        choices["having references"] = listing.references is None
        choices["having a source"] = nbest.source is None
        if len(listing.absent) < len(nbest):  # or there is nothing to show the columns
            choices["their columns"] = set(nbest.features)
        for what, chosen in choices.items():
            if self._choices.setdefault(what, chosen) != chosen:
                raise OnlyWhole(f"its parts differ in {what}")
        self.segments, self._previous_id = self.segments + len(nbest), nbest.ids[-1]
        return replace(listing, start=part.start)

    def parse_together(self, blocks: Sequence[Block], part: Part) -> Listing:
        part.guessed = self.reader.guessed
        header = self._header if blocks[0].before else []
        part[:] = chain(header, *(block.lines(self.path) for block in blocks))
        part.numbers = blocks[0].numbers[: len(part)]
        if header or len(blocks) > 1:
            numbers = chain(range(1, len(header) + 1), *(block.numbers for block in blocks))
            part.numbers = [*islice(numbers, len(part))]
        return self.reader.read(part, self.path)

    def _parse_compiled(self, block: Block, part: Part) -> Listing | None:
        large = len(block.data) >= (LARGE // 8 if "numba" in sys.modules else LARGE)
        if not hasattr(self.reader.format, "read_large") or (self._whole and not large):
            return None
        part.numbers = block.numbers
        read: Listing | None = self.reader.format.read_large(
            block.data, self._sample, self.path, part
        )
        return read


def _checked_parts(parser: PartParser, blocks: Iterable[Block], cuts: Cuts) -> Iterator[Listing]:
    hashes: list[Ints] = []  # of each part's ids
    sizes, absent, said = list[int](), 0, set[object]()
    for number, (block, last) in enumerate(in_parts(blocks, cuts)):
        try:
            with each_kind_once(said):
                listing = parser.parse(block, last)
        except (RepassError, OnlyWhole) as why:
            _raise_fault(parser, cuts, {0, number, number + 1}, sizes)
            raise why if isinstance(why, OnlyWhole) else OnlyWhole("a part is unclear") from None
        sizes.append(len(listing.nbest))
        if cuts.named:
            hashes.append(np.fromiter(map(hash, listing.nbest.ids), np.int64))
        if (absent := absent + len(listing.absent)) > ABSENT_IDS:
            raise OnlyWhole("it skips so many ids")
        yield listing
    if hashes and len(twice := _first_repeat(np.concatenate(hashes))):
        numbers = np.searchsorted(offsets_of(sizes), twice, "right") - 1
        _raise_fault(parser, cuts, {0, *numbers.tolist()}, sizes)
        raise OnlyWhole("an id comes again further down")


def _first_repeat(values: Ints) -> Ints:
    """The places of the first value that occurs twice; none if all differ."""
    ordered = np.sort(values)
    repeated = values[np.isin(values, ordered[1:][ordered[1:] == ordered[:-1]])]
    return np.flatnonzero(np.isin(values, repeated[:1]))[:2]


def _raise_fault(parser: PartParser, cuts: Cuts, numbers: set[int], sizes: Sequence[int]) -> None:
    """Parse these parts as one, since a line's fault may show only beside the others.

    An error that names no line is about the whole file, and only reading it whole can confirm it.
    """
    every = enumerate(islice(in_parts(blocks_of(parser.path), cuts), max(numbers) + 1))
    blocks, part = [block for number, (block, _) in every if number in numbers], Part()
    part.start = sum(size for number, size in enumerate(sizes) if number not in numbers)
    try:
        with withheld(), suppress(OnlyWhole):
            parser.parse_together(blocks, part)
    except RepassError as error:
        if error.line is not None:
            raise

"""Reading a file's parts one by one, each with its format's ordinary reader, and comparing them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from repass.data.detection import Reader
from repass.data.files import PathLike, first_lines
from repass.data.formats.shared.part import Cuts, OnlyWhole, Part, reading_part
from repass.data.formats.shared.segments import UNESCAPED
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.streaming.cutting import Block
from repass.data.streaming.disk import Index

SAMPLE = 200  # lines, as for `first_lines`


@dataclass(frozen=True)
class Head:
    """The start of a file."""

    blocks: Sequence[Block]
    lines: Sequence[str]
    sample: Sequence[str]  # the lines by which its format is judged

    @classmethod
    def of(cls, blocks: Iterator[Block], path: PathLike, filled: int = SAMPLE) -> "Head":
        """Take blocks until they hold so many lines that are not blank."""
        taken, lines, sample = [], [], list[str]()
        while len(sample) < filled and (block := next(blocks, None)):
            taken.append(block)
            lines += (own := block.lines(path))
            sample += first_lines("\n".join(own), SAMPLE - len(sample))
        return cls(taken, lines, sample)

    def cuts(self, reader: Reader, path: PathLike) -> Cuts | None:
        able = self.sample and hasattr(reader.format, "cuts")
        cuts: Cuts | None = reader.format.cuts(self.lines, path) if able else None
        return cuts


class Conflict(OnlyWhole):
    """A part does not go with an earlier one, whose number is `earlier`."""

    def __init__(self, why: str, earlier: int = 0) -> None:
        super().__init__(why)
        self.earlier = earlier


class PartReader:
    def __init__(
        self, path: PathLike, reader: Reader, head: Head, cuts: Cuts, files: ExitStack
    ) -> None:
        self.path, self.reader, self.cuts = path, reader, cuts
        self._sample, self._header = head.sample, head.lines[: cuts.header]
        self.ids = Index(files) if cuts.named else None  # with the number of each one's part
        self.columns: list[str] = []
        self.sizes: list[int] = []  # each part's number of segments
        self.segments = 0
        self._after: str | None = None
        self._choices: dict[str, object] = {}

    def read(self, block: Block, last: bool) -> Listing:
        """The next part. Raises Conflict if the file would be read otherwise as a whole."""
        part = Part((), self.segments, self._after, last)
        listing = self._read([block], part)
        self._compare(listing, part.choices)
        self._check_ids(listing.nbest.ids)
        self.sizes.append(len(listing.nbest))
        self.segments, self._after = self.segments + self.sizes[-1], listing.nbest.ids[-1]
        return listing

    def with_columns(self, nbest: NBest) -> NBest:
        """The file's, in its order. A part whose segments are all absent had none."""
        blank = np.zeros(len(nbest.texts))
        return replace(nbest, features={n: nbest.features.get(n, blank) for n in self.columns})

    def read_together(self, blocks: dict[int, Block]) -> None:
        """For the error that these parts, by their numbers, give as one. One is the next."""
        earlier = sum(self.sizes[number] for number in blocks if number < len(self.sizes))
        self._read(list(blocks.values()), Part((), self.segments - earlier))

    def _read(self, blocks: Sequence[Block], part: Part) -> Listing:
        format, listing = self.reader.format, None
        with reading_part(part):
            if len(blocks) == 1 and hasattr(format, "read_large"):
                part.numbers = blocks[0].numbers
                listing = format.read_large(blocks[0].data, self._sample, self.path)
            if listing is None:
                header = self._header if blocks[0].before else []
                lines = [*header, *(line for block in blocks for line in block.lines(self.path))]
                numbers = [range(1, len(header) + 1), *(block.numbers for block in blocks)]
                part.numbers = [number for own in numbers for number in own][: len(lines)]
                listing = format.read(lines, self.path)
        read: Listing = replace(listing, format=self.reader.name, start=part.start)
        return read

    def _compare(self, listing: Listing, choices: dict[str, object]) -> None:
        nbest = listing.nbest
        choices["what was done to them"] = [note for note in listing.notes if note != UNESCAPED]
        choices["having references"] = listing.references is None
        choices["having a source"] = nbest.source is None
        if len(listing.absent) < len(nbest):  # or there is nothing to show the columns
            choices["their columns"] = set(nbest.features)
            self.columns = self.columns or list(nbest.features)
        for what, chosen in choices.items():
            if self._choices.setdefault(what, chosen) != chosen:
                raise Conflict(f"its parts differ in {what}")

    def _check_ids(self, ids: Sequence[str]) -> None:
        number = len(self.sizes)
        if self.ids is not None and not self.ids.add([(name, number) for name in ids]):
            found = self.ids.find(ids)
            name = next(name for name in ids if found[name] != number)
            raise Conflict(f"the id '{name}' comes again further down", found[name])

"""The first of the two passes over a long list: parse it all to disk, and learn what is in it.

Only at its end is a list known to be sound and in order, with its form and its sparse features'
names. So nothing is handed on before then, and no work is spent on a file that is cut off.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import chain, islice, pairwise

import numpy as np

from repass.data.alignment import Links
from repass.data.arrays import Ints
from repass.data.detection import Reader
from repass.data.files import PathLike
from repass.data.form import FORM_SAMPLE, Form, detect_form, unescape
from repass.data.formats.shared.part import OnlyWhole
from repass.data.limits import ABSENT_IDS
from repass.data.listing import Listing, is_numbered
from repass.data.nbest import Origin
from repass.data.oddities import Oddities
from repass.data.reading import detect, warn_of_no_line_end
from repass.data.sparse import Sparse
from repass.data.streaming.cutting import blocks_of, in_parts
from repass.data.streaming.disk import Spool
from repass.data.streaming.parts import Conflict, Head, PartReader
from repass.errors import RepassError
from repass.messages import each_kind_once, withheld

_WORTH_IT = 3  # blocks


class Survey:
    """Going over it gives the parts, each with what holds for the whole file."""

    def __init__(self, parts: PartReader, files: ExitStack) -> None:
        self.parts = parts
        self.ids = Spool[Sequence[str]](files)  # for each part
        self.keyed = self.unescaped = False
        self._listings = Spool[Listing](files)
        self._listed = 0  # rows that stand in the file
        self._form = Form()
        self._notes: Sequence[str] = ()
        self._sparse: dict[str, int] = {}
        self._has: set[str] = set()

    def add(self, listing: Listing) -> None:
        nbest = listing.nbest
        self._listings.append(listing)
        self.ids.append(nbest.ids)
        self._listed += nbest.origin.count
        self.keyed = self.keyed or listing.keyed
        if not self.unescaped:
            self.unescaped, self._notes = listing.unescaped, listing.notes
        for name in nbest.sparse.names if nbest.sparse else ():
            self._sparse.setdefault(name, len(self._sparse))
        self._has.update(n for n in ("sparse", "links", "details", "context") if getattr(nbest, n))

    def find_form(self) -> None:
        step, sample = max(1, self._listed // FORM_SAMPLE), []
        for listing, rows in self._with_rows():
            chosen = np.flatnonzero((rows >= 0) & (rows % step == 0))
            sample += [listing.nbest.texts[at] for at in chosen.tolist()]
        form = detect_form(sample)
        self._form = replace(form, escaped=form.escaped and not self.unescaped)

    def __iter__(self) -> Iterator[Listing]:
        names = tuple(self._sparse)
        for listing, rows in self._with_rows():
            nbest, has = listing.nbest, self._has
            source, sparse, links = nbest.source, nbest.sparse, nbest.links
            if source and self.unescaped and not listing.unescaped:
                source = [unescape(text) for text in source]
            if "sparse" in has:
                sparse = sparse or Sparse.none(len(rows))
                places = np.array([self._sparse[name] for name in sparse.names], np.int64)
                sparse = replace(sparse, names=names, columns=places[sparse.columns])
            if "links" in has:
                links = links or Links.none(len(rows))
            nbest = replace(
                self.parts.with_columns(nbest),
                form=self._form,
                sparse=sparse,
                links=links,
                details=nbest.details or ([{} for _ in rows] if "details" in has else None),
                source=source,
                context=nbest.context or ([{} for _ in nbest.ids] if "context" in has else None),
                moved=Origin(rows, self._listed),
            )
            yield replace(listing, nbest=nbest, unescaped=self.unescaped, notes=self._notes)

    def _with_rows(self) -> Iterator[tuple[Listing, Ints]]:
        """Each part as it was read, and where its rows stand in the file."""
        before = 0
        for listing in self._listings:
            origin = listing.nbest.origin
            yield listing, np.where(origin.rows < 0, -1, origin.rows + before)
            before += origin.count

    @property
    def misnumbered(self) -> bool:
        """Whether the ids are all numbers, but not in order."""
        if not self.keyed or not all(map(is_numbered, chain.from_iterable(self.ids))):
            return False
        return any(a > b for a, b in pairwise(map(int, chain.from_iterable(self.ids))))


def survey(path: PathLike, reader: Reader | None, files: ExitStack) -> Survey | None:
    """None if the file is too short to be worth it. Raises OnlyWhole if it cannot be done."""
    with closing(blocks_of(path)) as opened:
        if len(first := list(islice(opened, _WORTH_IT))) < _WORTH_IT:
            return None
        head = Head.of(blocks := chain(iter(first), opened), path)
        reader = reader or detect(head.sample, path)
        if (cuts := head.cuts(reader, path)) is None:
            raise OnlyWhole(f"it is of a kind ({reader.name}) that cannot be cut")
        found, oddities = Survey(PartReader(path, reader, head, cuts, files), files), Oddities()
        failure: Exception | None = None
        rest = in_parts(chain(iter(head.blocks), blocks), cuts)
        del head, first
        with each_kind_once():
            for block, last in rest:
                try:
                    listing = found.parts.read(block, last)
                except (RepassError, Conflict) as error:
                    failure = error
                    break
                found.add(listing)
                oddities.add(listing)
    if failure:
        _raise_own_error(found.parts, getattr(failure, "earlier", 0))
        raise failure if isinstance(failure, Conflict) else OnlyWhole("a part is unclear alone")
    if len(oddities.absent) > ABSENT_IDS:
        raise OnlyWhole("it skips so many ids")
    if not block.data.endswith(b"\n"):
        warn_of_no_line_end(reader, path)
    oddities.warn(path)
    found.find_form()
    return found


def _raise_own_error(parts: PartReader, earlier: int) -> None:
    """Whether a line is at fault, and in what words, can depend on the first lines and the next.

    So the part that failed is read again with those. An error that names no line is about the
    whole file, and only reading it whole can confirm that.
    """
    failed = len(parts.sizes)
    with closing(blocks_of(parts.path)) as blocks:
        every = enumerate(islice(in_parts(blocks, parts.cuts), failed + 2))
        chosen = {at: block for at, (block, _) in every if at in (0, earlier) or at >= failed}
    try:
        with withheld(), suppress(OnlyWhole):
            parts.read_together(chosen)
    except RepassError as error:
        if error.line is not None:
            raise

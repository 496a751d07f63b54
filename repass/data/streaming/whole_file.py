"""What is decided once for a whole file, whatever its format, and then holds for every part."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from repass.data.alignment import Links
from repass.data.detection import Reader
from repass.data.files import PathLike
from repass.data.form import FormSample, unescape
from repass.data.listing import Listing
from repass.data.nbest import Origin
from repass.data.oddities import Oddities
from repass.data.references import rewritten
from repass.data.sparse import Sparse
from repass.data.streaming.disk import Spool
from repass.data.streaming.shards import Shards

UNESCAPED = "texts: Moses' escapes, such as &apos;, undone"


class WholeFile:
    """`add` each part, `decide`, and then `apply` the decisions to each part."""

    def __init__(self, path: PathLike, reader: Reader) -> None:
        self._path, self._reader = path, reader
        self.sample, self.oddities = FormSample(), Oddities()
        self._columns: list[str] = []
        self._sparse: dict[str, int] = {}  # each name's number
        self._extras: set[str] = set()  # which of links, details and context any part has

    def shards(self, listings: Iterable[Listing]) -> Shards:
        parts, ids = Spool[Listing](), Spool[str]()
        for listing in listings:
            self.add(listing)
            parts.extend([listing])
            ids.extend(listing.nbest.ids)
        self.decide()
        if self._reader.role == "list":
            self.oddities.warn(self._path)
        shards = Shards(self._path, ids, parts)
        shards = shards.map(self._aligned) if len(parts) > 1 else shards
        return shards.map(lambda parts: map(self.apply, parts))

    def add(self, listing: Listing) -> None:
        nbest = listing.nbest
        self.oddities.add(listing)
        listed = [*compress(nbest.texts, nbest.origin.rows >= 0)] if listing.absent else nbest.texts
        self.sample.add(listed)
        self._columns = self._columns or list(nbest.features)
        for name in nbest.sparse.names if nbest.sparse else ():
            self._sparse.setdefault(name, len(self._sparse))
        self._extras.update(
            name for name in ("links", "details", "context") if getattr(nbest, name)
        )

    def decide(self) -> None:
        self._form = self.sample.form()
        self._unescape = self._form.escaped and hasattr(self._reader.format, "has_moses_escapes")
        if self._unescape:
            self._form = replace(self.sample.form(unescape), escaped=False)

    def apply(self, listing: Listing) -> Listing:
        nbest = listing.nbest
        # A part whose segments are all absent has no columns of its own.
        columns = {n: nbest.features.get(n, np.zeros(len(nbest.texts))) for n in self._columns}
        form = replace(self._form, language=nbest.form.language)
        nbest = replace(nbest, features=columns, form=form)
        listing = replace(listing, nbest=nbest, format=self._reader.name)
        return _unescaped(listing) if self._unescape else listing

    def _aligned(self, parts: Iterable[Listing]) -> Iterator[Listing]:
        """The parts with the file's row numbers and sparse names, and with blanks for extras."""
        before, names = 0, tuple(self._sparse)
        for listing in parts:
            nbest, origin, has = listing.nbest, listing.nbest.origin, self._extras
            rows = np.where(origin.rows < 0, -1, origin.rows + before)
            sparse = nbest.sparse or Sparse.none(len(rows))
            places = np.array([self._sparse[name] for name in sparse.names], np.int64)
            nbest = replace(
                nbest,
                sparse=replace(sparse, names=names, columns=places[sparse.columns])
                if names
                else None,
                links=nbest.links or (Links.none(len(rows)) if "links" in has else None),
                details=nbest.details or ([{} for _ in rows] if "details" in has else None),
                context=nbest.context or ([{} for _ in nbest.ids] if "context" in has else None),
                moved=Origin(rows, self.sample.count),
            )
            before += origin.count
            yield replace(listing, nbest=nbest)


def _unescaped(listing: Listing) -> Listing:
    nbest, references = listing.nbest, listing.references
    source = nbest.source and [*map(unescape, nbest.source)]
    return replace(
        listing,
        nbest=replace(nbest, texts=[*map(unescape, nbest.texts)], source=source),
        references=references and [rewritten(own, unescape) for own in references],
        unescaped=True,
        notes=[*listing.notes, UNESCAPED],
    )

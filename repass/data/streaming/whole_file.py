"""What is decided once for a whole file, whatever its format, and then holds for every part."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from repass.data.alignment import Links
from repass.data.detection import AUTO, FOLDER, Reader
from repass.data.files import PathLike
from repass.data.form import FormSample, unescape
from repass.data.lattice.graph import Lattice
from repass.data.leaks import as_details, is_reference_column, reference_columns
from repass.data.list_warnings import ListWarnings
from repass.data.listing import Listing
from repass.data.nbest import Origin
from repass.data.references import rewritten
from repass.data.sparse import Sparse
from repass.data.streaming.disk import Spool
from repass.data.streaming.shards import Shards
from repass.errors import log, some

UNESCAPED = "texts: Moses' escapes, such as &apos;, undone"
_WITH_IDS = {"kaldi": "Kaldi text, with an id first", "trn": "TRN, with an (id) last"}
_LEAKS = "not features, as their names say that they come from the references: %s"
# In a Moses list that is not escaped, our writer escapes just the texts with a bar or an entity.
_ESCAPED_BY_US = re.compile(r"&#124;|&amp;(?:amp|lt|gt|apos|quot|#124|#91|#93);")


class WholeFile:
    """`add` each part, `decide`, and then `apply` the decisions to each part."""

    def __init__(self, path: PathLike, reader: Reader) -> None:
        self._path, self._reader = path, reader
        self.sample, self.warnings = FormSample(), ListWarnings()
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
            self.warnings.warn(self._path)
        shards = Shards(self._path, ids, parts)
        shards = shards.map(self._aligned) if len(parts) > 1 else shards
        return shards.map(lambda parts: map(self.apply, parts))

    def add(self, listing: Listing) -> None:
        nbest = listing.nbest
        self.warnings.add(listing)
        listed = [*compress(nbest.texts, nbest.origin.rows >= 0)] if listing.absent else nbest.texts
        self.sample.add(listed)
        self._columns = self._columns or list(nbest.features)
        for name in nbest.sparse.names if nbest.sparse else ():
            self._sparse.setdefault(name, len(self._sparse))
        self._extras.update(
            name for name in ("links", "details", "context") if getattr(nbest, name)
        )

    def decide(self) -> None:
        """The user's options override guesses. A guess that changes the output is logged."""
        reader, form = self._reader, self.sample.form()
        may_escape = hasattr(reader.format, "has_moses_escapes")
        self._unescape = form.escaped and may_escape if reader.escapes is None else reader.escapes
        if self._unescape or reader.escapes is False:
            form = replace(form, escaped=False)
        if reader.subwords:
            form = replace(form, subwords=None if reader.subwords == "none" else reader.subwords)
        self._form, options = form, {**reader.options, "subwords": form.subwords or "none"}
        self._partly_escaped = reader.name == "moses" and reader.escapes is None
        self._partly_escaped &= any(map(_ESCAPED_BY_US.search, self.sample.with_escape))
        if self._unescape or (may_escape and not self._partly_escaped):
            options["escapes"] = str(self._unescape).lower()
        name = AUTO if reader.name == FOLDER else reader.name
        self._spec = ",".join([name, *(f"{key}={value}" for key, value in options.items())])
        if reader.role == "list":
            self._show(may_escape)

    def _show(self, may_escape: bool) -> None:
        reader, form = self._reader, self._form
        if leaks := [*filter(is_reference_column, self._columns)]:
            log.warning(f"%s: {_LEAKS}. If that is wrong, rename them.", self._path, some(leaks))
        message = "%s: read as %s. If that is wrong, use --from %s."
        if reader.guessed and reader.name in _WITH_IDS and reader.name != reader.expect:
            log.info(message, self._path, _WITH_IDS[reader.name], "text")
        if form.subwords and not reader.subwords:
            log.info(
                message, self._path, f"{form.subwords} subwords", f"{reader.name},subwords=none"
            )
        if may_escape and reader.escapes is None and self.sample.with_escape:
            taken = f"text {'with' if self._unescape else 'without'} Moses' escapes"
            other = f"escapes={str(not self._unescape).lower()}"
            log.info(message, self._path, taken, f"{reader.name},{other}")

    def apply(self, listing: Listing) -> Listing:
        nbest, reader = listing.nbest, self._reader
        # A part whose segments are all absent has no columns of its own.
        columns = {n: nbest.features.get(n, np.zeros(len(nbest.texts))) for n in self._columns}
        form = replace(self._form, language=nbest.form.language)
        nbest = replace(nbest, features=columns, form=form)
        if self._partly_escaped and not self._unescape:
            texts = [unescape(t) if _ESCAPED_BY_US.search(t) else t for t in nbest.texts]
            nbest = replace(nbest, texts=texts)
        notes = listing.notes
        if leaks := reference_columns(nbest):
            nbest, notes = as_details(nbest, leaks), [*notes, _LEAKS % some(leaks)]
        guessed = reader.guessed and not reader.expect
        listing = replace(listing, format=reader.name, spec=self._spec, guessed=guessed)
        listing = replace(listing, nbest=nbest, notes=notes)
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
    texts = [unescape(text) if "&" in text else text for text in nbest.texts]
    lattices = nbest.lattices and [
        own.respelt(unescape) if isinstance(own, Lattice) else own for own in nbest.lattices
    ]
    return replace(
        listing,
        nbest=replace(nbest, texts=texts, source=source, lattices=lattices),
        references=references and [rewritten(own, unescape) for own in references],
        unescaped=True,
        notes=[*listing.notes, UNESCAPED],
    )

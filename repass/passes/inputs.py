"""The files that passes start from, for one set: read whole, or shard by shard."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from repass.data.files import open_bytes
from repass.data.joining import with_references, with_source
from repass.data.judged import split_tables, with_scores
from repass.data.listing import Listing
from repass.data.matching import lacks_silence
from repass.data.reading import read_listing
from repass.data.recordings import tracks_of
from repass.data.shards import ROWS, Shards, cut, open_shards, read_shards
from repass.data.streaming.regrouping import in_step
from repass.data.systems import line_up, mark_absent
from repass.decoders.inputs import read_audio_input, read_text_input
from repass.errors import RepassError, some
from repass.passes.chain import Reads
from repass.passes.runtime import SOLE
from repass.progress import progress

LARGE = 200_000  # hypotheses in one file; a set of more is taken in shards
_DECODED = 100  # hypotheses that a decoder may make of one segment

Listings = dict[str, Listing]  # by system, all of the same segments


@dataclass(frozen=True)
class InputFiles:
    files: Mapping[str, Path]  # by system
    format: str | None = None
    references: Sequence[Path] = ()
    sources: Mapping[str, Path] = field(default_factory=dict)  # by system
    decoded: Mapping[str, Reads] = field(default_factory=dict)  # the systems that have no list yet
    locate: Callable[[str], Path] = Path
    expected: Mapping[str, str] = field(default_factory=dict)  # by system, where no format is given
    terms: Path | None = None  # each segment's own
    context: Path | None = None  # a list of the same segments, whose keys they are to have

    def whole(self) -> Listings:
        listings = self._whole()
        if self.context:
            other = read_listing(self.context, locate=self.locate)
            other = replace(other, references=None) if self.references else other
            listings = {s: _with_context(e, other, self.context) for s, e in listings.items()}
        if not self.terms:
            return listings
        from repass.terms.files import with_terms  # slow to import

        own = listings.items()
        return {s: replace(each, nbest=with_terms(each.nbest, self.terms)) for s, each in own}

    def _whole(self) -> Listings:
        files = self.files
        with progress(f"Reading {some((path.name for path in files.values()), 2)}"):
            if SOLE in files and not self.decoded:
                source = self.sources.get(SOLE)
                own = read_listing(
                    files[SOLE],
                    self._format(SOLE),
                    references=self.references,
                    source=source,
                    locate=self.locate,
                )
                return {SOLE: own}
            references, tables = split_tables(self.references)
            listings = line_up({system: self._read(system) for system in files}, files)
            # Each is joined alone, as the references may show its last lines to be surplus, or
            # that it lacks a silent segment. Recordings that are lined up need only one join.
            recorded = [system for system in files if tracks_of(listings[system].nbest)]
            enough = [system for system in recorded if not lacks_silence(listings[system])][:1]
            for system in enough or files if references else ():
                listings[system] = with_references(listings[system], files[system], references)
            for model in enough if references else ():
                own_references = listings[model].references
                listings = {s: replace(e, references=own_references) for s, e in listings.items()}
            for system, source in self.sources.items():
                listings[system] = with_source(listings[system], files[system], source)
        return with_scores(listings, files, tables)

    def is_large(self) -> bool:
        """Lines are counted, which is far quicker than parsing them. A pipe is never large."""
        return any(
            _is_file(path) and _has_more(path, LARGE // self._growth(system))
            for system, path in self.files.items()
        )

    def shards(self) -> Iterator[Listings]:
        """Systems whose files do not have the same ids in the same order are read whole."""
        first = next(iter(self.files))
        rows = max(1, ROWS // self._growth(first))
        with ExitStack() as stack:
            joined = self.terms or self.context or split_tables(self.references)[1]
            if not (self.decoded or joined) and (
                len(self.files) == 1 or all(map(_is_file, self.paths()))
            ):
                opened = {s: stack.enter_context(self._open(s)) for s in self.files}
                if len(opened) == 1 or len(set(map(_segmentation_digest, opened.values()))) == 1:
                    mark = mark_absent if len(opened) > 1 else replace
                    shards = in_step({s: map(mark, own.of(rows)) for s, own in opened.items()})
                    yield from ({s: e.with_line_ids() for s, e in own.items()} for own in shards)
                    return
        whole = self.whole()
        yield from in_step({s: cut(own, rows) if s == first else [own] for s, own in whole.items()})

    def live(self) -> Iterator[Listings]:
        """One pipe's segments as soon as they have come."""
        joined = self.terms or self.context
        if list(self.files) != [SOLE] or joined or self.decoded.get(SOLE) == "audio":
            return self.shards()
        format = self._format(SOLE) or ("text" if self.decoded else None)
        source, rows = self.sources.get(SOLE), max(1, ROWS // self._growth(SOLE))
        shards = read_shards(self.files[SOLE], format, source=source, rows=rows, live=True)
        return ({SOLE: shard.with_line_ids()} for shard in shards)

    def _format(self, system: str) -> str | None:
        return self.format or self.expected.get(system)

    def _growth(self, system: str) -> int:
        return _DECODED if system in self.decoded else 1

    def _read(self, system: str) -> Listing:
        path = self.files[system]
        if system not in self.decoded:
            return read_listing(path, self._format(system), locate=self.locate)
        if self.decoded[system] == "audio":
            return read_audio_input([path])
        return read_text_input(path, self.format)

    def _open(self, system: str) -> AbstractContextManager[Shards]:
        return open_shards(
            self.files[system],
            self._format(system),
            references=self.references,
            source=self.sources.get(system),
            locate=self.locate,
        )

    def paths(self) -> list[Path]:
        joined = filter(None, [self.terms, self.context])
        return [*self.files.values(), *self.sources.values(), *self.references, *joined]


def _with_context(listing: Listing, other: Listing, path: Path) -> Listing:
    """The other list's keys, and any references, take the place of the segments' own."""
    nbest, places = listing.nbest, {name: at for at, name in enumerate(other.nbest.ids)}
    if lacking := [name for name in nbest.ids if name not in places]:
        raise RepassError(f"it lacks {some(lacking)}. Give a list of the same segments.", path)
    if (theirs := other.nbest.context) is None:
        raise RepassError('its segments have no keys, such as "prompt". Leave it out.', path)
    order, own = [places[name] for name in nbest.ids], nbest.context or [{}] * len(nbest)
    context = [{**keys, **theirs[at]} for keys, at in zip(own, order, strict=True)]
    references = [other.references[at] for at in order] if other.references else listing.references
    return replace(listing, nbest=replace(nbest, context=context), references=references)


def _segmentation_digest(shards: Shards) -> bytes:
    """A digest of the segments' ids, recordings and times."""
    cuts = hashlib.sha256()
    for shard in shards.of():
        cuts.update("".join(f"{name}\0" for name in shard.nbest.ids).encode())
        for own in (own for own in shard.nbest.context or () if "recording" in own):
            cuts.update(repr([own.get(key) for key in ("recording", "start", "end")]).encode())
    return cuts.digest()


def _is_file(path: Path) -> bool:
    return str(path) != "-" and path.is_file()


def _has_more(path: Path, hypotheses: int) -> bool:
    """A hypothesis has a line of its own, or in JSON a key. A lattice's slot counts as one."""
    lines = keys = 0
    with open_bytes(path) as stream:
        while max(lines, keys) <= hypotheses and (block := stream.read(1 << 22)):
            lines += block.count(b"\n")
            keys += sum(map(block.count, (b'"text"', b'"arcs"', b"(('")))
    return max(lines, keys) > hypotheses

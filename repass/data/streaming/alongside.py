"""References and source for a list that is read in parts, with the results of data/joining.py.

Plain or Kaldi text that fits the list without a doubt is read in step with it. Any other file is
read whole and joined to an outline of the list, so memory then grows with the segments alone.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from repass.data import detection
from repass.data.files import PathLike
from repass.data.form import has_escapes, unescape
from repass.data.formats.kaldi import is_id, split_key
from repass.data.formats.shared.lines import most
from repass.data.formats.shared.part import OnlyWhole
from repass.data.formats.trn import split_id
from repass.data.joining import ACCENT_SAMPLE, check_accents, read_source, with_references
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.streaming.cutting import blocks_of
from repass.data.streaming.disk import Index, Spool
from repass.data.streaming.parts import Head
from repass.data.streaming.regrouping import regrouped, stacked
from repass.data.streaming.survey import Survey

T = TypeVar("T")


def references_for(
    survey: Survey, paths: Sequence[PathLike], files: ExitStack
) -> Spool[References]:
    """Each part's."""
    path, spools = survey.parts.path, [_in_step(survey, file, files) for file in paths]
    if None in spools:
        outline = _outline(survey)
        joined = with_references(outline, path, paths)
        if len(joined.nbest) != len(outline.nbest):
            raise OnlyWhole("it ends in blank lines that its references lack")
        return _spooled(survey, joined.references or (), files)
    texts = [spool for spool in spools if spool is not None]
    start = next(regrouped(survey, ACCENT_SAMPLE))
    for file, spool in zip(paths, texts, strict=True):
        first = islice(chain.from_iterable(spool), ACCENT_SAMPLE)
        check_accents(start, path, [(text,) for text in first], file)
    return _spooled(survey, zip(*map(chain.from_iterable, texts), strict=True), files)


def source_for(survey: Survey, file: PathLike, files: ExitStack) -> Spool[Sequence[str]]:
    """Each part's."""
    return _in_step(survey, file, files) or _spooled(
        survey, read_source(_outline(survey), survey.parts.path, file), files
    )


def _spooled(survey: Survey, values: Iterable[T], files: ExitStack) -> Spool[Sequence[T]]:
    """From one value for each segment."""
    spool, rest = Spool[Sequence[T]](files), iter(values)
    for size in survey.parts.sizes:
        spool.append(list(islice(rest, size)))
    return spool


def _in_step(survey: Survey, file: PathLike, files: ExitStack) -> Spool[Sequence[str]] | None:
    """None if joining would have more to do or to say than to take each line."""
    with closing(blocks_of(file)) as blocks:
        sample = Head.of(blocks, file).sample
    reader = detection.by_content(sample)
    if reader and reader.name == "stm":
        raise OnlyWhole("STM references can change it")
    if not (reader and reader.name in detection.PLAIN) or most(sample, split_id):
        return None

    def batches() -> Iterator[list[str]]:
        return (block.lines(file) for block in blocks_of(file))

    ids, segments = survey.parts.ids if survey.keyed else None, survey.parts.segments
    lines = filled = id_like = known = 0
    for batch in batches():
        if not survey.unescaped and any(" &apos;" in line for line in batch):
            return None
        keys = [split_key(line)[0] for line in batch if line.strip()]
        ours = ids.find(keys).__contains__ if ids else str.isdecimal
        lines, filled = lines + len(batch), filled + len(keys)
        id_like, known = id_like + sum(map(is_id, keys)), known + sum(map(ours, keys))

    texts: Iterator[str]
    if ids and known == filled == lines == segments:
        by_id = Index(files)
        if not all(by_id.add([split_key(line) for line in batch]) for batch in batches()):
            return None
        texts = chain.from_iterable(map(by_id.find(own).__getitem__, own) for own in survey.ids)
    elif (
        lines == segments
        and id_like < 0.9 * filled
        and (known * 2 <= filled if survey.keyed else known < filled)
        and not survey.misnumbered
        and not _names_recordings(survey)
    ):
        texts = chain.from_iterable(batches())
    else:
        return None
    return _spooled(survey, map(unescape, texts) if survey.unescaped else texts, files)


def _names_recordings(survey: Survey) -> bool:
    """Those names then stand in for the ids."""
    context = None if survey.keyed else next(iter(survey)).nbest.context
    return bool(context and "recording" in context[0])


def _outline(survey: Survey) -> Listing:
    """All that joining looks at: the first rows, a row of each segment, and one with escapes."""
    parts, rows = [], 0
    for listing in survey:
        nbest = listing.nbest
        kept = (nbest.ranks == 0) | (rows + np.arange(len(nbest.texts)) < ACCENT_SAMPLE)
        kept[next((at for at, text in enumerate(nbest.texts) if has_escapes(text)), 0)] = True
        bare = NBest(nbest.ids, nbest.offsets, nbest.texts, context=nbest.context)
        parts.append(replace(listing, nbest=bare.take(np.flatnonzero(kept)), references=None))
        rows += len(nbest.texts)
    return stacked(parts)

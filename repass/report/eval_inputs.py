"""Reading the systems that `repass eval` compares, and the labels that group their segments."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from repass.data.files import read_lines
from repass.data.joining import drop_surplus_blanks, with_references, with_source
from repass.data.judged import split_tables, with_scores
from repass.data.listing import Listing
from repass.data.matching import respelt
from repass.data.nbest import NBest
from repass.data.pooling import SYSTEM
from repass.data.ranking import best_texts
from repass.data.reading import check_one_standard_input, read_listing
from repass.data.systems import line_up, name_systems
from repass.errors import RepassError, log, some
from repass.metrics.groups import FEWEST, Groups, groups_of
from repass.report.score_table import Output

SEGMENT = "segment"  # as the unit to resample by


def name_files(arguments: Sequence[str]) -> dict[str, str]:
    """Each is `FILE` or `NAME=FILE`. A file's name is what tells its path from the others."""
    pairs = [_named(argument) for argument in arguments]
    bare = [file for name, file in pairs if not name]
    # The short names are made to be file names, and so would lose any unusual character.
    usual = bare and all(re.fullmatch(r"[\w.+-]+", Path(file).name) for file in bare)
    names = iter(name_systems([Path(file) for file in bare]) if usual else bare)
    files: dict[str, str] = {}
    for name, file in pairs:
        if (name := name or next(names)) in files:
            raise RepassError(f"two systems are called '{name}'. Name them, as in new={file}.")
        files[name] = file
    return files


def _named(argument: str) -> tuple[str, str]:
    name, _, file = argument.partition("=")
    return (name, file) if name and file and not Path(argument).exists() else ("", argument)


def read_systems(
    files: Mapping[str, str],
    format: str | None,
    reference_files: Sequence[str],
    source: str | None = None,
    locate: Callable[[str], Path] = Path,
) -> dict[str, Listing]:
    """Lists of the same segments in the same order, each with its references and any source."""
    check_one_standard_input(*files.values(), *reference_files, source)
    listings = {n: read_listing(locate(file), format, locate=locate) for n, file in files.items()}
    references, tables = split_tables(list(map(locate, reference_files)))
    if len(listings) > 1:
        listings = line_up(listings, files)
    if references and all(file.is_file() for file in references):
        listings = {n: with_references(each, files[n], references) for n, each in listings.items()}
    elif references:  # a pipe can be read only once
        listings = {name: replace(each, references=None) for name, each in listings.items()}
        name = next(iter(listings))
        listings[name] = with_references(listings[name], files[name], references)
    listings = with_scores(listings, files, tables)
    first = next((name for name, each in listings.items() if each.references), None)
    if first is None:
        cause = "the list holds no references. Give them with --ref."
        raise RepassError(cause, next(iter(files.values())))
    model = listings[first]
    for name, each in listings.items():
        unlike = not references and each.references not in (None, model.references)
        if unlike or each.nbest.ids != model.nbest.ids:
            cause = f"its {'references' if unlike else 'segments'} are not those of {files[first]}."
            raise RepassError(f"{cause} Are these files of the same set?", files[name])
    if source:
        lines = with_source(model, files[first], locate(source)).nbest.source
        listings = {
            n: replace(e, nbest=replace(e.nbest, source=lines)) for n, e in listings.items()
        }
    return {n: replace(e, references=e.references or model.references) for n, e in listings.items()}


def outputs_of(listings: Mapping[str, Listing], files: Mapping[str, str]) -> dict[str, Output]:
    """Each list's own choice, or each system's if it holds several side by side."""
    outputs, lists = {}, [listing.nbest for listing in listings.values()]
    source = next((nbest.source for nbest in lists if nbest.source), None)
    context = next((nbest.context for nbest in lists if nbest.context), None)
    for name, listing in listings.items():
        segments = replace(listing.nbest, source=source, context=context)
        held = _side_by_side(listing.nbest, files[name])
        prefix = f"{name}/" if len(listings) > 1 else ""
        own = {prefix + system: texts for system, texts in held.items()}
        for system, texts in (own or {name: best_texts(listing.nbest)}).items():
            outputs[system] = Output(texts, listing.references or [], segments)
    return outputs


def _side_by_side(nbest: NBest, file: str) -> dict[str, list[str]]:
    """Nothing for a list that ranks its systems' rows among each other, nor for a crowd's."""
    if not nbest.details or any(SYSTEM not in row for row in nbest.details):
        return {}
    names = [str(row[SYSTEM]) for row in nbest.details]
    systems = Groups.from_values(SYSTEM, (f"={name}" for name in names))
    if systems.count == 1:
        return {}
    number, new_segment = systems.labels, nbest.ranks == 0
    steps = np.diff(number, prepend=0)
    covered = np.bincount(number[new_segment | (steps != 0)])
    in_turn = not number[new_segment].any() and (steps[~new_segment] >= 0).all()
    if not in_turn or 2 * covered.min() <= len(nbest):
        log.info("%s mixes several systems' rows, so its first choices are scored.", file)
        return {}
    outputs = {}
    for at, name in enumerate(dict.fromkeys(names)):
        own = nbest.take(np.flatnonzero(number == at))
        if lacking := len(nbest) - len(own):
            log.warning("%s: '%s' lacks %d segments, which count as empty.", file, name, lacking)
        texts = dict(zip(own.ids, best_texts(own), strict=True))
        outputs[name] = [texts.get(key, "") for key in nbest.ids]
    return outputs


def groups_by(
    by: str | None, lists: Sequence[NBest], locate: Callable[[str], Path] = Path
) -> Groups | None:
    """`by` is a key of the lists' context, a file of labels, or `segment`."""
    nbest = next((nbest for nbest in lists if nbest.context), lists[0])
    if by is None or by == SEGMENT:
        return None if by else groups_of(nbest)
    for context in (each.context or () for each in lists):
        if any(by in own for own in context):
            return labelled(by, [own.get(by) for own in context])
    if by != "-" and not Path(by).exists():
        keys = dict.fromkeys(key for own in nbest.context or () for key in own)
        choices = some([*keys, SEGMENT], 20)
        raise RepassError(
            f"cannot resample by '{by}'. Give a file of labels, or one of: {choices}."
        )
    return labelled("group", _read_labels(locate(by), Listing(nbest)))


def labelled(name: str, labels: Sequence[object]) -> Groups:
    groups = Groups.from_values(name, labels)
    if not groups.enough:
        log.warning(
            "Only %d different labels to resample by, and %d are needed. Segments are resampled "
            "instead, so the result holds for these groups alone. Try a finer unit.",
            *(groups.count, FEWEST),
        )
    return groups


def _read_labels(file: Path, listing: Listing) -> list[str]:
    """`id label`, as in Kaldi's utt2spk and segments; or a line a segment, as in WMT's docs."""
    lines, ids = list(read_lines(file)), listing.nbest.ids
    fields = [line.split("\t") if "\t" in line else line.split() for line in lines]
    filled = [own for own in fields if len(own) > 1]
    labels = respelt({own[0]: own[1].strip() for own in filled}, ids)
    lacking = [name for name in ids if name not in labels]
    has_ids = len(labels) == len(filled) > 1 and not any("\t" in line for line in lines)
    if listing.keyed and (has_ids or len(lacking) < len(ids)):
        if lacking:
            cause = f"no label for {len(lacking)} of the ids: {some(lacking)}."
            raise RepassError(f"{cause} Is this file of the same set?", file)
        return [labels[name] for name in ids]
    if len(kept := drop_surplus_blanks(lines, len(ids), file)) != len(ids):
        cause = f"{len(lines)} lines, but there are {len(ids)} segments."
        raise RepassError(f"{cause} Give a label on each line, or an id and a label.", file)
    if has_ids and len(filled) == len(ids):
        return [own[1] for own in filled]
    return [line.rstrip().rpartition("\t")[2] for line in kept]

"""Reading a pipeline's sets, and checking that they fit each other and its passes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from repass.data.files import matching
from repass.data.joining import with_references, with_source
from repass.data.listing import Listing
from repass.data.reading import read_listing
from repass.data.references import References
from repass.data.systems import line_up, name_systems
from repass.decoders.inputs import read_audio_input, read_text_input
from repass.errors import RepassError, log, some, suggest
from repass.passes.course import ALONE, Systems
from repass.pipeline.loading import Pipeline
from repass.pipeline.plan import PassPlan
from repass.pipeline.schema import SetTable
from repass.progress import progress


@dataclass(frozen=True)
class DataSet:
    lists: Systems
    files: Mapping[str, Path]  # by system
    references: References | None
    reference_files: Sequence[Path]
    hypotheses: int

    @property
    def path(self) -> Path:
        """A file that stands for the set in messages."""
        return next(iter(self.files.values()))


def read_sets(pipeline: Pipeline, passes: Sequence[PassPlan]) -> dict[str, DataSet]:
    tables, references, files = pipeline.file.sets, {}, {}
    for name, table in tables.items():
        with pipeline.at("sets", name):
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise RepassError(f"a set's name becomes a file's, so {name!r} will not do.")
            references[name] = [f for ref in table.ref for f in matching(pipeline.locate(ref))]
            if table.ref and not references[name]:
                log.info("No references match %s.", some(table.ref))
            files[name] = _system_files(table, references[name], pipeline)
    files = _named_alike(files, tables)
    sets = {}
    for name, table in tables.items():
        with pipeline.at("sets", name):
            sources = _sources(table, files[name], pipeline)
            decoders = _decoders(table, files[name], passes, pipeline)
        sets[name] = _read(files[name], table.format, references[name], sources, decoders, pipeline)
    for on in dict.fromkeys(step.tune.table.on for step in passes if step.tune):
        _check_against_dev(sets, on, decoded=decoders.keys())
    return sets


def _system_files(
    table: SetTable, references: Sequence[Path], pipeline: Pipeline
) -> dict[str, Path]:
    only = table.nbest or table.audio or (None if table.systems else table.source)
    several = sum(map(bool, (table.nbest, table.systems, table.audio))) > 1
    if several or not (table.systems or isinstance(only, str)):
        cause = "a set needs either `nbest`, one list, or `systems`, several"
        raise RepassError(f"{cause}; or for a decoder, `source` or `audio`.")
    if isinstance(only, str):
        return {ALONE: pipeline.locate(only)}
    if isinstance(table.systems, dict):
        if bad := [name for name in table.systems if not re.fullmatch(r"\w[\w.+-]*", name)]:
            raise RepassError(f"a system's name becomes a file's, so {bad[0]!r} will not do.")
        files = {name: pipeline.locate(file) for name, file in table.systems.items()}
    else:
        others = [
            *references,
            *([pipeline.locate(s)] if isinstance(s := table.source, str) else []),
        ]
        found = []
        for pattern in map(pipeline.locate, table.systems):
            matched = matching(pattern)
            if not (kept := matched if matched == [pattern] else _apart(matched, others)):
                raise RepassError(f"key 'systems': no file matches {pattern}. Check the path.")
            found += kept
        files = name_systems(found)
    for file in files.values():
        if not _apart([file], references):
            raise RepassError(f"{file} is given as a system and as references. Leave one out.")
    return files if len(files) > 1 else {ALONE: next(iter(files.values()))}


def _apart(files: Sequence[Path], others: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.resolve() not in {other.resolve() for other in others}]


def _named_alike(
    files: Mapping[str, dict[str, Path]], tables: Mapping[str, SetTable]
) -> dict[str, dict[str, Path]]:
    """Every set with the same systems, in the first set's order.

    Files pair up by name. Only if no name is shared, and all are listed one by one, do they pair
    up by their place.
    """
    first, *others = files
    listed = [table.systems for table in tables.values()]
    tries = [files]
    if all(isinstance(each, list) for each in listed) and len(files[first]) > 1:
        tries.append({name: name_systems([*own.values()], "/._-") for name, own in files.items()})
    for named in tries:
        if all(named[name].keys() == named[first].keys() for name in others):
            return {name: {key: own[key] for key in named[first]} for name, own in named.items()}
    unrelated = all(not t[name].keys() & t[first].keys() for t in tries for name in others)
    if unrelated and all(len(each) == len(files[first]) for each in listed) and tries[1:]:
        log.warning("The sets' files have unlike names, so they are paired in the order given.")
        return {name: dict(zip(files[first], f.values(), strict=True)) for name, f in files.items()}
    other = next(name for name in others if files[name].keys() != files[first].keys())
    shown = [f"'{name}' has {some(files[name].values(), 20)}" for name in (first, other)]
    cause = "\n  ".join(["the sets do not have the same systems:", *shown])
    raise RepassError(f"{cause}\nWeights belong to one set of systems; give each set the same.")


def _decoders(
    table: SetTable, files: Mapping[str, Path], passes: Sequence[PassPlan], pipeline: Pipeline
) -> dict[str, bool]:
    """For each system whose file is a decoder's input, whether that is audio."""
    decoders = {}
    for system in files:
        own = [step for step in passes if not step.only or system in step.only]
        at = next((at for at, step in enumerate(own) if step.kind not in ("step", "cut")), None)
        if at is not None and (first := own[at]).kind == "decoder":
            if any(step.on_source for step in own[:at]):
                raise RepassError(
                    "a decoder reads the text, so the passes before it need no `side`."
                )
            plugin = first.parts[0].plugin
            decoders[system] = plugin.options.get("audio", getattr(plugin.factory, "audio", False))
    if not (table.nbest or table.systems):
        key, wanted = ("audio", "a recogniser") if table.audio else ("source", "a decoder of text")
        if ALONE not in decoders or decoders[ALONE] != bool(table.audio):
            raise RepassError(f"key '{key}' is all this set has, so it needs {wanted} first.")
    return decoders


def _sources(table: SetTable, files: Mapping[str, Path], pipeline: Pipeline) -> dict[str, Path]:
    if not (table.nbest or table.systems or table.audio):
        return {}  # it is the set's one file
    if not isinstance(table.source, dict):
        return dict.fromkeys(files, pipeline.locate(table.source)) if table.source else {}
    for name in table.source:
        if name not in files:
            raise RepassError(f"key 'source' names no system: '{name}'. {suggest(name, files)}")
    return {name: pipeline.locate(file) for name, file in table.source.items()}


def _read(
    files: Mapping[str, Path],
    format: str | None,
    references: Sequence[Path],
    sources: Mapping[str, Path],
    decoders: Mapping[str, bool],
    pipeline: Pipeline,
) -> DataSet:
    def read(system: str) -> Listing:
        if system not in decoders:
            return read_listing(files[system], format, locate=pipeline.locate)
        if decoders[system]:
            return read_audio_input([files[system]])
        return read_text_input(files[system], format)

    with progress(f"Reading {some((path.name for path in files.values()), 2)}"):
        if ALONE in files and not decoders:
            own = read_listing(
                files[ALONE],
                format,
                references=references,
                source=sources.get(ALONE),
                locate=pipeline.locate,
            )
            listings = {ALONE: own}
        else:
            listings = {name: read(name) for name in files}
            listings = _joined(line_up(listings, files), files, references, sources)
    return DataSet(
        lists={name: listing.nbest for name, listing in listings.items()},
        files=files,
        references=next((each.references for each in listings.values() if each.references), None),
        reference_files=references,
        hypotheses=sum(len(each.nbest.texts) - len(each.absent) for each in listings.values()),
    )


def _joined(
    listings: dict[str, Listing],
    files: Mapping[str, Path],
    references: Sequence[Path],
    sources: Mapping[str, Path],
) -> dict[str, Listing]:
    """Each listing is joined alone, as the references may show its last lines to be surplus."""
    if references:
        listings = {n: with_references(each, files[n], references) for n, each in listings.items()}
    for name, source in sources.items():
        listings[name] = with_source(listings[name], files[name], source)
    return listings


def same_hypotheses(one: DataSet, other: DataSet) -> bool:
    """Recordings have no text yet, and are told apart by their paths."""
    return all(
        nbest.texts == other.lists[name].texts
        and (any(nbest.texts) or nbest.context == other.lists[name].context)
        for name, nbest in one.lists.items()
    )


def _check_against_dev(sets: Mapping[str, DataSet], on: str, decoded: Collection[str]) -> None:
    dev = sets[on]
    if dev.references is None:
        cause = f"no references to tune on. Give them with --dev-ref, or `ref` under [sets.{on}]."
        raise RepassError(cause, dev.path)
    for name, other in sets.items():
        for system, tuned in dev.lists.items():
            if system in decoded:  # its columns are still to come
                continue
            nbest = other.lists[system]
            if lacking := [column for column in tuned.features if column not in nbest.column_names]:
                cause = f"lacks the features {some(lacking)}, which {dev.files[system]} has."
                advice = "Were both lists made by the same system?"
                raise RepassError(f"{cause} {advice}", other.files[system])
            if unused := [column for column in nbest.features if column not in tuned.column_names]:
                message = "'%s' has %s and '%s' does not, so they weigh 0."
                log.warning(message, name, some(unused), on)
        if name != on and same_hypotheses(other, dev):
            log.warning("'%s' is the list that is tuned on, so its gain proves nothing.", name)

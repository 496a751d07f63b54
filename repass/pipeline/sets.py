"""Reading a pipeline's sets, and checking that they fit each other and its passes."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from repass.data.files import matching
from repass.data.references import References
from repass.data.systems import name_systems
from repass.errors import RepassError, log, some, suggest
from repass.passes.base import Pass, Systems
from repass.passes.chain import Reads
from repass.passes.decoding import Decoding
from repass.passes.inputs import InputFiles, Listings
from repass.passes.rewriting import Step
from repass.passes.runtime import SOLE
from repass.pipeline.loading import Pipeline
from repass.pipeline.schema import SetTable


@dataclass(frozen=True)
class DataSet:
    lists: Systems
    references: References | None
    hypotheses: int
    formats: Mapping[str, str]  # by system, as for --from, with all that was guessed
    given: InputFiles
    rest: Iterator[Listings] | None = None  # of a large set; the above are then its first shard

    @classmethod
    def of(cls, listings: Listings, given: InputFiles) -> "DataSet":
        every = listings.values()
        return cls(
            lists={system: listing.nbest for system, listing in listings.items()},
            references=next((each.references for each in every if each.references), None),
            hypotheses=sum(len(each.nbest.texts) - len(each.absent) for each in every),
            formats={
                system: listing.spec or listing.format for system, listing in listings.items()
            },
            given=given,
        )

    @property
    def files(self) -> Mapping[str, Path]:
        return self.given.files

    @property
    def path(self) -> Path:
        """A file that stands for the set in messages."""
        return next(iter(self.files.values()))


def find_sets(pipeline: Pipeline, passes: Sequence[Pass]) -> dict[str, InputFiles]:
    """Each set's files. Nothing is read yet."""
    tables, references, files = pipeline.file.sets, {}, {}
    for name, table in tables.items():
        with pipeline.at("sets", name):
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise RepassError(f"a set's name becomes a file's, so {name!r} will not do.")
            references[name] = [f for ref in table.ref for f in matching(pipeline.locate(ref))]
            if table.ref and not references[name]:
                log.info("No references match %s.", some(table.ref))
            files[name] = _system_files(table, references[name], pipeline)
    sets = {}
    for name, own in _named_alike(files, tables).items():
        with pipeline.at("sets", name):
            table = tables[name]
            sources, decoded = _sources(table, own, pipeline), _decoders(table, own, passes)
        terms = pipeline.locate(table.terms) if table.terms else None
        given = InputFiles(own, table.format, references[name], sources, decoded, pipeline.locate)
        context = pipeline.locate(table.context) if table.context else None
        sets[name] = replace(given, terms=terms, context=context)
    return sets


def read_sets(
    files: Mapping[str, InputFiles], tuned_on: Sequence[str], can_stream: Callable[[str], bool]
) -> dict[str, DataSet]:
    """Of a large set that is not tuned on, only the first shard is read now."""
    sets = {}
    for name, given in files.items():
        large = all(given.files != files[on].files for on in tuned_on) and given.is_large()
        sets[name] = _read(given, large and can_stream(name))
    for on in tuned_on:
        _check_against_dev(sets, on, decoded=files[on].decoded.keys())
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
        return {SOLE: pipeline.locate(only)}
    if isinstance(table.systems, dict):
        if bad := [name for name in table.systems if not re.fullmatch(r"\w[\w.+-]*", name)]:
            raise RepassError(f"a system's name becomes a file's, so {bad[0]!r} will not do.")
        files = {name: pipeline.locate(file) for name, file in table.systems.items()}
    else:
        others = [
            *references,
            *([pipeline.locate(s)] if isinstance(s := table.source, str) else []),
        ]
        others += [
            f for s in table.systems if s[:1] == "!" for f in matching(pipeline.locate(s[1:]))
        ]
        found = []
        for pattern in (pipeline.locate(s) for s in table.systems if s[:1] != "!"):
            matched = matching(pattern)
            if not (kept := matched if matched == [pattern] else _apart(matched, others)):
                raise RepassError(f"key 'systems': no file matches {pattern}. Check the path.")
            found += kept
        files = name_systems(found)
    for file in files.values():
        if not _apart([file], references):
            raise RepassError(f"{file} is given as a system and as references. Leave one out.")
    return files if len(files) > 1 else {SOLE: next(iter(files.values()))}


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
    table: SetTable, files: Mapping[str, Path], passes: Sequence[Pass]
) -> dict[str, Reads]:
    """The systems whose file is a decoder's input, with what that reads."""
    decoders: dict[str, Reads] = {}
    for system in files:
        own = [each for each in passes if each.is_for(system)]
        at = next((at for at, each in enumerate(own) if each.fitted.chooses), None)
        if at is not None and isinstance(first := own[at], Decoding):
            if any(isinstance(each, Step) and each.on_source for each in own[:at]):
                cause = "a decoder reads the text, so the passes before it need no `side`."
                raise RepassError(cause)
            decoders[system] = "audio" if first.components[0].reads_audio else "text"
    if not (table.nbest or table.systems):
        key, wanted = ("audio", "a recogniser") if table.audio else ("source", "a decoder of text")
        if decoders.get(SOLE) != ("audio" if table.audio else "text"):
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


def _read(given: InputFiles, streamed: bool) -> DataSet:
    if not streamed:
        return DataSet.of(given.whole(), given)
    shards = given.shards()
    first, second = next(shards), next(shards, None)
    return replace(DataSet.of(first, given), rest=chain([second], shards) if second else None)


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

"""Writing each set's output. A set too large to hold goes through the chain shard by shard."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from repass.correctors.changes import CHANGES, KEYS, listed_changes
from repass.data import detection
from repass.data.files import encoded, write_bytes
from repass.data.filters import top
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.data.reading import read_listing, write_listing
from repass.errors import LineId, log
from repass.passes.chain import Chain
from repass.passes.inputs import Listings
from repass.passes.runtime import SOLE, Runtime
from repass.pipeline.evaluation import Evaluation, hypotheses_in
from repass.pipeline.recordings import keep_cues, tsv_row, write_recordings
from repass.pipeline.sets import DataSet
from repass.pipeline.workfolder import CATALOG_SUFFIXES
from repass.progress import progress
from repass.report.tally import Tally, shard_counts
from repass.report.trace import SetTrace
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

Lines = Mapping[str, list[str]]  # by the suffix of their file

_EMPTIED = "emptied.tsv"
_ROWS = (2000, 50_000)  # the fewest and the most that one task writes


def write_output(
    name: str, evaluation: Evaluation, fitted: Chain, depth: int, stem: Path, record: dict[str, Any]
) -> None:
    """For a set in shards, `record` gets the figures of all of them in place of the first one's."""
    dataset, output = evaluation.sets[name], evaluation.states[-1][name][SOLE]
    first = _output_lines(output, evaluation.traces[name], depth, fitted, heading=True)
    shards: Iterator[Lines] = iter([first])
    if dataset.rest:
        shards = chain(shards, _later_shards(name, evaluation, fitted, depth, record))
    lacking, emptied = set[str](), -1  # less the heading
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for lines in shards:
            files = files or {s: stack.enter_context(write_bytes(f"{stem}.{s}")) for s in lines}
            lacking |= files.keys() - lines.keys()
            emptied += len(lines[_EMPTIED])
            for suffix, file in files.items():
                file.writelines(encoded(lines.get(suffix, ())))
    for suffix in lacking:  # as CTM is, where some words have no times
        Path(f"{stem}.{suffix}").unlink()
    record["emptied"] = emptied
    if emptied:
        message = "%d of the segments of '%s' had words and are now empty. See output/%s.%s."
        log.warning(message, emptied, name, name, _EMPTIED)
    else:
        Path(f"{stem}.{_EMPTIED}").unlink()
    _write_localised(dataset, stem)
    if not dataset.rest:
        write_recordings(firsts := output.take(output.offsets[:-1]).in_words(), stem)
        if SOLE in dataset.formats and not dataset.given.decoded:
            keep_cues(firsts, stem, dataset.path, dataset.formats[SOLE])


def _write_localised(dataset: DataSet, stem: Path) -> None:
    """If the set's first file is a localisation file, a copy of it gets the chosen texts."""
    spec = next(iter(dataset.formats.values()))
    if suffix := CATALOG_SUFFIXES.get(spec.partition(",")[0]):
        chosen = read_listing(f"{stem}.jsonl", "jsonl,subwords=none")
        write_listing(chosen, f"{stem}.{suffix}", spec, dataset.path)


def _later_shards(
    name: str, evaluation: Evaluation, fitted: Chain, depth: int, record: dict[str, Any]
) -> Iterator[Lines]:
    log.info("Taking %s through the passes in shards", name)
    dataset, runtime = evaluation.sets[name], evaluation.runtime.at(name)
    metrics, leaders = evaluation.metrics, evaluation.traces[name].leaders
    tally = Tally(metrics)
    sums, counts = shard_counts(metrics, evaluation.traces[name])
    tally.add(sums | {"hypotheses": record["hypotheses"]}, counts)

    def work(shard: Listings, runtime: Runtime) -> tuple[Lines, Any, Any]:
        given = DataSet.of(shard, dataset.given)
        states = fitted.states(given.lists, runtime)
        trace = evaluation.trace_of(states, given.references, runtime, leaders)
        sums, counts = shard_counts(metrics, trace)
        sums["hypotheses"] = hypotheses_in(given, trace)
        return _output_lines(states[-1][SOLE], trace, depth, fitted), sums, counts

    learnt = [(p.use, p.only, p.weights, p.settings, p.arrays, p.forms) for p in fitted.passes]
    parts = [part.name for part in fitted.components]
    using = [*fitted.components, *evaluation.planned]
    with progress(f"Streaming {name}") as bar:
        for shard in dataset.rest or ():
            key = (shard, learnt, parts, fitted.inputs, fitted.forms, leaders, depth)
            make = partial(work, shard, runtime.apart())
            lines, sums, counts = runtime.once("shard", key, make, using)
            tally.add(sums, counts)
            bar.note(f"{tally.segments:,} segments")
            yield lines
    tally.correct(record)


def _output_lines(
    nbest: NBest, trace: SetTrace, depth: int, fitted: Chain, heading: bool = False
) -> dict[str, list[str]]:
    """The text, the list, CTM if all words have times, and what was corrected or emptied."""
    kept = top(nbest, depth)
    spans = cut_evenly(kept.sizes.tolist(), *_ROWS)
    parts = spread_each(partial(_lines, "jsonl"), [kept.part(s.start, s.stop) for s in spans])
    lines = {"txt": best_texts(nbest), "jsonl": list(chain.from_iterable(parts))}
    firsts = nbest.take(nbest.offsets[:-1])
    worded = [row for row, text in zip(firsts.details or (), firsts.texts, strict=False) if text]
    names = (
        own.get("recording", n) for n, own in zip(nbest.ids, nbest.context or (), strict=False)
    )
    if worded and all("starts" in row for row in worded) and " " not in "".join(map(str, names)):
        lines["ctm"] = _lines("ctm", firsts)
    corrects = any(each.kind == "corrector" for each in fitted.passes)
    if corrects or any(CHANGES in row for row in firsts.details or ()):
        rows = ([name, *map(change.get, KEYS)] for name, change in listed_changes(firsts))
        lines["changes.tsv"] = _table(trace.segments, KEYS, rows, heading)
    texts = zip(trace.segments.ids, trace.choices[0] or (), trace.choices[-1] or (), strict=False)
    emptied = ([name, old] for name, old, new in texts if old.strip() and not new.strip())
    lines[_EMPTIED] = _table(trace.segments, ["first pass"], emptied, heading)
    return lines


def _table(
    segments: NBest, columns: Sequence[str], rows: Iterable[list[Any]], heading: bool
) -> list[str]:
    """Each row begins with a segment's id. If the input has no ids, its line is written instead."""
    numbered = isinstance(segments.ids[0], LineId)
    lines = [  # a sentence that was split off has an id such as 7/2
        tsv_row([LineId(name.partition("/")[0]).line if numbered else name, *row])
        for name, *row in rows
    ]
    return [tsv_row(["line" if numbered else "id", *columns])] * heading + lines


def _lines(format: str, nbest: NBest) -> list[str]:
    return list(detection.named(format).format.write(Listing(nbest)))

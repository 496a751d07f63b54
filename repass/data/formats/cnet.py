"""Confusion networks: DSTC2's JSON, SRILM's word meshes, and Moses' input."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from repass.data.files import PathLike
from repass.data.formats.ctm import Ctm
from repass.data.formats.shared.documents import Node, is_json_with, records
from repass.data.formats.shared.lattices import (
    PATHS,
    Arcs,
    file_id,
    first_factor,
    listed,
    reading,
    spoken,
)
from repass.data.formats.shared.lookalikes import is_transducer
from repass.data.formats.shared.numbers import parse_column
from repass.data.formats.shared.part import Cuts, Part, with_numbers
from repass.data.formats.shared.segments import SEGMENT_KEYS
from repass.data.lattice.consensus import consensus
from repass.data.lattice.graph import EMPTY, Lattice
from repass.data.lattice.union import of_rows
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, excerpt, log

_ZERO = -1e9  # DSTC2 writes -5e9 for the log of 0
_LEAST = 1e-6  # a word with a lower posterior is not written
_MESH = re.compile(r"(name|numaligns|(?:trans)?posterior|align|reference|hyps|info|time)\s")
_SLOT = re.compile(r"(?:\s*+\S++\s++(?:[01](?:\.\d*+)?+|\.\d++|[\d.]++e-\d++)(?!\S))++\s*+")

# A word, its natural-log probability, its start and its end.
Slot = list[tuple[str, float, float, float]]


class ConfusionNetworks:
    """Confusion networks of DSTC2, SRILM or Moses.

    They are written as DSTC2's JSON, from lattices or lists.

    Args:
        nbest: How many best paths are listed.
        scale: Multiplies the scores, when writing.
    """

    def __init__(self, *, nbest: int = PATHS, scale: float = 1.0) -> None:
        self._count, self._scale = nbest, scale

    def recognizes(self, lines: Sequence[str]) -> bool:
        if is_json_with(lines, "cnet") or _is_mesh(lines):
            return True
        # "version 1.0" could be a slot, so some slot must have a choice of words.
        choice = any(len(line.split()) > 2 and re.search(r"\s0?\.\d", line) for line in lines)
        slots = choice and len(lines) > 1 and all(map(_SLOT.fullmatch, lines[:-1] or lines))
        return slots and not (Ctm().recognizes(lines) or is_transducer(lines))  # also in pairs

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        first = next(filter(None, map(str.strip, lines)), "")
        if first.startswith("{") and first.endswith("}"):
            return Cuts(named=True)
        named = Cuts(lambda earlier, line, before: line.startswith("name "), named=True)
        return named if _is_mesh(lines) else None

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        if is_json_with([line for line in lines[:200] if line.strip()]):
            return self._read_json(lines, path)
        lattices: dict[str, Lattice] = {}
        for name, line, slots in (_meshes if _is_mesh(lines) else _moses)(lines, path):
            with reading(name, lattices, path, line):
                lattices[name] = network(slots)
        return listed(lattices, self._count, path, "score: probabilities, as natural logs")

    def _read_json(self, lines: Sequence[str], path: PathLike) -> Listing:
        lattices, contexts, references = dict[str, Lattice](), [], []
        for position, turn in enumerate(_turns(lines, path), Part.of(lines).start):
            name = turn.label("id") or str(position)
            with reading(name, lattices, path, turn.line or 1):
                lattices[name] = network(_slots(turn["cnet"]))
            references.append(turn.label("ref", "transcription"))
            contexts.append(turn.scalars("transcription", *SEGMENT_KEYS))
        listing = listed(lattices, self._count, path, "score: log posteriors, summed")
        given = [(text,) for text in references if text is not None]
        if 0 < len(given) < len(references):
            log.warning("%s: some turns have no transcription, so none is used.", path)
        nbest = replace(listing.nbest, context=contexts if any(contexts) else None)
        return replace(listing, nbest=nbest, references=given if len(given) == len(nbest) else None)

    def write(self, listing: Listing) -> Iterable[str]:
        nbest = listing.nbest
        for at, name in enumerate(nbest.ids):
            record = {"id": name, **(nbest.context[at] if nbest.context else {})}
            if listing.references:
                record["transcription"] = listing.references[at][0]
            if not isinstance(lattice := nbest.lattices and nbest.lattices[at], Lattice):
                lattice = of_rows(nbest, [*range(*nbest.offsets[at : at + 2])])
            yield to_json(record | {"cnet": [*_written(lattice, self._scale)]}).decode()


def _written(lattice: Lattice, scale: float) -> Iterator[dict[str, Any]]:
    """The slots that have a word, with times that never go back."""
    found = consensus(lattice, scale * lattice.scores[SCORE])
    edges = np.fmax.accumulate(np.nan_to_num(found.times).ravel()).reshape(-1, 2).round(3)
    for posteriors, (start, end) in zip(found.posteriors, edges.tolist(), strict=True):
        labels = np.flatnonzero(posteriors >= _LEAST)
        arcs = [
            {
                "word": lattice.words[at] or "!null",
                "score": round(math.log(posteriors[at]), 6) + 0.0,
            }
            for at in labels[np.argsort(-posteriors[labels], kind="stable")].tolist()
        ]
        if (labels != EMPTY).any():
            yield ({"start": start, "end": end} if edges.any() else {}) | {"arcs": arcs}


def network(slots: Iterable[Slot]) -> Lattice:
    """A slot in which nothing is possible is left out."""
    arcs, node = Arcs(), 0
    for slot in slots:
        possible = [arc for arc in slot if not arc[1] < _ZERO]
        for word, score, start, end in possible:
            arcs.add(node, node + 1, word, [score], (start, end))
        node += bool(possible)
    return arcs.lattice(0, node)


def _turns(lines: Sequence[str], path: PathLike) -> Iterable[Node]:
    """A record a line, or else any JSON; a DSTC2 log has its networks deep in its turns."""
    with suppress(ValueError):
        own = [Node(from_json(x), path, number) for number, x in with_numbers(lines) if x.strip()]
        if all("cnet" in turn for turn in own):
            return own
    turns: list[Node] = []
    for node in records(lines, path):
        if "turns" not in node:
            turns.append(node)
            continue
        session = node.label("session-id") or file_id(path)
        for at, turn in enumerate(node["turns"].items()):
            own_id = {"id": f"{session}-{at:02d}", "cnet": turn["input"]["batch"]["cnet"].value}
            turns.append(replace(turn, value=own_id))
    return turns


def _slots(node: Node) -> list[Slot]:
    slots: Any = node.value
    with suppress(TypeError, KeyError, AttributeError):  # then `Node` says what is wrong
        found = [
            [(arc["word"], arc["score"], slot["start"], slot["end"]) for arc in slot["arcs"]]
            for slot in slots
        ]
        kinds = {tuple(map(type, arc)) for slot in found for arc in slot}
        if isinstance(slots, list) and kinds <= {(str, float, float, float)}:
            return found
    return [
        [
            (arc["word"].raw(), arc["score"].number(), slot.optional("start"), slot.optional("end"))
            for arc in slot["arcs"].items()
        ]
        for slot in node.items()
    ]


def _is_mesh(lines: Sequence[str]) -> bool:
    return any(re.match(r"numaligns \d+\s*$|align 0 \S+ [01](\.\d|\s*$)", x) for x in lines[:10])


def _meshes(lines: Sequence[str], path: PathLike) -> Iterator[tuple[str, int, list[Slot]]]:
    groups: list[list[tuple[int, list[str]]]] = []
    for number, line in with_numbers(lines):
        if not (fields := line.split()):
            continue
        if not _MESH.match(line) or len(fields) < {"info": 5, "align": 4}.get(fields[0], 2):
            raise RepassError(f"{excerpt(line)} is no line of a word mesh.", path, number)
        unnamed = fields[0] == "numaligns" and groups and groups[-1][-1][1][0] != "name"
        if not groups or fields[0] == "name" or unnamed:
            groups.append([])
        groups[-1].append((number, fields))
    for group in groups:
        header = {fields[0]: fields[1] for _, fields in group}
        times = {
            (fields[1], fields[2]): parse_column(fields[3:5], path, [number] * 2, "the time")
            for number, fields in group
            if fields[0] == "info"
        }
        slots = []
        for number, fields in (own for own in group if own[1][0] == "align"):
            slot = _slot(fields[2:], path, number)
            for at, (word, score, *_) in enumerate(slot):
                start, length = times.get(
                    (fields[1], word), [math.nan if spoken(word) else 0.0] * 2
                )
                slot[at] = word, score, start, start + length
            slots.append(slot)
        if str(len(slots)) != header.get("numaligns"):
            cause = f"numaligns is {header.get('numaligns')}, but {len(slots)} slots follow."
            raise RepassError(f"{cause} Is the file cut off?", path, group[0][0])
        yield header.get("name") or file_id(path), group[0][0], slots


def _moses(lines: Sequence[str], path: PathLike) -> Iterator[tuple[str, int, list[Slot]]]:
    """A blank line ends each network, so a second one is an empty network."""
    slots, count = list[Slot](), 0
    last = max((at for at, line in enumerate(lines) if line.strip()), default=-1)
    for number, line in enumerate([*lines[: last + 1], ""], 1):
        if fields := line.split():
            fields[::2] = map(first_factor, fields[::2])
            slots.append(_slot(fields, path, number))
            continue
        yield str(count), number - len(slots), slots
        slots, count = [], count + 1


def _slot(fields: Sequence[str], path: PathLike, line: int) -> Slot:
    if len(fields) % 2:
        raise RepassError(
            "each word needs one probability after it. Is the line cut off?", path, line
        )
    values = parse_column(fields[1::2], path, [line] * (len(fields) // 2), "the probability")
    if not (values >= 0).all():
        raise RepassError("a probability is negative or NaN. Give them from 0 to 1.", path, line)
    logs = [math.log(value) if value else -math.inf for value in values.tolist()]
    return [(word, own, math.nan, math.nan) for word, own in zip(fields[::2], logs, strict=True)]

"""Hypotheses as a program hands them over, made into each system's list."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from pydantic_core import to_json

from repass.data.formats.jsonl import JsonLines
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.pooling import SYSTEM
from repass.data.ranking import best_texts
from repass.data.systems import in_order, mark_absent
from repass.decoders.base import AUDIO
from repass.errors import RepassError, log, some
from repass.passes.base import Systems
from repass.passes.chain import Input
from repass.passes.runtime import SOLE

T = TypeVar("T")

Hypothesis = str | tuple[str, float] | Mapping[str, Any]
Hypotheses = str | PathLike[str] | Iterable[Hypothesis]
Segment = Hypotheses | Mapping[str, Any]  # also a table by system, or a line of our JSON format

_HYPS = "hyps"
_NESTED = (str, tuple, list, dict)


def as_systems(segments: Iterable[Segment], inputs: Mapping[str, Input]) -> Systems:
    """The segments are parsed by the JSONL reader, so that a call gives the same as a file."""
    records = [_record(segment) for segment in segments]
    ids = tuple(str(record.pop("id", at)) for at, record in enumerate(records))
    lists = {}
    for system, wanted in inputs.items():
        own = [_for_system(record, system, inputs) for record in records]
        if wanted.reads == "audio":
            own = list(map(_recording, own))
        try:
            lines = [to_json(record, fallback=_plain).decode() for record in own]
        except ValueError as error:
            cause = str(error).rpartition(": ")[2]
            raise RepassError(f"a segment must be plain data, as JSON holds: {cause}.") from None
        listing = JsonLines().read(lines, "segment")
        nbest = (listing if system == SOLE else mark_absent(listing)).nbest
        nbest = nbest if nbest.ids == ids else replace(nbest, ids=ids)
        lists[system] = for_decoder(nbest) if wanted.reads == "text" else nbest
    return lists


def for_decoder(nbest: NBest) -> NBest:
    return replace(nbest, source=nbest.source or best_texts(nbest))


def by_system(nbest: NBest, inputs: Mapping[str, Input]) -> Systems:
    """Split one list by its rows' `system`. Decoders all get the whole list."""
    if SOLE in inputs or all(each.reads != "list" for each in inputs.values()):
        return dict.fromkeys(inputs, nbest)
    named = np.array([str(row.get(SYSTEM)) for row in nbest.details or [{}] * len(nbest.texts)])
    if unknown := sorted(set(named.tolist()) - inputs.keys()):
        raise _unknown(unknown, inputs)
    blank = NBest(nbest.ids, np.arange(len(nbest) + 1), [""] * len(nbest), form=nbest.form)
    lists = {}
    for system in inputs:
        if len(rows := np.flatnonzero(named == system)):
            own = in_order(Listing(nbest.take(rows)), nbest.ids, f"'{system}'").nbest
        else:
            own = _silent(system, mark_absent(Listing(blank, absent=blank.ids)).nbest)
        lists[system] = replace(own, source=nbest.source, context=nbest.context)
    return lists


def _silent(system: str, nothing: T) -> T:
    log.warning("There is nothing from '%s', so it abstains.", system)
    return nothing


def _record(segment: Segment) -> dict[str, Any]:
    if isinstance(segment, Mapping) and _HYPS in segment:
        record = {key: value for key, value in segment.items() if key not in ("ref", "ref_choices")}
        given = segment[_HYPS]
    else:
        record, given = {}, segment
    if isinstance(given, Mapping):
        return record | {_HYPS: {name: _rows(own, name) for name, own in given.items()}}
    return record | {_HYPS: _rows(given)}


def _rows(given: object, system: str = SOLE) -> list[dict[str, Any]]:
    if isinstance(given, str | PathLike):
        return [{"text": str(given)}]
    if not isinstance(given, Iterable) or isinstance(given, bytes | Mapping):
        cause = f"expected a text or a list of hypotheses, not {given!r:.40}."
        raise RepassError(f"{cause} For none, give an empty list.", system or None)
    return [_row(each) for each in given]


def _row(given: object) -> dict[str, Any]:
    if isinstance(given, str):
        return {"text": given}
    if isinstance(given, (tuple, list)) and len(given) == 2 and not isinstance(given[1], _NESTED):
        return {"text": given[0], "score": given[1]}
    if isinstance(given, (dict, Mapping)):  # the first is far quicker to test
        return dict(given)
    raise RepassError(
        f'a hypothesis is a text, (text, score) or {{"text": ..., "score": ...}}, not '
        f"{given!r:.60}. For several segments, use `batch`."
    )


def _for_system(record: dict[str, Any], system: str, inputs: Mapping[str, Input]) -> dict[str, Any]:
    given = record[_HYPS]
    if isinstance(given, dict) and system == SOLE:  # the systems may vary by segment
        return record | {_HYPS: [row | {SYSTEM: n} for n, own in given.items() for row in own]}
    if isinstance(given, list):
        if system == SOLE or not given or inputs[system].reads != "list":
            return record
        names = [str(row.get(SYSTEM)) for row in given]
        given = {n: [row for row in given if str(row.get(SYSTEM)) == n] for n in names}
    if unknown := sorted(map(str, given.keys() - inputs.keys())):
        raise _unknown(unknown, inputs)
    return record | {_HYPS: given[system] if system in given else _silent(system, [])}


def _recording(record: dict[str, Any]) -> dict[str, Any]:
    if len(rows := record[_HYPS]) != 1 or "text" not in rows[0]:
        raise RepassError("this bundle recognises speech. Give it the path of a recording.")
    return record | {AUDIO: rows[0]["text"], _HYPS: [{"text": ""}]}


def _plain(value: Any) -> Any:
    """NumPy's and torch's numbers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} is not")


def _unknown(names: Sequence[str], inputs: Mapping[str, Input]) -> RepassError:
    found = "some hypotheses name no system" if "None" in names else f"there is no {some(names)}"
    return RepassError(f"this bundle combines the systems {some(inputs, 20)}, and {found}.")

"""The lines of OpenFst's and Kaldi's text as columns, in one compiled pass over the bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel, lean_kernel
from repass.data.arrays import Floats, Ints

Bytes = NDArray[np.uint8]

KALDI, ACCEPTOR, TRANSDUCER = range(3)  # layouts
BLANK, KEY, COMPACT, ARC, FINAL, BAD = range(6)  # kinds of line; COMPACT is an acceptor's arc

_LF, _SPACE, _COMMA, _MINUS, _PLUS, _POINT, _ZERO, _BAR, _E, _I = b"\n ,-+.0_ei"
_LOWER = 32  # the bit that makes a letter small


@dataclass(frozen=True)
class Scanned:
    """A row for each line."""

    kinds: Ints
    sources: Ints
    targets: Ints
    frames: Ints
    codes: Ints  # a hash of the word
    spans: Ints  # where the word starts and ends; for a key or a bad line, the line
    costs: Floats  # the graph's, and the acoustic


def scan(data: bytes, layout: int) -> Scanned:
    data = data if data.endswith(b"\n") else data + b"\n"
    count = data.count(b"\n")
    ints, costs = np.zeros((7, count), np.int64), np.zeros((2, count))
    _scan(np.frombuffer(data, np.uint8), layout, ints, costs)
    kinds, sources, targets, frames, codes = ints[:5]
    return Scanned(kinds, sources, targets, frames, codes, ints[5:].T, costs)


@kernel
def _scan(data: Bytes, layout: int, ints: Ints, costs: Floats) -> None:
    starts, ends, at = np.full(6, 0), np.full(6, 0), 0
    for line in range(ints.shape[1]):
        first, fields = at, 0
        while data[at] != _LF:
            if data[at] <= _SPACE:
                at += 1
                continue
            starts[min(fields, 5)] = at
            while data[at] > _SPACE:
                at += 1
            ends[min(fields, 5)], fields = at, fields + 1
        ints[5, line], ints[6, line], at = first, at, at + 1
        if not fields:
            continue
        source, target = _state(data, starts[0], ends[0]), 0
        if fields == 1 and source >= 0:  # a final state, or an id that is a number
            opens = line == 0 or ints[0, line - 1] == BLANK
            source = -1 if layout == KALDI and opens else source
        if source < 0:
            ints[0, line] = KEY if fields <= 2 and (fields == 1 or data[first] > _ZERO + 9) else BAD
            continue
        kind, word, frames, last = FINAL, 0, 0, fields - 1
        if fields > 2:
            kind = COMPACT if layout == ACCEPTOR or (layout == KALDI and fields == 3) else ARC
            if layout == KALDI and fields == 4:
                compact = _weight(data, starts[3], ends[3], KALDI, costs, line) >= 0
                kind = COMPACT if compact else ARC
            word, target = 2 + (kind == ARC), _state(data, starts[1], ends[1])
            if kind == ARC and layout == KALDI:
                frames = _state(data, starts[2], ends[2])
                target, frames = -1 if frames < 0 else target, min(frames, 1)
        costs[0, line] = costs[1, line] = 0.0
        aligned = (
            _weight(data, starts[last], ends[last], layout, costs, line) if last == word + 1 else 0
        )
        if not word <= last <= word + 1 or target < 0 or aligned < -1:
            ints[0, line] = BAD
            continue
        code = 0
        for place in range(starts[word], ends[word]):
            code = (code ^ np.int64(data[place])) * 0x100000001B3  # type: ignore[assignment]
        ints[0, line], ints[1, line], ints[2, line] = kind, source, target
        ints[3, line], ints[4, line] = frames + max(aligned, 0), code
        ints[5, line], ints[6, line] = starts[word], ends[word]


@lean_kernel
def _state(data: Bytes, start: int, end: int) -> int:
    """-1 if it is no number of a state."""
    value = 0
    for at in range(start, end):
        if not _ZERO <= data[at] <= _ZERO + 9 or end - start > 12:
            return -1
        value = value * 10 + (np.int64(data[at]) - _ZERO)  # type: ignore[assignment]
    return value


@kernel
def _weight(data: Bytes, start: int, end: int, layout: int, costs: Floats, line: int) -> int:
    """The length of its alignment; -1 if it has no place for one; -2 if it is no weight."""
    costs[0, line], at = _number(data, start)
    if layout == KALDI:
        if at == start or data[at] != _COMMA:
            return -2
        start = at + 1
        costs[1, line], at = _number(data, start)
    if at == start or (at < end and (layout != KALDI or data[at] != _COMMA)):
        return -2
    bars = digits = 0
    for place in range(at + 1, end):
        bars += data[place] == _BAR
        digits += (data[place] >= _ZERO) & (data[place] <= _ZERO + 9)
    if at == end:
        return -1
    return bars + (digits > 0) if bars + digits == end - at - 1 else -2


@kernel
def _number(data: Bytes, start: int) -> tuple[float, int]:
    """A decimal or Infinity, and its end, which is `start` if there is none."""
    at = start + (data[start] == _MINUS or data[start] == _PLUS)
    sign = -1.0 if data[start] == _MINUS else 1.0
    if data[at] | _LOWER == _I:
        for letter in (105, 110, 102, 105, 110, 105, 116, 121):  # infinity
            if data[at] | _LOWER != letter:
                return sign * np.inf, at if letter == _I else start
            at += 1
        return sign * np.inf, at
    value, digits, point = 0.0, 0, -1
    while _ZERO <= data[at] <= _ZERO + 9 or (data[at] == _POINT and point < 0):
        if data[at] == _POINT:
            point = digits
        else:
            value, digits = value * 10 + (data[at] - _ZERO), digits + 1
        at += 1
    power = 0.0 if point < 0 else float(point - digits)
    if data[at] | _LOWER == _E:
        first = end = at + 1 + (data[at + 1] == _MINUS or data[at + 1] == _PLUS)
        while _ZERO <= data[end] <= _ZERO + 9:
            end += 1
        power += _state(data, first, end) * (-1 if data[at + 1] == _MINUS else 1)
        at, digits = end, digits if first < end <= first + 3 else 0
    value = value / 10.0**-power if power < 0 else value * 10.0**power
    return sign * value, at if digits else start

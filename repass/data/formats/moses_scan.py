"""One compiled pass over a large Moses list whose lines all have the first one's labels.

It gives up at anything unusual. The plain reader then reads the file, and words any message.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel
from repass.data.alignment import Links
from repass.data.arrays import Floats, Ids, Ints
from repass.data.labels import is_label

Bytes = NDArray[np.uint8]

_LF, _CR, _SPACE, _TAB, _BAR, _MINUS, _POINT, _ZERO, _EQUALS = b"\n\r \t|-.0="
_POWERS = np.array([float(10**power) for power in range(23)])  # all exact


@dataclass(frozen=True)
class Scanned:
    segments: Ints
    texts: list[str]
    words: Ints  # how many each text has
    values: Floats  # a row for each feature, and the last for the total
    links: Links | None


def scan(content: bytes, layout: list[str], links_field: int | None) -> Scanned | None:
    """`layout` is the tokens of the first line's features."""
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n")
    if not content.endswith(b"\n") or b"\r" in content or b"\0" in content:
        return None
    data = np.frombuffer(content, np.uint8)
    labels = [token.encode() if is_label(token) else b"" for token in layout]
    rows, width = _count_lines(data), labels.count(b"") + 1
    if rows * width > len(data):
        return None
    segments, words = np.empty(rows, np.int64), np.empty(rows, np.int64)
    values, offsets = np.empty((width, rows)), np.zeros(rows + 1, np.int64)
    texts, long = np.empty(len(data), np.uint8), np.empty(len(data), np.uint8)
    pairs = np.empty((len(data) // 4 + 1, 2), np.int32)
    spelt, sizes = np.frombuffer(b"".join(labels), np.uint8), np.array([*map(len, labels)], int)
    texts_end, long_end = _scan(
        data, spelt, sizes, links_field or 0, segments, words, values, texts, long, pairs, offsets
    )
    if texts_end < 0:
        return None
    try:
        lines = texts[: texts_end - 1].tobytes().decode().split("\n")
        if long_end:  # they are in the order of the file
            values.T[np.isnan(values.T)] = list(map(float, long[:long_end].tobytes().split()))
    except ValueError:
        return None
    values.flags.writeable = False
    links = Links(offsets, pairs[: offsets[-1]]) if links_field else None
    return Scanned(segments, lines, words, values, links)


@kernel
def _count_lines(data: Bytes) -> int:
    lines = 0
    for at in range(len(data)):
        lines += data[at] == _LF
    return lines


@kernel
def _scan(
    data: Bytes,
    labels: Bytes,
    sizes: Ints,
    links_field: int,
    segments: Ints,
    words: Ints,
    values: Floats,
    texts: Bytes,
    long: Bytes,
    pairs: Ids,
    offsets: Ints,
) -> tuple[int, int]:
    """Fill the arrays, and say how much of `texts` and `long` is used; or give -1.

    A size of 0 stands for a number. One that two exact floats cannot give is left as NaN, and
    its digits go to `long`. Every loop stops at a line end, and the data ends in one.
    """
    at = texts_end = long_end = links = int(np.int64(0))  # a literal would compile callees twice
    for row in range(len(segments)):
        start = at = _skip(data, at)
        segments[row], at = _digits(data, at)
        digits, at = at - start, _skip(data, at)
        if digits == 0 or digits > 11 or not _is_bar(data, at):
            return -1, -1

        at, kept, count, between = _skip(data, at + 3), texts_end, 0, True
        while data[at] != _BAR or not _is_bar(data, at):
            byte = data[at]
            if byte == _LF:
                return -1, -1
            texts[texts_end] = byte
            at, texts_end = at + 1, texts_end + 1
            blank = (byte == _SPACE) | ((byte >= _TAB) & (byte <= _CR))
            count += between > blank
            between = blank
            if byte != _SPACE and byte != _TAB:
                kept = texts_end
        texts[kept] = _LF
        texts_end, words[row], at = kept + 1, count, at + 3

        label = column = 0
        for token in range(len(sizes) + 1):
            at = _skip(data, at)
            if token == len(sizes):  # the total
                if not _is_bar(data, at):
                    return -1, -1
                at = _skip(data, at + 3)
            if token < len(sizes) and sizes[token]:
                for _ in range(sizes[token]):
                    if data[at] != labels[label]:
                        return -1, -1
                    at, label = at + 1, label + 1
                if not _ends_token(data[at]):
                    return -1, -1
                continue
            value, end = _number(data, at)
            if np.isnan(value):
                while not _ends_token(data[at]):
                    if data[at] <= _SPACE or data[at] == ord("_"):  # which `float` would allow
                        return -1, -1
                    long[long_end] = data[at]
                    at, long_end = at + 1, long_end + 1
                if at == end:
                    return -1, -1
                long[long_end], long_end, end = _SPACE, long_end + 1, at
            values[column, row] = value
            at, column = end, column + 1

        at, field = _skip(data, at), 3
        while data[at] != _LF:
            if not _is_bar(data, at):
                return -1, -1
            field += 1
            if field == links_field:
                at, links = _links(data, at + 3, pairs, links)
            else:
                suspect = links_field == 0 and field < 6
                at = _pass_over(data, at + 3, suspect)
            if at < 0:
                return -1, -1
        if field < links_field:
            return -1, -1
        offsets[row + 1], at = links, at + 1
    return texts_end, long_end


@kernel
def _skip(data: Bytes, at: int) -> int:
    while data[at] == _SPACE or data[at] == _TAB:
        at += 1
    return at


@kernel
def _is_bar(data: Bytes, at: int) -> bool:
    found: bool = data[at] == _BAR and data[at + 1] == _BAR and data[at + 2] == _BAR
    return found


@kernel
def _ends_token(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _LF) | (byte == _BAR) | (byte == _TAB)


@kernel
def _digits(data: Bytes, at: int) -> tuple[int, int]:
    """The value of a run of digits, which overflows if there are too many, and the run's end."""
    value = 0
    while _ZERO <= data[at] <= _ZERO + 9:
        value, at = value * 10 + (np.int64(data[at]) - _ZERO), at + 1  # type: ignore[assignment]
    return value, at


@kernel
def _number(data: Bytes, start: int) -> tuple[float, int]:
    """A decimal of up to 15 digits, and its end; or NaN and its start."""
    first = start + (data[start] == _MINUS)
    whole, at = _digits(data, first)
    digits, places = at - first, 0
    if data[at] == _POINT:
        fraction, end = _digits(data, at + 1)
        places, at = end - at - 1, end
        if digits + places <= 15:
            whole = whole * int(_POWERS[places]) + fraction
    if not (0 < digits + places <= 15 and _ends_token(data[at])):
        return np.nan, start
    sign = -1.0 if first > start else 1.0
    return sign * whole / _POWERS[places], at


@kernel
def _links(data: Bytes, at: int, pairs: Ids, count: int) -> tuple[int, int]:
    """Where the field ends or -1, and the number of pairs so far."""
    at = _skip(data, at)
    while data[at] != _LF and data[at] != _BAR:
        source, middle = _digits(data, at)
        if not (0 < middle - at <= 6 and data[middle] == _MINUS):
            return -1, count
        target, at = _digits(data, middle + 1)
        if not 1 < at - middle <= 7:
            return -1, count
        pairs[count, 0], pairs[count, 1] = source, target
        count, at = count + 1, _skip(data, at)
    return at, count


@kernel
def _pass_over(data: Bytes, at: int, suspect: bool) -> int:
    """Where the field ends; or -1 if it is suspect, and may be an alignment after all."""
    dashes = equals = False
    while data[at] != _LF and not _is_bar(data, at):
        dashes |= data[at] == _MINUS
        equals |= data[at] == _EQUALS
        at += 1
    return -1 if suspect and dashes and not equals else at

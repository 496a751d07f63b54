"""Kernels that parse and print the n-gram lines of an ARPA file."""

import numpy as np

from repass.compiled import lean_kernel
from repass.data.arrays import Ints, Singles
from repass.data.tokens import Bytes
from repass.models.ngram.trie import HUGE, NEVER, Trie
from repass.models.ngram.vocabulary import Vocabulary

FINE, BAD_FIELDS, BAD_NUMBER, POSITIVE = range(4)
NUMBER_WIDTH = 24  # no printed number is longer

_TAB, _LF, _CR, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n\r +-.09e"
_LOWER = 32  # the bit that makes a letter lower case
_INFINITY = np.frombuffer(b"infinity", np.uint8)
_POWERS = 10.0 ** np.arange(309)
_TEN = np.uint64(10)


@lean_kernel
def _parse_number(data: Bytes, start: int, end: int) -> float:
    """A decimal number; `NEVER` for minus infinity or its stand-ins; NaN for anything else."""
    negative = data[start] == _MINUS
    at = start + 1 if negative or data[start] == _PLUS else start
    value, digits, exponent, fraction = 0.0, 0, 0, 0
    while at < end:
        if _ZERO <= data[at] <= _NINE:
            value = value * 10 + (data[at] - _ZERO)
            digits += 1
            exponent -= fraction
        elif data[at] == _POINT and not fraction:
            fraction = 1
        else:
            break
        at += 1
    if not digits:
        if not negative or (end - start != 4 and end - start != 9):
            return np.nan
        for letter in range(end - start - 1):
            if data[start + 1 + letter] | _LOWER != _INFINITY[letter]:
                return np.nan
        return NEVER
    if at < end:
        if data[at] | _LOWER != _E or at + 1 == end:
            return np.nan
        sign, power = -1 if data[at + 1] == _MINUS else 1, 0
        at += 2 if sign < 0 or data[at + 1] == _PLUS else 1
        if at == end:
            return np.nan
        for place in range(at, end):
            if not _ZERO <= data[place] <= _NINE:
                return np.nan
            power = min(power * 10 + (data[place] - _ZERO), 1000)
        exponent += sign * power
    scale = float(_POWERS[min(abs(exponent), len(_POWERS) - 1)])
    value = value / scale if exponent < 0 else value * scale
    if value > HUGE:
        return NEVER if negative else np.nan
    return -value if negative else value


@lean_kernel
def parse_lines(
    data: Bytes, order: int, starts: Ints, ends: Ints, values: Singles, lines: Ints
) -> tuple[int, int]:
    """Parse lines that each end in LF, skipping blank ones; return the rows read and a status.

    Row r gets `order` word spans, its probability and back-off in `values[r]`, and its line,
    counted from 0, in `lines[r]`. Parsing stops at a bad row, whose line is recorded too.
    """
    row = field = line = start = 0
    for end in range(len(data)):
        byte = data[end]
        if byte > _SPACE or not (byte == _SPACE or byte == _TAB or byte == _LF or byte == _CR):  # noqa: SIM109
            continue
        if end > start:
            lines[row] = line
            if field > order + 1:
                return row, BAD_FIELDS
            if 1 <= field <= order:
                starts[row * order + field - 1], ends[row * order + field - 1] = start, end
            else:
                number = _parse_number(data, start, end)
                if np.isnan(number):
                    return row, BAD_NUMBER
                if field == 0 and number > 0:
                    return row, POSITIVE
                values[row, min(field, 1)] = number
            field += 1
        start = end + 1
        if byte == _LF:
            if 0 < field <= order:
                return row, BAD_FIELDS
            row += min(field, 1)
            field = 0
            line += 1
    return row, FINE


@lean_kernel
def _print_number(number: float, out: Bytes, at: int) -> int:
    """Print with just the decimals that give the same single-precision number back."""
    size, decimals = abs(np.float64(number)), 6
    while (
        decimals < 17 and np.float32(np.rint(size * _POWERS[decimals]) / _POWERS[decimals]) != size
    ):
        decimals += 1
    digits = np.uint64(np.rint(size * _POWERS[decimals]))
    out[at] = _MINUS
    at += int(number < 0 and digits > 0)
    point = at + 1
    while digits >= _POWERS[point - at + decimals]:
        point += 1
    end = point + 1 + decimals
    for place in range(end - 1, at - 1, -1):
        if place != point:
            out[np.uint64(place)] = np.uint64(_ZERO) + digits % _TEN
            digits //= _TEN
    out[point] = _POINT
    while out[end - 1] == _ZERO:
        end -= 1
    return point if end == point + 1 else end


@lean_kernel
def print_lines(
    vocabulary: Vocabulary, trie: Trie, path: Ints, stop: int, room: int, out: Bytes
) -> int:
    """Print the lines of nodes before `stop`, while `out` has `room` for one; return the length.

    `path` holds the next node last, and before it a node of each lower order that is not beyond
    its ancestor. It is moved on.
    """
    letters, bounds, _ = vocabulary
    at, node = 0, path[-1]
    while node < stop and at + room <= len(out):
        for column in range(len(path) - 2, -1, -1):
            while trie.children[path[column] + 1] <= path[column + 1]:
                path[column] += 1
        at = _print_number(trie.log_probs[node], out, at)
        for column in range(len(path)):
            out[at] = _SPACE if column else _TAB
            at += 1
            word = trie.words[path[column]]
            letter, end = bounds[word], bounds[word + 1]
            while letter < end:
                out[np.uint64(at)] = letters[np.uint64(letter)]
                at, letter = at + 1, letter + 1
        if node < len(trie.backoffs):
            out[at] = _TAB
            at = _print_number(trie.backoffs[node], out, at + 1)
        out[at] = _LF
        at, node = at + 1, node + 1
        path[-1] = node
    return at

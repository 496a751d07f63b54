"""Moses' lattice input, PLF: on each line, a tuple of nodes that are tuples of arcs."""

import re
from collections.abc import Sequence

import numpy as np

from repass.data.files import PathLike
from repass.data.formats.shared.lattices import PATHS, Arcs, first_factor, listed, reading
from repass.data.formats.shared.numbers import Scale, natural_logs, parse_column, scale_note
from repass.data.formats.shared.part import Cuts, Part, most, with_numbers
from repass.data.lattice.graph import Lattice
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, excerpt

_OPENING = re.compile(r"""(?:\s*+\(){3}\s*+['"]""")
# An arc's quoted word and its numbers, a bracket, or anything else that is no separator.
_TOKEN = re.compile(r"""\(\s*+('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*+,([^()]*+)\)|([^\s,])""")

Arc = tuple[int, int, str, list[str]]  # its nodes, word and scores


class Plf:
    """Moses' and cdec's input lattices.

    The scores are taken for probabilities, unless one is negative or all are 0.

    Args:
        scores: What the file's scores are; by default, guessed.
        nbest: How many best paths are listed.
    """

    def __init__(self, *, scores: Scale | None = None, nbest: int = PATHS) -> None:
        self._scale, self._count = scores, nbest

    def recognizes(self, lines: Sequence[str]) -> bool:
        if not any(map(_OPENING.match, lines)):
            return False
        return most(lines, lambda line: line.lstrip().startswith("("))

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts()

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        part = Part.of(lines)
        parsed = [(number, *_parse(line, path, number)) for number, line in with_numbers(lines)]
        rows = [(number, arc[3]) for number, _, arcs in parsed for arc in arcs]
        width = len(rows[0][1]) if rows else 1
        for number, _ in (row for row in rows if len(row[1]) != width):
            raise RepassError(
                f"an arc does not have {width} scores, as the first has.", path, number
            )
        numbers = [number for number, own in rows for _ in own]
        values = parse_column([text for _, own in rows for text in own], path, numbers, "the score")
        guess: Scale = "log" if (values < 0).any() or not values.any() else "probability"
        scale = part.choose("their scores", self._scale or guess)
        table = natural_logs(values, scale, path).reshape(-1, width)
        names = [*(f"F_{at}" for at in range(width) if width > 1), SCORE]
        scores = iter(np.column_stack([table, table.sum(axis=1)])[:, -len(names) :].tolist())
        lattices: dict[str, Lattice] = {}
        for name, (number, nodes, arcs) in zip(part.positions(len(lines)), parsed, strict=True):
            own = Arcs(names)
            for source, target, word, _ in arcs:
                own.add(source, target, word, next(scores))
            with reading(name, lattices, path, number):
                lattices[name] = own.lattice(0, nodes)
        return listed(lattices, self._count, path, scale_note(scale))


def _parse(line: str, path: PathLike, number: int) -> tuple[int, list[Arc]]:
    """The end node, and the arcs. An arc with one number leads to the next node."""
    depth, node, arcs, closed = 0, 0, list[Arc](), False
    for quoted, numbers, other in _TOKEN.findall(line):
        fields = numbers.replace(",", " ").split()
        step = fields.pop() if len(fields) > 1 else "1"
        if quoted and depth == 2 and fields and step.isdecimal() and len(step) < 10:
            word = re.sub(r"\\(.)", r"\1", quoted[1:-1]) if "\\" in quoted else quoted[1:-1]
            arcs.append((node, node + int(step), first_factor(word), fields))
        elif other == "(" and depth < 2 and not closed:
            depth += 1
        elif other == ")" and depth:
            depth, node, closed = depth - 1, node + (depth == 2), depth == 1
        else:
            cause = f"{excerpt(other or f'({quoted},{numbers})')} is out of place in PLF."
            raise RepassError(f"{cause} An arc is ('word', score, nodes ahead).", path, number)
    if depth or any(arc[1] > node for arc in arcs):
        cause = "a bracket is not closed" if depth else "an arc leads past the last node"
        raise RepassError(f"{cause}. Is the line cut off?", path, number)
    return node, arcs

"""Moses' search graphs, from `-output-search-graph` or `-output-search-graph-extended`."""

import re
from collections.abc import Sequence
from itertools import groupby

from repass.data.files import PathLike
from repass.data.formats.shared.lattices import PATHS, Arcs, first_factor, listed, reading
from repass.data.formats.shared.numbers import NUMBER
from repass.data.formats.shared.part import Cuts, most, numbered
from repass.data.lattice.graph import Lattice
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, excerpt

_START = re.compile(r"\d+ hyp=0 stack=0(?: .*)?")
_LINE = re.compile(
    r"\d+ hyp=(?P<hyp>\d{1,12}) stack=\d+ back=(?P<back>\d{1,12}) score=\S+"
    rf" transition=(?P<score>{NUMBER})(?: recombined=(?P<winner>\d{{1,12}}))?"
    r" forward=(?P<forward>-?\d+) fscore=\S+ covered=(?P<first>\d{1,9})-(?P<last>\d{1,9})"
    r'(?: scores="core=\((?P<features>[^)]*)\).*?")? out=(?P<out>.*?)'
    r"(?: , pC=.*)?"  # the phrase's own scores, which early versions wrote
)
_END = -1


class MosesGraph:
    """Moses' phrase-based search graphs.

    The extended graph's dense features become `F_0`, `F_1`, ..., in the decoder's order.

    Args:
        nbest: How many best paths are listed.
    """

    has_moses_escapes = True

    def __init__(self, *, nbest: int = PATHS) -> None:
        self._count = nbest

    def recognizes(self, lines: Sequence[str]) -> bool:
        return most(lines, re.compile(r"\d+ hyp=\d+ stack=\d").match)

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts(lambda earlier, line, _: _id(earlier) != _id(line), named=True)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        lattices: dict[str, Lattice] = {}
        rows = [*zip(*numbered(lines, path), strict=True)]
        sample = next(filter(None, (_LINE.fullmatch(line) for _, line in rows)), None)
        width = sample["features"].count(",") + 1 if sample and sample["features"] else 0
        names = [*(f"F_{at}" for at in range(width)), SCORE]
        # The first word of a longer source phrase shows how many factors a source word has.
        phrases = (_LINE.fullmatch(line) for _, line in rows if sample and sample["features"])
        longer = next((own for own in phrases if own and own["first"] != own["last"]), None)
        factors = longer["out"].partition(" ")[0].count("|") + 1 if longer else 1
        for name, group in groupby(rows, lambda row: _id(row[1])):
            arcs, own = Arcs(names), [*group]
            for number, line in own:
                if not (_START.fullmatch(line) or _add(arcs, line.rstrip(), factors)):
                    cause = f"{excerpt(line)} is no hypothesis of a phrase-based search graph,"
                    raise RepassError(f"{cause} as those above. Is it cut off?", path, number)
            with reading(name, lattices, path, own[0][0]):
                if {arc[1] for arc in arcs.rows} - {arc[0] for arc in arcs.rows} - {_END}:
                    raise RepassError("a hypothesis is neither complete nor continued")
                lattices[name] = arcs.lattice(0, _END)
        return listed(lattices, self._count, path, "score: the decoder's total")


def _id(line: str) -> str:
    return line.partition(" ")[0]


def _add(arcs: Arcs, line: str, factors: int) -> bool:
    """A hypothesis that lost in recombination is an arc to the winner."""
    if not (found := _LINE.fullmatch(line)):
        return False
    try:
        texts = [*(found["features"].split(",") if found["features"] else ()), found["score"]]
        scores = [*map(float, texts)]
    except ValueError:
        return False
    words = found["out"].split()
    if found["features"] is not None:  # then it is "source words|target words"
        words = found["out"].strip()[1:-1].split()[int(found["last"]) - int(found["first"]) :]
        words = " ".join(words).split("|", factors)[-1].split()
    node = int(found["winner"] or found["hyp"])
    arcs.add(int(found["back"]), node, " ".join(map(first_factor, words)), scores)
    if found["forward"] == "-1" and not found["winner"]:
        arcs.add(node, _END, "", [0.0] * len(scores))
    return len(scores) == len(arcs.names)

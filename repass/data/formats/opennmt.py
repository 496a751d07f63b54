"""OpenNMT-py and Eole: `text [||| alignment]<TAB>score[<TAB>estimate]`, with no ids."""

from collections.abc import Sequence

from repass.data.alignment import PHARAOH
from repass.data.files import PathLike
from repass.data.formats.shared.blocks import block_cuts, in_blocks, unscored
from repass.data.formats.shared.lines import most, numbered
from repass.data.formats.shared.numbers import Scale, is_number, parse_column
from repass.data.formats.shared.part import Cuts
from repass.data.formats.shared.pipes import BAR
from repass.data.formats.shared.segments import Hypothesis, with_fitting_links, without_escapes
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError

_COLUMNS = (SCORE, "estimate")


def ends_in_scores(line: str) -> bool:
    """Text, then one or two numbers after tabs, the first of them not a whole one."""
    text, *scores = line.rstrip("\t ").split("\t")
    numbers = len(scores) in (1, 2) and all(map(is_number, scores))
    return numbers and not scores[0].strip().isdigit() and not is_number(text)


def score_field(line: str) -> str:
    return line.partition("\t")[2].partition("\t")[0]


def scored_lines(lines: Sequence[str], path: PathLike) -> list[Hypothesis]:
    """No CSV parser is used, as quotes and the word `null` are text."""
    numbers, filled = numbered(lines, path)
    fields = [line.rstrip("\t ").split("\t") for line in filled]
    width = 3 if most(fields, lambda row: len(row) == 3) else 2
    for row, number in zip(fields, numbers, strict=True):
        if len(row) != width:
            cause = f"{len(row)} fields between tabs, where a text and its scores make {width}."
            raise RepassError(f"{cause} Is the file cut off?", path, number)
    columns = [
        parse_column([row[at] for row in fields], path, numbers, "the score").tolist()
        for at in range(1, width)
    ]
    return [
        Hypothesis(row[0].strip(" "), dict(zip(_COLUMNS, scores, strict=False)), number)
        for row, number, *scores in zip(fields, numbers, *columns, strict=True)
    ]


class OpenNmt:
    def __init__(self, *, n: int | None = None, scores: Scale = "log") -> None:
        self._n, self._scale = n, scores

    def recognises(self, lines: Sequence[str]) -> bool:
        return most(lines, ends_in_scores)

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        return block_cuts(self._n, self._scale, score_field)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        scored = most([line for line in lines if line.strip()], lambda line: "\t" in line)
        rows = scored_lines(lines, path) if scored else unscored(lines, self._n, path)
        if most(rows, lambda row: BAR in row.text):
            for row in rows:
                text, _, links = row.text.partition(BAR)
                row.text = text.strip(" ")
                row.links = links.partition(BAR)[0]  # attention weights may follow
                if not PHARAOH.fullmatch(row.links):
                    cause = f"what follows {BAR} is not an alignment such as '0-0 1-2'."
                    raise RepassError(f"{cause} Is this OpenNMT's output?", path, row.line)
        listing = in_blocks(rows, self._n, path, "opennmt", self._scale)
        return without_escapes(with_fitting_links(listing))

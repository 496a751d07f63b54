"""CTranslate2's `translate_file`: `score ||| tokens`, the same number of lines for each input."""

from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.blocks import block_cuts, in_blocks, unscored
from repass.data.formats.shared.numbers import Scale, is_number, parse_column
from repass.data.formats.shared.part import Cuts, Part, most, numbered
from repass.data.formats.shared.pipes import BAR, check_fields
from repass.data.formats.shared.segments import Hypothesis
from repass.data.listing import Listing
from repass.data.nbest import SCORE


class CTranslate2:
    has_moses_escapes = True

    def __init__(self, *, nbest: int | None = None, scores: Scale = "log") -> None:
        self._nbest, self._scale = nbest, scores

    def recognizes(self, lines: Sequence[str]) -> bool:
        """A blank input is scored 0, but whole numbers alone would be ids."""
        scores = [line.partition(BAR)[0].strip() for line in lines if line.count(BAR) == 1]
        fractions = [score for score in scores if is_number(score) and not score.isdigit()]
        return bool(fractions) and (len(fractions) + scores.count("0")) * 2 > len(lines)

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        return block_cuts(self._nbest, self._scale, lambda line: line.partition(BAR)[0])

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        if most([line for line in lines if line.strip()], lambda line: BAR in line):
            numbers, filled = numbered(lines, path)
            fields = [line.split(BAR, 1) for line in filled]
            check_fields(fields, "score ||| text", path, numbers)
            scores = parse_column([row[0] for row in fields], path, numbers, "the score").tolist()
            rows = [
                Hypothesis(row[1].strip(" \t"), {SCORE: score}, number)
                for row, score, number in zip(fields, scores, numbers, strict=True)
            ]
        else:
            rows = unscored(lines, self._nbest, path)
        return in_blocks(Part.of(lines), rows, self._nbest, path, "ctranslate2", self._scale)

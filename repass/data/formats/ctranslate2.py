"""CTranslate2's `translate_file`: `score ||| tokens`, the same number of lines for each input."""

from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.blocks import Blocks, unscored
from repass.data.formats.shared.numbers import is_number
from repass.data.formats.shared.part import most
from repass.data.formats.shared.pipes import BAR, Fields
from repass.data.formats.shared.segments import Hypothesis
from repass.data.listing import Listing
from repass.data.nbest import SCORE


class CTranslate2(Blocks):
    """What CTranslate2's `translate_file` writes."""

    name = "ctranslate2"
    has_moses_escapes = True

    def recognizes(self, lines: Sequence[str]) -> bool:
        """A blank input is scored 0, but whole numbers alone would be ids."""
        scores = [line.partition(BAR)[0].strip() for line in lines if line.count(BAR) == 1]
        fractions = [score for score in scores if is_number(score) and not score.isdigit()]
        return bool(fractions) and (len(fractions) + scores.count("0")) * 2 > len(lines)

    def score_field(self, line: str) -> str:
        return line.partition(BAR)[0]

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        if not most([line for line in lines if line.strip()], lambda line: BAR in line):
            return self.listing(lines, unscored(lines, self._nbest, path), path)
        fields = Fields(lines, path, splits=1)
        fields.require("score ||| text")
        scores = fields.scores(0, "the score").tolist()
        rows = [
            Hypothesis(text.strip(" \t"), {SCORE: score}, number)
            for text, score, number in zip(fields.column(1), scores, fields.numbers, strict=True)
        ]
        return self.listing(lines, rows, path)

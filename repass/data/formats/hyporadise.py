"""HyPoradise: records of `{"input": [hypotheses], "output": reference}`, some with scores."""

from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.documents import Node, is_json_with, records
from repass.data.formats.shared.segments import Hypothesis, Segment, add_segment, build, rescaled
from repass.data.listing import Listing
from repass.data.nbest import SCORE

_EMPTY = "<UNK>"
_NOT_CONTEXT = ("output", "input1", "input2", "instruction")  # the last three are prompts


class HyPoradise:
    """HyPoradise's JSON."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "input")

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments: dict[str, Segment] = {}
        for position, record in enumerate(records(lines, path)):
            name = record["id"].name() if "id" in record else str(position)
            add_segment(segments, name, _segment(record), path, record.line)
        listing = build(segments, path, f"texts: {_EMPTY} alone is an empty one")
        return rescaled(listing, "log", path)


def _segment(record: Node) -> Segment:
    rows = [Hypothesis(_text(node), line=record.line) for node in record["input"].items()]
    keys = [key for key in (SCORE, "am_score") if key in record]
    for key in keys:
        scores = record[key].items()
        if len(scores) != len(rows):
            raise record[key].fault(f"has {len(scores)} numbers, for {len(rows)} hypotheses")
        for row, score in zip(rows, scores, strict=True):
            row.scores[SCORE if key == keys[0] else key] = score.number()
    references = [_text(record["output"])] if "output" in record else []
    return Segment(rows, references, context=record.scalars(*_NOT_CONTEXT))


def _text(node: Node) -> str:
    return "" if node.text() == _EMPTY else node.text()

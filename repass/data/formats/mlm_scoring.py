"""mlm-scoring's JSON: `{"utt": {"ref": "...", "hyp_1": {"score": -10.1, "text": "..."}}}`."""

import re
from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.documents import Node, is_json_with, records
from repass.data.formats.shared.segments import Hypothesis, Segment, add_segment, build, rescaled
from repass.data.listing import Listing
from repass.errors import RepassError

_RANK = re.compile(r"hyp_([0-9]{1,9})")


class MlmScoring:
    """mlm-scoring's JSON."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "hyp_[0-9]+")

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments: dict[str, Segment] = {}
        for document in records(lines, path):
            for name, record in document.fields().items():
                add_segment(segments, name, _segment(record), path, record.line)
        return rescaled(build(segments, path, "order: by the number in hyp_N"), "log", path)


def _segment(record: Node) -> Segment:
    fields = record.fields()
    ranked = sorted((int(found[1]), key) for key in fields if (found := _RANK.fullmatch(key)))
    return Segment(
        [_hypothesis(fields[key]) for _, key in ranked],
        references=[record["ref"].text()] if "ref" in record else [],
        context=record.scalars(),
    )


def _hypothesis(node: Node) -> Hypothesis:
    if type(node.value) in (int, float):
        cause = f"{node.place} is a score with no text, and the texts are needed too."
        advice = 'Write each hypothesis as {"score": -1.5, "text": "a b"}.'
        raise RepassError(f"{cause} {advice}", node.path, node.line)
    if isinstance(node.value, str):
        return Hypothesis(node.text())
    scores = {
        key: value.number()
        for key, value in node.fields().items()
        if key == "score" or type(value.value) in (int, float)
    }
    return Hypothesis(node["text"].text(), scores, node.line)

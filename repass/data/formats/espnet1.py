"""ESPnet1's `data.json`: under `utts`, each utterance's `output` lists `rec_text` and `score`."""

from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.documents import Node, is_json_with, records
from repass.data.formats.shared.segments import Hypothesis, Segment, add_segment, build, rescaled
from repass.data.listing import Listing
from repass.data.nbest import SCORE


class Espnet1:
    """ESPnet1's `data.json`."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "utts")

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments: dict[str, Segment] = {}
        for document in records(lines, path):
            for name, record in document["utts"].fields().items():
                outputs = record["output"].items()
                segment = Segment(
                    [_hypothesis(output) for output in outputs],
                    references=[o["text"].text() for o in outputs[:1] if "text" in o],
                    context={"speaker": record["utt2spk"].name()} if "utt2spk" in record else {},
                )
                add_segment(segments, name, segment, path, record.line)
        return rescaled(
            build(segments, path, "texts: <eos> removed, and ▁ made a space"), "log", path
        )


def _hypothesis(output: Node) -> Hypothesis:
    """`rec_text` is the tokens joined with nothing between them."""
    text = output["rec_text"].text().replace("<eos>", "").replace("▁", " ").strip(" ")
    return Hypothesis(text, {SCORE: output["score"].number()}, output.line)

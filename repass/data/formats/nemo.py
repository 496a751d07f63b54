"""NeMo: beams as `text<TAB>score` with no ids, and manifests with a JSON object on each line."""

import re
from collections.abc import Sequence
from pathlib import Path

from repass.data.files import PathLike
from repass.data.formats.shared.blocks import Blocks, ends_in_scores, scored_lines
from repass.data.formats.shared.documents import is_json_with, records
from repass.data.formats.shared.part import Cuts, most
from repass.data.formats.shared.segments import Hypothesis, Segment, build
from repass.data.listing import Listing
from repass.errors import RepassError

_WIDTH = re.compile(r"(?<![a-z])width([0-9]{1,6})(?![0-9])")  # as in preds_out_width128_alpha1.0


class Nemo(Blocks):
    """NeMo's beams, or a manifest with `pred_text`."""

    name = "nemo"

    def recognizes(self, lines: Sequence[str]) -> bool:
        """OpenNMT's layout is the same, and is read alike; but translations end in a mark."""

        def fits(line: str) -> bool:
            text, *scores = line.split("\t")
            written = "|||" in text or text.rstrip()[-1:] in tuple('.?!。"')
            return len(scores) == 1 and ends_in_scores(line) and not written

        return is_json_with(lines, "audio_filepath") or most(lines, fits)

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        return None if _is_manifest(lines) else super().cuts(lines, path)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        if _is_manifest(lines):
            return _manifest(lines, path, "pred_text")
        return self.listing(lines, scored_lines(lines, path), path)

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        if not _is_manifest(lines):
            raise RepassError("these are hypotheses with scores. Give a file of references.", path)
        return _manifest(lines, path, "text")

    def depth(self, path: PathLike) -> int | None:
        named = _WIDTH.search(Path(path).name)
        return int(named[1]) if named and self._nbest is None else self._nbest


def _is_manifest(lines: Sequence[str]) -> bool:
    return is_json_with([line for line in lines if line.strip()][:3])


def _manifest(lines: Sequence[str], path: PathLike, key: str) -> Listing:
    segments = {}
    for position, record in enumerate(records(lines, path)):
        if key == "pred_text" and key not in record.fields():
            cause = 'this manifest has no "pred_text". To use its "text", give it as references.'
            raise RepassError(cause, path, record.line)
        segments[str(position)] = Segment(
            [Hypothesis(record[key].text(), line=record.line)],
            references=[record["text"].text()] if "text" in record else [],
            context={"audio_filepath": record["audio_filepath"].text()},
        )
    return build(segments, path, f'texts: the manifest\'s "{key}"')

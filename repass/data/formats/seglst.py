"""SegLST, of MeetEval and CHiME: a JSON array of segments, each with `session_id` and `words`."""

from collections.abc import Sequence
from dataclasses import replace

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Piece, by_recording
from repass.data.formats.shared.services import Keys, Service

_KEYS = Keys(text=("words",), start=("start_time",), end=("end_time",), words=())


class SegLst(Service):
    keyed = True

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "session_id", "words") and not is_json_with(lines, "text")

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        named = (replace(_KEYS.piece(d), recording=d["session_id"].name()) for d in documents)
        return by_recording(named)

"""SegLST, of MeetEval and CHiME: a JSON array of segments, each with `session_id` and `words`."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Piece, by_recording
from repass.data.formats.shared.services import Keys, Service
from repass.data.formats.shared.timing import Word
from repass.data.listing import Listing
from repass.data.speaker_turns import Turn, phrases, recordings_in
from repass.data.streaming.regrouping import stacked

_KEYS = Keys(text=("words",), start=("start_time",), end=("end_time",), words=())


class SegLst(Service):
    """MeetEval's and CHiME's segments."""

    keyed = True

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "session_id", "words") and not is_json_with(lines, "text")

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        named = (replace(_KEYS.piece(d), recording=d["session_id"].name()) for d in documents)
        return by_recording(named)

    def write_shards(self, listings: Iterable[Listing]) -> Iterable[str]:
        return self.write(stacked([*listings]))

    def write(self, listing: Listing) -> Iterable[str]:
        """A segment for each sentence or phrase. Silence has one too, so that it is not lost."""
        records = [
            json.dumps({"session_id": name, **_segment(phrase)}, ensure_ascii=False)
            for name, turns in recordings_in(listing.nbest).items()
            for phrase in phrases(turns) or [Turn(None, None, [Word("", 0.0, 0.0)])]
        ]
        return ["[", ",\n".join(records), "]"]


def _segment(phrase: Turn) -> dict[str, object]:
    """MeetEval needs a speaker for every segment."""
    record: dict[str, object] = {"speaker": phrase.speaker or phrase.label or "unknown"}
    if phrase.channel is not None:
        record["channel"] = phrase.channel
    if phrase.words[0].timed:
        start, end = phrase.words[0].start, max(word.end for word in phrase.words)
        record |= {"start_time": round(start, 3), "end_time": round(end, 3)}
    return record | {"words": phrase.text}

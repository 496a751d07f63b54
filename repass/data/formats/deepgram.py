"""Deepgram: `results.channels[].alternatives[]`, or a stream of results with one `channel` each."""

from collections.abc import Sequence
from dataclasses import replace

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Piece
from repass.data.formats.shared.services import Keys, Service
from repass.errors import RepassError, excerpt

_KEYS = Keys(text=("transcript", "punctuated_word", "word"))
_LIVE = replace(_KEYS, duration=("duration",), channel=())


class Deepgram(Service):
    """Deepgram's response or stream."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        whole = is_json_with(lines, "results", "channels", "(?:alternatives|request_id)")
        return whole or is_json_with(lines, "(?:channel_index|err_code)")

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        """Of a stream only the final results count."""
        if not (live := [each for each in documents if "channel_index" in each]):
            return super().of_documents(documents)
        return [[_live(each) for each in live if each.value.get("is_final", True)]]

    def pieces(self, document: Node) -> list[Piece]:
        if error := document.label("err_msg", "err_code"):
            cause = f"Deepgram reports an error ({excerpt(error, 200)}), so this is no transcript."
            raise RepassError(f"{cause} Transcribe the audio again.", document.path, document.line)
        channels = document["results"]["channels"].items()
        pieces = [*map(_KEYS.piece, document["results"].items("utterances"))] or [
            Piece([*map(_KEYS.said, channel.items("alternatives"))], channel=str(number))
            for number, channel in enumerate(channels)
        ]
        return pieces if len(channels) > 1 else [replace(p, channel=None) for p in pieces]


def _live(result: Node) -> Piece:
    piece = _LIVE.piece(result, [*map(_KEYS.said, result["channel"].items("alternatives"))])
    index = [each.name() for each in result["channel_index"].items()]  # its number, and how many
    return replace(piece, channel=index[0] if index[1:] not in ([], ["1"]) else None)

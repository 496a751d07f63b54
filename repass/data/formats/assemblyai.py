"""AssemblyAI: `text` and `words`, and with speakers or channels `utterances`; in milliseconds."""

from collections.abc import Sequence

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Piece, in_time_order
from repass.data.formats.shared.services import Keys, Service, check_status

_KEYS = Keys(per_second=1000)
_OWN = "(?:audio_url|audio_duration|acoustic_model|utterances|status)"


class AssemblyAi(Service):
    """AssemblyAI's transcript."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        worded = is_json_with(lines, _OWN, "(?:words|utterances)", "text")
        named = is_json_with(lines, "(?:audio_url|acoustic_model|error)", "status", "id")
        return (worded or named) and not is_json_with(lines, "(?:segments|word)")

    def pieces(self, document: Node) -> list[Piece]:
        check_status(document)
        pieces = in_time_order(map(_KEYS.piece, document.items("utterances")))
        silent = not (pieces or document.items("words")) and document["text"].value is None
        return pieces or [Piece([] if silent else [_KEYS.said(document)])]

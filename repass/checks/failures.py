"""Running the checks on a list."""

from collections.abc import Sequence
from itertools import pairwise

from repass.checks.content import Text, extent_failure, non_translation, typical_likeness
from repass.checks.markup import has_unusual_tags, markup_failures, usual_tags
from repass.checks.numbers import numbers_differ
from repass.checks.surface import formatting_differs, is_garbled
from repass.data.nbest import NBest
from repass.data.pooling import SYSTEM

Failures = tuple[str, ...]  # the names of checks

_PEERS = 5  # of a list that names no systems


class Segment:
    """Checks any text against one segment's source and `peers`, each a system's best hypothesis.

    `language` is the code that `identify.language_of` gives. With None, any language passes.
    """

    def __init__(self, source: str | None, peers: Sequence[str], language: str | None) -> None:
        self._source = Text(source) if source and source.strip() else None
        self._language, self._peers = language, list(map(Text, peers))
        # The source line is blank, and the systems wrote nothing or asked for a text.
        blank = source is not None and not self._source
        asking = all(own.remarks or own.refuses for own in self._peers if own.text)
        self._blank = blank and asking and not all(own.text for own in self._peers)
        self._verdicts = [self._non_translation(own, at) for at, own in enumerate(self._peers)]
        sound = enumerate(zip(self._peers, self._verdicts, strict=True))
        self._translations = {at: own for at, (own, failed) in sound if own.text and not failed}
        self._tags = [] if self._source else usual_tags(peers)
        self._typical = typical_likeness(list(self._translations.values()))

    def _non_translation(self, own: Text, peer: int | None) -> str | None:
        if self._blank:
            return "commentary" if own.text else None
        others = [each for at, each in enumerate(self._peers) if at != peer]
        return non_translation(own, self._source, others, self._language)

    def failures(self, text: str, peer: int | None = None) -> Failures:
        """`peer` numbers the text's own system, whose hypothesis is not used as evidence."""
        if peer is not None and self._peers[peer].text == text.strip():
            own, verdict = self._peers[peer], self._verdicts[peer]
        else:
            verdict = self._non_translation(own := Text(text), peer)
        source = self._source
        others = [each for at, each in self._translations.items() if at != peer]
        if own.text and not verdict:
            verdict = extent_failure(own, source, others, self._typical)
        failed = [verdict] if verdict else []
        if source and own.text:
            failed += markup_failures(text, source.text)
            failed += ["numbers"] * numbers_differ(own.prose, source.prose)
            failed += ["formatting"] * formatting_differs(own.text, source.text)
        failed += ["garbled"] * is_garbled(text, source.text if source else None, self._language)
        return (*failed, *["tags"] * has_unusual_tags(text, self._tags))


def find_failures(
    nbest: NBest, language: str | None, inputs: NBest | None = None
) -> list[Failures]:
    """For each row of a list in whole words. The peers are from `inputs`, or else from the list."""
    found = []
    for at, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
        peers, places = _peers(inputs or nbest, at)
        segment = Segment(nbest.source[at] if nbest.source else None, peers, language)
        known: dict[str, Failures] = {}  # so that equal texts fare alike
        for row, text in enumerate(nbest.texts[start:end]):
            if text not in known:
                known[text] = segment.failures(text, None if inputs else places[row])
            found.append(known[text])
    return found


def _peers(nbest: NBest, segment: int) -> tuple[list[str], list[int | None]]:
    """Each system's first text, and for each row the place of its own system's."""
    rows = slice(*nbest.offsets[segment : segment + 2])
    texts = nbest.texts[rows]
    systems = [str(own.get(SYSTEM)) for own in (nbest.details or ())[rows]]
    if len(set(systems)) < 2:
        return list(texts[:_PEERS]), [at if at < _PEERS else None for at in range(len(texts))]
    places = {system: at for at, system in enumerate(dict.fromkeys(systems))}
    return [texts[systems.index(system)] for system in places], [places[own] for own in systems]

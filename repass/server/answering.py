"""Answering requests with a bundle, several at once where that cannot change any answer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from repass.bundle.given import as_systems
from repass.data.nbest import NBest
from repass.data.ranking import best_texts, first_choices
from repass.errors import RepassError, log
from repass.messages import each_kind_once, withheld
from repass.passes.chain import Chain
from repass.passes.runtime import SOLE
from repass.server.requests import Refusal, Request

Answer = list[dict[str, Any]] | Refusal

_BATCH = 5000  # hypotheses; a larger one gains no speed, and keeps its first request waiting
_LINE = re.compile(r"^segment:(\d+): ")  # where the reader of our format found a fault


class Answerer:
    """For one thread at a time."""

    def __init__(self, chain: Chain) -> None:
        if any(part.reads_audio for part in chain.components):
            cause = "this bundle reads recordings by their paths, which a request may not name."
            raise RepassError(f"{cause} Use `repass apply`, or serve a run that starts from lists.")
        self._chain, self._runtime, self._said = chain, chain.loaded(), set[object]()

    def warm_up(self) -> None:
        """Load the compiled code now. A user's code or server gets no made-up input."""
        parts = self._chain.components
        if all(each.built_in and not (each.runs_program or each.server) for each in parts):
            rows = [
                {"text": text, **dict.fromkeys(own.columns, 0.0)}
                | ({} if system == SOLE else {"system": system})
                for system, own in self._chain.inputs.items()
                for text in ("a b", "a c")
            ]
            with withheld(), suppress(RepassError):
                self._transformed([Request([{"source": "a b", "hyps": rows}])])

    def batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        """The places of requests that may go together: they have the same keys and no id twice.

        A part that reads a segment's neighbours must never see another client's.
        """
        batches: dict[object, tuple[list[int], set[str], int]] = {}
        for at, own in enumerate(requests):
            if self._chain.reads_neighbours or "recording" in own.keys[0]:
                yield [at]
                continue
            places, ids, size = batches.get(own.keys, ([], set(), 0))
            if places and (size + own.hypotheses > _BATCH or not ids.isdisjoint(own.ids)):
                yield places
                places, ids, size = [], set(), 0
            ids |= own.ids
            batches[own.keys] = [*places, at], ids, size + own.hypotheses
        yield from (places for places, _, _ in batches.values())

    def __call__(self, requests: Sequence[Request]) -> list[Answer]:
        """A batch that fails is halved until the request at fault is alone."""
        try:
            with each_kind_once(self._said):
                return [*_answers(self._transformed(requests), requests)]
        except Exception as error:
            if not (half := len(requests) // 2):
                return [_refusal(error)]
        return [*self(requests[:half]), *self(requests[half:])]

    def _transformed(self, requests: Sequence[Request]) -> NBest:
        segments = [segment for request in requests for segment in request.segments]
        systems = as_systems(segments, self._chain.inputs)
        return first_choices(self._chain.transform(systems, self._runtime.apart()))


def _answers(output: NBest, requests: Sequence[Request]) -> Iterator[Answer]:
    """For each segment its id, and the winner's text, details and columns."""
    columns = {name: column.tolist() for name, column in output.features.items()}
    texts, row = best_texts(output), 0
    if len(texts) != sum(len(request.segments) for request in requests):
        raise ValueError("the bundle splits segments, and does not merge them again")
    for request in requests:
        answers = []
        for at, segment in enumerate(request.segments):
            first = {"id": str(segment.get("id", at)), "text": texts[row]}
            details = output.details[row] if output.details else {}
            scores = {name: column[row] for name, column in columns.items()}
            answers.append({**first, **details, **scores, **first})  # no other key replaces these
            row += 1
        yield answers


def _refusal(error: Exception) -> Refusal:
    """A crash in a plug-in is a `RepassError` too, but it has a cause, and names our files."""
    if isinstance(error, RepassError) and error.__cause__ is None:
        return Refusal(422, _LINE.sub(lambda line: f"segments[{int(line[1]) - 1}]: ", str(error)))
    log.error("A request failed: %s: %s", type(error).__name__, error)
    return Refusal(500, "the bundle failed on this request. The server's log has the cause.")
